#include <milgrad/apps/cli/commands/commands.hpp>
#include <milgrad/apps/cli/terminal.hpp>
#include <milgrad/apps/cli/training_plan.hpp>
#include <milgrad/apps/report/report.hpp>
#include <milgrad/datasets/readers/text.hpp>
#include <milgrad/nn/training/scaling.hpp>
#include <milgrad/tensor/elementwise.hpp>

namespace milgrad::app {
namespace {

/// Catches other units, such as pixels from 0 to 1 for a model of 0 to 255, from the start of a few bags.
std::optional<std::string> scale_warning(const MilModel& network, const Bags& bags) {
  if (!network.normalization) return std::nullopt;
  Bags sample;
  for (std::size_t i = 0; i < std::min<std::size_t>(bags.size(), 16); ++i)
    sample.emplace_back("", bags[i].read(0, std::min<Index>(bags[i].size(), 8)), 0);
  const Tensor deviations = detail::fit_normalization(sample).deviation;
  std::vector<double> ratios = zip(deviations, network.normalization->deviation, [](auto own, auto trained) {
                                 return own == 1 ? 1 : own / trained;
                               }).to_vector();
  std::sort(ratios.begin(), ratios.end());
  const double ratio = ratios[ratios.size() / 2];
  if (ratio > 1.0 / 30 && ratio < 30) return std::nullopt;
  return fmt::format(
      "These numbers vary {:.2g} times as much as the model's training data. Are they in the same units?",
      ratio);
}

}  // namespace

void run_predict(const Flags& flags) {
  const TrainedModel model = load_model(flags.model_file);
  const DataCheck check = load_data(flags, model, false);
  const Dataset& data = check.data;
  const Json settings = {{"model", model.architecture.model},
                         {"model_file", flags.model_file.string()},
                         {"data", flags.data.string()},
                         {"chunk_size", flags.chunk}};
  const RunFolder folder(flags, settings);

  std::vector<Prediction> predictions, labelled;
  std::vector<int> labels;
  for (Progress progress; const Bag& bag : data.bags) {
    progress.show(double(predictions.size()) / double(data.bags.size()));
    predictions.push_back(predict(*model.network, bag, flags.chunk));
    if (bag.label == Bag::unlabelled) continue;
    labelled.push_back(predictions.back());
    labels.push_back(bag.label);
  }

  Report report(fmt::format("Predictions for {}", flags.data.string()), describe(data));
  Json results = {{"bags", data.bags.size()}, {"classes", data.classes}};
  std::string summary = fmt::format("Scored {}.\n", detail::counted(data.bags.size(), "bag"));
  if (!labels.empty()) {
    const Metrics metrics = evaluate(labelled, labels);
    results["test"] = as_json(metrics);
    report.metrics(metrics, "test");
    summary += fmt::format("On the {} with labels: {}\n", labels.size(), describe(metrics));
  }
  results["warnings"] = explain_predictions(folder, report, data, predictions, model.architecture.model);
  if (const auto warning = scale_warning(*model.network, data.bags)) {
    warn(*warning);
    report.notice(*warning);
    results["warnings"].push_back(*warning);
  }
  write_predictions(folder / "predictions.csv", data, predictions);
  report.write(folder / "report.html", settings);
  folder.finish(results, summary);
}

}  // namespace milgrad::app
