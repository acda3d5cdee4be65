#include <milgrad/apps/cli/commands/commands.hpp>

namespace milgrad::app {
namespace {

/// Each fold's model has an offset and a scale of its own, so scores that are ranked together can mislead.
void tell_spread(Findings& findings, const CvResult& result) {
  const Task::Figure& main = findings.main;
  Report::Rows rows = {{"", result.ranks_within_folds ? "ranked within folds" : "all folds together",
                        "the folds' mean", "their deviation"}};
  const auto add = [&](const std::string& name, const std::string& key, const Metrics& all,
                       const OverFolds& folds) {
    rows.push_back(
        {name, rounded(all[main.key]), rounded(folds.mean[main.key]), rounded(folds.deviation[main.key])});
    findings.results[key]["over_folds"] = {{"mean", as_json(folds.mean)},
                                           {"deviation", as_json(folds.deviation)}};
  };
  add("model", "cv", result.mean, result.over_folds);
  add("linear model", "linear_baseline", result.linear_baseline, result.linear_over_folds);
  add("bag size alone", "size_baseline", result.size_baseline, result.size_over_folds);
  const auto scored = std::ranges::count_if(
      result.parts, [&](const CvResult::Part& part) { return !std::isnan(part.metrics[main.key]); });
  findings.table(main.title + " over the folds", rows, fmt::format("It is defined in {} of them.", scored));
  findings.results["ranks_within_folds"] = result.ranks_within_folds;

  const double gap = std::abs(result.mean[main.key] - result.over_folds.mean[main.key]);
  const double standard_error = result.over_folds.deviation[main.key] / std::sqrt(scored);
  if (std::ranges::count(findings.task->ranking_scores(), main.key) == 0 ||
      !(gap > std::max(0.05, standard_error)))
    return;
  findings.warn(
      fmt::format("The {} is {}, but the folds' mean is {}: the folds' models score on different scales, or "
                  "the folds are too small. Report both.",
                  main.title, rows[1][1], rows[1][2]));
}

void tell_folds(Findings& findings, const CvResult& result) {
  Json& cv = findings.results["cv"];
  for (const CvResult::Repeat& repeat : result.repeats) cv["repeats"].push_back(as_json(repeat.metrics));
  Report::Rows rows = {{"repeat", "fold", "bags", "figures"}};
  for (const CvResult::Part& part : result.parts) {
    const auto tested = std::ranges::count(part.fold.roles, Role::test);
    Json own = {{"repeat", part.repeat + 1}, {"fold", part.fold.name}, {"bags", tested}};
    own.update(as_json(part.metrics));
    if (!part.shares.empty()) own["chosen"] = part.shares;
    cv["folds"].push_back(own);
    rows.push_back({std::to_string(part.repeat + 1), part.fold.name, std::to_string(tested),
                    describe(*findings.task, part.metrics)});
  }
  findings.report.table("By fold", rows,
                        "A fold has few bags, so its figures vary more than the model does.");
}

/// Each fold's training loss. One that has hardly fallen gives figures that say nothing of the data.
void tell_learning(Findings& findings, const CvResult& result) {
  Series losses{"one fold in one epoch"};
  double first = 0, last = 0;
  for (const CvResult::Part& part : result.parts) {
    for (const Epoch& epoch : part.history.epochs)
      losses.points.push_back({double(epoch.number), epoch.loss});
    if (part.history.epochs.empty()) continue;
    first += part.history.epochs.front().loss;
    last += part.history.epochs.back().loss;
  }
  findings.report.chart("loss", {"Learning curve", "epoch", "training loss", {losses}, Chart::Marks::dots});
  if (last > 0.97 * first && losses.points.size() > result.parts.size())
    findings.warn("Training has hardly got going: the loss fell by under 3%. Raise --epochs, or vary --lr.");
}

std::string method_of(const Flags& flags, const CvOptions& options, const std::string& model) {
  if (options.splits.empty())
    return fmt::format("{} x {}-fold cross-validation of the {} model.", options.repeats, options.folds,
                       model);
  if (!flags.leave_out.empty())
    return fmt::format("The {} model, with each value of '{}' left out in turn.", model, flags.leave_out);
  return fmt::format("The {} model, on the given splits.", model);
}

}  // namespace

void run_cv(const Flags& flags) {
  const std::optional<Trained<Model>> init = load_init(flags);
  const CheckedData check = load_data(flags, init, true);
  const Dataset& data = check.data;
  const Recipe recipe = recipe_from(flags, data, init);
  CvOptions options{.splits = check.splits};
  options.folds = flags.folds.value_or(options.folds);
  options.repeats = flags.repeats.value_or(options.repeats);
  // Wrong splits are refused before any folder is made.
  const auto splits = detail::splits_for(*recipe.training.task, data.bags, options, flags.seed);
  Json settings = {{"folds", splits[0].size()}, {"repeats", splits.size()}};
  settings.update(settings_of(recipe));
  const RunFolder folder(flags, settings, &check);

  const std::string model = recipe.candidates.empty() ? recipe.architecture.model : "auto",
                    method = method_of(flags, options, model);
  Findings findings(
      folder, data, fmt::format("Cross-validation on {}", flags.data.string()),
      fmt::format("{} {} The charts and the bags are from each bag's first test.", describe(data), method),
      check.warnings);
  findings.results = {{"data", flags.data.string()}, {"classes", data.classes}};
  findings.summary = method + "\n";
  if (init && init->provenance.bags.empty())
    findings.warn("If the --init model was trained on any of these bags, the results flatter it.");
  if (init) findings.warn_of_familiarity({init->provenance}, data, "the --init model");

  const CvResult result = cross_validate_recipe(
      data, recipe, {.jobs = folder.jobs("fold"), .splits = splits, .models = folder / "fold-models"});
  if (result.repeats.empty()) return folder.finish_shard();

  findings.score_with_baselines("cv", result, model);
  tell_spread(findings, result);
  findings.repeat_warning(
      too_few_for_sensitivity(detail::with_role(data.bags, splits[0][0], Role::train), recipe.sensitivity));
  if (!flags.leave_out.empty() && std::ranges::count(flags.by, flags.leave_out) == 0)
    findings.warn_if_column_predicts(flags.leave_out);
  findings.tell_choices(recipe, mapped(result.parts, &CvResult::Part::shares));
  findings.explain(result.first_predictions(), model);
  tell_folds(findings, result);
  tell_learning(findings, result);
  write_predictions(folder / "predictions.csv", data, result);
  write_history(folder / "history.csv", result);
  write_splits(folder / "splits.csv", data.bags, splits);
  findings.finish();
}

}  // namespace milgrad::app
