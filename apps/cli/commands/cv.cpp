#include <milgrad/apps/cli/commands/commands.hpp>
#include <milgrad/apps/cli/terminal.hpp>
#include <milgrad/apps/cli/training_plan.hpp>
#include <milgrad/apps/report/report.hpp>
#include <milgrad/datasets/splits.hpp>

namespace milgrad::app {
namespace {

/// The baseline and the interval are there to catch a figure that means less than it seems.
std::vector<std::string> doubts_about(const CvResult& result) {
  std::vector<std::string> doubts;
  if (result.low.auc <= 0.5)
    doubts.emplace_back("The AUC's interval includes 0.5: the model may be no better than chance.");
  if (result.size_baseline.auc > 0.6 && result.size_baseline.auc >= result.low.auc) {
    doubts.emplace_back("The size of a bag alone predicts its label about as well as the model does.");
  }
  return doubts;
}

}  // namespace

void run_cv(const Flags& flags) {
  const std::optional<TrainedModel> init = load_init(flags);
  const DataCheck check = load_data(flags, init, true);
  const Dataset& data = check.data;
  const TrainingPlan plan(flags, data, init);
  stratified_folds(data.bags, flags.folds,
                   flags.seed);  // too many folds are refused before any folder is made
  if (init) warn("if the --init model was trained on any of these bags, the results flatter it");
  Json settings = {{"folds", flags.folds}, {"repeats", flags.repeats}};
  settings.update(plan.settings());
  settings["data_fingerprint"] = fmt::format("{:016x}", check.fingerprint);
  const RunFolder folder(flags, settings);

  const CvResult result = [&] {
    Progress progress;
    const JobOptions jobs = folder.jobs([&](Index done, Index count) {
      progress.announce(fmt::format("fold {}/{}  {:.1f} s", done, count, progress.seconds()),
                        double(done) / double(count));
    });
    return cross_validate(data.bags, [&] { return plan.make_network(); }, plan.recipe.training,
                          {.folds = flags.folds, .repeats = flags.repeats, .jobs = jobs});
  }();
  if (result.repeats.empty()) return folder.finish_shard();

  const std::string unit = detail::groups_of(data.bags).size() < data.bags.size() ? "patient" : "bag";
  const std::string method =
      fmt::format("{} x {}-fold cross-validation of the {} model, with 95% bootstrap intervals by {}.",
                  flags.repeats, flags.folds, plan.recipe.architecture.model, unit);
  Report report(
      fmt::format("Cross-validation on {}", flags.data.string()),
      fmt::format("{} {} The curve and the bags are from the first repeat.", describe(data), method));
  std::string summary =
      fmt::format("{}\n{:<19}{:<13}{:<17}bag size alone\n", method, "", "out of fold", "interval");
  const auto row = [&](const std::string& name, auto member) {
    const std::string interval =
        fmt::format("{} to {}", rounded(result.low.*member), rounded(result.high.*member));
    report.figure(name, result.mean.*member,
                  fmt::format("{}; bag size alone: {}", interval, rounded(result.size_baseline.*member)));
    summary += fmt::format("{:<19}{:<13}{:<17}{}\n", name, rounded(result.mean.*member), interval,
                           rounded(result.size_baseline.*member));
  };
  row("AUC", &Metrics::auc);
  row("accuracy", &Metrics::accuracy);
  row("balanced accuracy", &Metrics::balanced_accuracy);

  Json warnings = explain_predictions(folder, report, data, result.repeats[0].predictions,
                                      plan.recipe.architecture.model);
  for (const std::string& doubt : doubts_about(result)) {
    warn(doubt);
    report.notice(doubt);
    warnings.push_back(doubt);
  }
  write_predictions(folder / "predictions.csv", data, result);
  report.write(folder / "report.html", settings);
  Json cv = as_json(result.mean);
  cv["interval"] = {
      {"level", 0.95}, {"by", unit}, {"low", as_json(result.low)}, {"high", as_json(result.high)}};
  for (const CvResult::Repeat& repeat : result.repeats) cv["repeats"].push_back(as_json(repeat.metrics));
  folder.finish({{"data", flags.data.string()},
                 {"classes", data.classes},
                 {"cv", cv},
                 {"size_baseline", as_json(result.size_baseline)},
                 {"warnings", warnings}},
                summary);
}

}  // namespace milgrad::app
