// From the words of a command line to one command, and from its results or its error to the terminal.
#include <csignal>

#include <milgrad/apps/cli/flags.hpp>
#include <milgrad/apps/cli/terminal.hpp>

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

void common_flags(Parser& p, Flags& f) {
  p.group = "All commands";
  p.flag("--out", "DIR", "The folder for the results (a new one under runs/)", assign_to(f.out.folder));
  p.toggle("--overwrite", f.overwrite, "Replace the results that are there");
  p.number("--seed", f.seed, 0, ~std::uint64_t{0}, "The seed of all random numbers (1)");
  p.flag("--threads", "N", "Threads (all cores)",
         [](const std::string& text) { set_threads(parse_in_range<int>("--threads", text, 1, 256)); });
  p.toggle("--json", f.json, "Print the results as one JSON object");
  p.toggle("--profile", f.profile, "Print the time in each op");
  p.flag("--reference-kernels", "", "Run the plain definition of every op",
         [](const std::string&) { set_reference_kernels(true); });
  p.choice("--instruction-set", instruction_sets(), "The kernels' instruction set (the first)",
           set_instruction_set);
}

std::string overview(const std::vector<Command>& commands) {
  std::string text =
      "Attention-based multiple instance learning on a CPU.\nUsage: milgrad COMMAND [flags] | --version\n\n";
  for (const Command& command : commands) text += fmt::format("  {:<12}{}\n", command.name, command.purpose);
  return text + "\nExample:\n  milgrad mnist\nEach command has its own --help.\n";
}

void dispatch(const std::vector<Command>& commands, const std::vector<std::string>& words) {
  const std::string first = words.empty() ? "" : words[0];
  const bool wants_help =
      std::ranges::any_of(words, [](const std::string& word) { return is_one_of(word, "--help -h"); });
  if (first == "--version")
    return fmt::print("milgrad {}\nBLAS kernel: OpenBLAS {}\ninstruction set: {}\nthreads: {}\n",
                      MILGRAD_VERSION, blas_kernel(), kernels_name(), threads());
  const auto command = std::ranges::find(commands, first, &Command::name);
  if (command == commands.end() && wants_help) return fmt::print("{}", overview(commands));
  require(command != commands.end(), "give a command: {} (see --help)",
          fmt::join(mapped(commands, &Command::name), ", "));

  Flags flags;
  flags.command = first;
  Parser parser;
  for (const auto declare : command->flag_groups) declare(parser, flags);
  common_flags(parser, flags);
  if (wants_help)
    return fmt::print("{0}\nUsage: milgrad {1} {2}\n{3}\nExample:\n  milgrad {1} {4}\n", command->purpose,
                      first, parser.usage(), parser.help(), command->example);
  parser.parse({words.begin() + 1, words.end()});

  if (!blas_advice().empty()) warn(blas_advice());
  std::optional<Profiler> profiler;
  if (flags.profile) profiler.emplace();
  print(command->run(flags), flags.json);
  if (profiler) fmt::print(flags.json ? stderr : stdout, "\n{}", profiler->table());
}

}  // namespace

int run_one_of(const std::vector<Command>& commands, int argc, const char* const* argv) {
  std::signal(SIGXFSZ, SIG_IGN);  // a file-size limit is then a failed write, like a full disk
  const auto spelling_before = std::exchange(OptionName::spelling, flag_for);
  int status = 0;
  try {
    dispatch(commands, {argv + 1, argv + argc});
    if (std::fflush(stdout) != 0) throw std::runtime_error("cannot write to the standard output");
  } catch (const std::bad_alloc&) {
    inform("milgrad: out of memory");
    status = 1;
  } catch (const std::exception& error) {
    inform(fmt::format("milgrad: {}", error.what()));
    status = dynamic_cast<const Error*>(&error) != nullptr ? 2 : 1;
  }
  OptionName::spelling = spelling_before;
  return status;
}

}  // namespace milgrad::app
