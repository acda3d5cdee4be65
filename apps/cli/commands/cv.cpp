#include <milgrad/apps/cli/commands/commands.hpp>
#include <milgrad/apps/cli/findings.hpp>
#include <milgrad/apps/cli/training_plan.hpp>
#include <milgrad/apps/study/report/csv_files.hpp>

namespace milgrad::app {
namespace {

/// The baselines and the interval are there to catch a figure that means less than it seems.
void compare_with_baselines(Findings& findings, const Task& task, const CvResult& result,
                            const std::string& model) {
  const Task::Figure main = task.figures()[0];
  const std::string& key = main.key;
  const double chance = task.chance();
  if (result.high[key] < chance) {
    findings.warn(fmt::format(
        "The {}'s interval lies wholly below {}: the model does worse than chance, as one often does that "
        "has learned nothing.",
        main.title, chance));
  } else if (result.low[key] <= chance) {
    findings.warn(fmt::format("The {}'s interval includes {}: the model may be no better than chance.",
                              main.title, chance));
  }
  if (result.size_baseline[key] > chance + 0.1 && result.size_baseline[key] >= result.low[key])
    findings.warn("The size of a bag alone predicts its label about as well as the model does.");

  const std::string gain = fmt::format("{} {:+.3f} ({:+.3f} to {:+.3f})", main.title, result.gain.mean[key],
                                       result.gain.low[key], result.gain.high[key]);
  const std::string verdict =
      fmt::format("The {} model {} a linear model of each bag's mean and maximum: {}.", model,
                  result.gain.low[key] > 0    ? "beats"
                  : result.gain.mean[key] > 0 ? "does not clearly beat"
                                              : "does not beat",
                  gain);
  if (result.gain.mean[key] <= 0) return findings.warn(verdict);
  findings.summary += "\n" + verdict + "\n";
  findings.report.figure("gain over a linear model", result.gain.mean[key], verdict);
}

void tell_folds(Findings& findings, const Task& task, const CvResult& result) {
  Json& cv = findings.results["cv"];
  for (const CvResult::Repeat& repeat : result.repeats) cv["repeats"].push_back(as_json(repeat.metrics));
  Report::Rows rows = {{"repeat", "fold", "bags", "figures"}};
  for (const CvResult::Part& part : result.parts) {
    const auto tested = std::count(part.fold.roles.begin(), part.fold.roles.end(), Role::test);
    Json own = {{"repeat", part.repeat + 1}, {"fold", part.fold.name}, {"bags", tested}};
    own.update(as_json(part.metrics));
    if (!part.shares.empty()) own["chosen"] = part.shares;
    cv["folds"].push_back(own);
    rows.push_back({std::to_string(part.repeat + 1), part.fold.name, std::to_string(tested),
                    describe(task, part.metrics)});
  }
  findings.report.table("By fold", rows,
                        "A fold has few bags, so its figures vary more than the model does.");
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
  const DataCheck check = load_data(flags, init, true);
  const Dataset& data = check.data;
  const Recipe recipe = recipe_from(flags, data, init);
  const Task& task = *recipe.training.task;
  CvOptions options{.splits = given_splits(flags, data.bags)};
  options.folds = flags.folds.value_or(options.folds);
  options.repeats = flags.repeats.value_or(options.repeats);
  const auto splits =
      detail::splits_for(task, data.bags, options, flags.seed);  // refused before any folder is made
  Json settings = {{"folds", splits[0].size()}, {"repeats", splits.size()}};
  settings.update(settings_of(recipe, check, options.splits));
  const RunFolder folder(flags, settings, &check);

  const std::string model = recipe.candidates.empty() ? recipe.architecture.model : "auto",
                    method = method_of(flags, options, model);
  Findings findings(
      flags, folder, fmt::format("Cross-validation on {}", flags.data.string()),
      fmt::format("{} {} The charts and the bags are from each bag's first test.", describe(data), method),
      check.warnings);
  findings.results = {{"data", flags.data.string()}, {"classes", data.classes}};
  findings.summary = method + "\n";
  if (init && init->provenance.bags.empty())
    findings.warn("If the --init model was trained on any of these bags, the results flatter it.");
  if (init) findings.warn_of_familiarity({init->provenance}, data.bags, "the --init model");

  const CvResult result = [&] {
    Progress progress;
    options.jobs = folder.jobs(progress, "fold");
    options.models = folder / "fold-models";
    return cross_validate_recipe(data, recipe, options);
  }();
  if (result.repeats.empty()) return folder.finish_shard();

  findings.score_unseen("cv", data, result.predictions(),
                        {{"linear model", result.linear_baseline}, {"bag size alone", result.size_baseline}});
  findings.results["size_baseline"] = as_json(result.size_baseline);
  findings.results["linear_baseline"] = as_json(result.linear_baseline);
  findings.results["gain_over_linear"] = as_json(result.gain.mean);
  findings.results["gain_over_linear"]["interval"] = {
      {"level", 0.95}, {"low", as_json(result.gain.low)}, {"high", as_json(result.gain.high)}};
  compare_with_baselines(findings, task, result, model);
  if (!flags.leave_out.empty() && std::count(flags.by.begin(), flags.by.end(), flags.leave_out) == 0)
    findings.warn_if_column_predicts(data, flags.leave_out);
  std::vector<std::vector<double>> shares(result.parts.size());
  std::transform(result.parts.begin(), result.parts.end(), shares.begin(),
                 std::mem_fn(&CvResult::Part::shares));
  findings.tell_choices(recipe, shares);
  findings.explain(data, result.first_predictions(), model);
  tell_folds(findings, task, result);
  write_predictions(folder / "predictions.csv", data, result);
  write_history(folder / "history.csv", result);
  write_splits(folder / "splits.csv", data.bags, splits);
  findings.finish();
}

}  // namespace milgrad::app
