#include <milgrad/apps/cli/run_command.hpp>

#include <csignal>

#include <milgrad/apps/cli/commands/commands.hpp>

namespace milgrad::app {
namespace {

/// "--bag-column" for ReadOptions::bag_column. Only the flags that are named otherwise are listed.
std::string flag_for(std::string_view option) {
  const std::map<std::string_view, std::string> irregular = {
      {"ReadOptions::ignore_columns", "--ignore-column"},
      {"ReadOptions::keep_labels", "--keep-label"},
      {"ReadOptions::bag_columns", "the bags' column"},
      {"ReadOptions::merged_classes", "--classes"},
      {"Imaging::window_width", "--window"},
      {"Recipe::start", "--init"},
      {"wanted_sensitivity", "--sensitivity"},
      {"folds_from_column", "--split-column"}};
  if (irregular.contains(option)) return irregular.at(option);
  std::string name(option.substr(option.rfind(':') + 1));
  std::replace(name.begin(), name.end(), '_', '-');
  return "--" + name;
}

void dispatch(const Flags& flags) {
  set_threads(flags.threads);
  set_reference_kernels(flags.reference_kernels);
  if (!blas_advice().empty()) warn(blas_advice());
  if (!flags.instruction_set.empty()) set_instruction_set(flags.instruction_set);
  std::optional<Profiler> profiler;
  if (flags.profile) profiler.emplace();

  const std::map<std::string, void (*)(const Flags&)> commands = {
      {"mnist", run_mnist}, {"reproduce", run_reproduce}, {"check", run_check},     {"train", run_train},
      {"cv", run_cv},       {"predict", run_predict},     {"compare", run_compare}, {"export", run_export},
      {"bench", run_bench}};
  commands.at(flags.command)(flags);

  if (profiler) fmt::print(flags.json ? stderr : stdout, "\n{}", profiler->table());
  if (std::fflush(stdout) != 0) throw std::runtime_error("cannot write to the standard output");
}

}  // namespace
}  // namespace milgrad::app

int milgrad::run_command(int argc, const char* const* argv) {
  std::signal(SIGXFSZ, SIG_IGN);  // a file-size limit is then a failed write, like a full disk
  const auto report = [](const std::string& message, int status) {
    app::inform("milgrad: " + message);
    return status;
  };
  try {
    const detail::ScopedValue flags_in_messages(app::OptionName::spelling, app::flag_for);
    if (const auto flags = app::parse_flags(argc, argv)) app::dispatch(*flags);
    return 0;
  } catch (const Error& error) {
    return report(error.what(), 2);
  } catch (const std::bad_alloc&) {
    return report("out of memory", 1);
  } catch (const std::exception& error) {
    return report(error.what(), 1);
  }
}
