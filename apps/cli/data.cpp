#include <milgrad/apps/cli/data.hpp>

#include <milgrad/apps/cli/run_folder.hpp>
#include <milgrad/datasets/readers/sources/text.hpp>

namespace milgrad::app {
namespace {

/// A flag may give what the model leaves open, but not contradict it.
void follow_model(const Trained<Model>& model, bool has_task, ReadOptions& options) {
  const bool has_own_task = has_task && options.task != model.task;
  require(!has_own_task || options.labels_required, "--task {}: the model is for {}", options.task,
          model.task);
  if (!has_own_task) options.task = model.task;
  options.feature_names = model.feature_names;
  options.classes = model.classes;
  if (!options.labels_required) options.trained = model.schema;  // training may go on with other labels

  const Imaging given = options.imaging, &trained = model.imaging;
  if (trained.resize > 0) options.imaging.resize = trained.resize;
  if (trained.tile > 0) options.imaging.tile = trained.tile;
  options.imaging.stretch |= trained.stretch;
  if (trained.window_width > 0) {
    options.imaging.window_centre = trained.window_centre;
    options.imaging.window_width = trained.window_width;
  }
  require(given.resize == 0 || given.resize == options.imaging.resize,
          "the model was trained with --resize {}", trained.resize);
  require(given.tile == 0 || given.tile == options.imaging.tile, "the model was trained with --tile {}",
          trained.tile);
  require(!given.stretch || trained.stretch || trained.resize == 0,
          "the model was trained without --stretch");
  require(given.window_width == 0 || (given.window_centre == options.imaging.window_centre &&
                                      given.window_width == options.imaging.window_width),
          "the model was trained with --window {},{}", trained.window_centre, trained.window_width);
}

void add_splits(const Flags& flags, CheckedData& check) {
  const Bags& bags = check.data.bags;
  for (const std::string& column : flags.by)
    column_of(check.data, column);  // refused before any work is done
  std::set<std::string> absent;
  const bool leaves_bags_out = flags.read.skip_missing || !flags.read.where.empty();
  if (!flags.splits.empty())
    check.splits = read_splits(flags.splits, check.data, leaves_bags_out ? &absent : nullptr);
  if (!flags.split_column.empty()) check.splits = {folds_from_column(check.data, flags.split_column)};
  if (!flags.leave_out.empty()) check.splits = {leave_out(check.data, flags.leave_out)};
  if (!absent.empty())
    check.warnings.push_back("left out of the split, as they are not in the data: " +
                             app::in_quotes({absent.begin(), absent.end()}, 20));
  if (flags.command == "train" || check.splits.empty()) return;
  const auto given = check.splits;
  for (std::vector<Fold>& folds : check.splits) test_on_validation(folds);
  if (check.splits != given)
    check.notes.emplace_back("the split has no test bags, so cv tests on 'val', and chooses no epoch on it");
  detail::splits_for(*task_of(check.data), bags, {.splits = check.splits}, flags.seed);
}

}  // namespace

CheckedData check_with_splits(const Flags& flags, const ReadOptions& options) {
  CheckedData check{check_data(flags.data, options)};
  for (const std::string& text : check.audit.texts(Finding::noted)) check.warnings.push_back(text);
  for (const std::string& text : check.audit.texts(Finding::handled)) check.notes.push_back(text);
  for (const std::string& text : check.audit.texts(Finding::refused)) check.problems.push_back(text);
  check.warnings.insert(check.warnings.end(), check.copies.begin(), check.copies.end());
  try {
    if (check.problems.empty()) add_splits(flags, check);
  } catch (const Error& error) {
    check.problems.emplace_back(error.what());
  }
  return check;
}

CheckedData load_data(const Flags& flags, const std::optional<Trained<Model>>& model, bool labels_required) {
  ReadOptions options = flags.read;
  options.labels_required = labels_required;
  if (const Json stored = run_to_go_on_with(flags)["settings"]; stored.is_object() && labels_required)
    options.imaging.stretch |= stored.value("stretch", true);  // an older run knew no other way
  if (model) follow_model(*model, flags.has_task, options);
  CheckedData check = check_with_splits(flags, options);
  for (const auto& [role, name, file] : check.data.schema.columns)
    inform(fmt::format("note: {}: {} in {}", role, app::in_quotes(name), file));
  for (const std::string& note : check.notes) inform("note: " + note);
  for (const std::string& warning : check.warnings) warn(warning);
  check.require_usable();
  if (model) model->require_input(check.data.bags[0].instance_shape());
  inform(describe(check.data));
  return check;
}

std::string describe(const Dataset& data) {
  Index instances = 0;
  Shape instance;
  for (const Bag& bag : data.bags) {
    if (!bag.read) continue;
    instances += bag.size();
    instance = bag.instance_shape();
  }
  std::string text = app::counted(data.bags.size(), "bag") + ", " + app::counted(instances, "instance");
  if (instance.rank() == 1) text += " of " + app::counted(instance[0], "feature");
  if (instance.rank() == 3)
    text += fmt::format(" of {} x {} x {} pixels", instance[0], instance[1], instance[2]);
  const std::vector<Index> sizes = detail::class_sizes(data);
  const std::size_t shown = std::ranges::any_of(sizes, std::identity()) ? 20 : 0;  // new bags have no labels
  for (std::size_t c = 0; c < std::min(sizes.size(), shown); ++c)
    text += fmt::format("{} {} of class '{}'", c == 0 ? ";" : ",", sizes[c], data.classes[c]);
  if (sizes.size() == 2) text += fmt::format(". The positive class is '{}'", data.classes[1]);
  std::vector<double> values;  // of a regression, or the events
  for (const Bag& bag : data.bags) {
    if (!bag.target.empty()) values.push_back(bag.target.back());
  }
  if (!values.empty() && data.outcome() == Outcome::value)
    text += fmt::format("; labels from {:g} to {:g}", std::ranges::min(values), std::ranges::max(values));
  if (!values.empty() && data.outcome() == Outcome::time_and_event) {
    const auto censored = std::size_t(std::count(values.begin(), values.end(), 0));
    text += fmt::format("; {}, and {} censored", app::counted(values.size() - censored, "event"), censored);
  }
  return text + ".";
}

}  // namespace milgrad::app
