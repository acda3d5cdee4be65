#include <milgrad/apps/cli/commands/commands.hpp>
#include <milgrad/apps/cli/terminal.hpp>
#include <milgrad/apps/cli/training_plan.hpp>
#include <milgrad/apps/report/report.hpp>
#include <milgrad/datasets/readers/text.hpp>
#include <milgrad/datasets/splits.hpp>

namespace milgrad::app {

void run_train(const Flags& flags) {
  const std::optional<TrainedModel> init = load_init(flags);
  const DataCheck check = load_data(flags, init, true);
  const Dataset& data = check.data;
  const TrainingPlan plan(flags, data, init);
  const Split split = hold_out(data.bags, plan.recipe.training.validation, flags.seed);  // as `fit` makes it
  Json settings = plan.settings();
  settings["data_fingerprint"] = fmt::format("{:016x}", check.fingerprint);
  const RunFolder folder(flags, settings);

  const Progress clock;
  const auto [model, history] = plan.train(data, folder);
  Json results = {{"data", flags.data.string()},
                  {"classes", data.classes},
                  {"kept_epoch", history.kept_epoch},
                  {"train_seconds", clock.seconds()}};
  const std::vector<Prediction> predictions = predict(*model.network, data.bags, flags.chunk);
  std::map<std::string, Prediction> by_id;
  for (std::size_t i = 0; i < predictions.size(); ++i) by_id[data.bags[i].id] = predictions[i];

  Report report(fmt::format("Training on {}", flags.data.string()), describe(data));
  const std::string caveat =
      "These figures are from bags that trained the model or chose its epoch, so they flatter it. `milgrad "
      "cv` tells how it does on new bags.";
  report.notice(caveat);
  std::string summary;
  for (const auto& [name, bags] :
       {std::pair("train", &split.kept), std::pair("validation", &split.held_out)}) {
    if (bags->empty()) continue;
    std::vector<Prediction> own;
    for (const Bag& bag : *bags) own.push_back(by_id[bag.id]);
    const Metrics metrics = evaluate(own, labels_of(*bags));
    results[name] = as_json(metrics);
    report.metrics(metrics, name);
    summary += fmt::format("{} ({}): {}\n", name, detail::counted(bags->size(), "bag"), describe(metrics));
  }
  results["validation_bags"] = Json::array();
  for (const Bag& bag : split.held_out) results["validation_bags"].push_back(bag.id);
  report.learning_curves(history);
  results["warnings"] = explain_predictions(folder, report, data, predictions, model.architecture.model);
  write_predictions(folder / "predictions.csv", data, predictions);
  report.write(folder / "report.html", settings);
  folder.finish(results,
                fmt::format("{}The model is that of epoch {}.\n{}\n", summary, history.kept_epoch, caveat));
}

}  // namespace milgrad::app
