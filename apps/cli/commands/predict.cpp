#include <milgrad/apps/cli/commands/commands.hpp>
#include <milgrad/apps/study/report/bag_card.hpp>

namespace milgrad::app {
namespace {

/// One file, the model in a run's folder, or all the folds' models of a finished cv.
std::vector<Trained<Model>> load_models(const std::filesystem::path& path) {
  if (!std::filesystem::is_directory(path)) return {load_model_file(path)};
  if (std::filesystem::exists(path / "model.safetensors"))
    return {load_model_file(path / "model.safetensors")};
  require(std::filesystem::exists(path / "fold-models"),
          "{} holds no model: no model.safetensors, and no fold-models of a cv run", path.string());
  require(std::filesystem::exists(path / "metrics.json"),
          "the cv run in {} is not finished: resume it, or join its shards", path.string());
  const Json run = Json::parse(io::open_file(path / "metrics.json"), nullptr, false);
  const Json::json_pointer folds("/cv/folds");
  std::vector<Trained<Model>> models = load_fold_models(path / "fold-models");
  require(run.contains(folds) && run[folds].size() == models.size(), "{} lacks the model of fold {}",
          path.string(), models.size() + 1);
  return models;
}

}  // namespace

void run_predict(const Flags& flags) {
  const std::vector<Trained<Model>> models = load_models(flags.model_file);
  const Trained<Model> model = models.size() == 1 ? models[0] : mean_of_models(models);
  DataCheck check = load_data(flags, model, false);
  if (!model.origin.is_finished) check.warnings.push_back(unfinished_model);
  const Dataset& data = check.data;
  const RunFolder folder(flags, {{"model", model.architecture.model},
                                 {"model_file", flags.model_file.string()},
                                 {"data", flags.data.string()},
                                 {"chunk_size", flags.chunk},
                                 {"task", model.task},
                                 {"models", models.size()}});

  std::vector<Prediction> predictions;
  for (Progress progress; const Bag& bag : data.bags) {
    progress.show(double(predictions.size()) / double(data.bags.size()));
    predictions.push_back(predict(*model.network, bag, flags.chunk));
  }

  Findings findings(folder, data, fmt::format("Predictions for {}", flags.data.string()), describe(data),
                    check.warnings);
  findings.results = {{"bags", data.bags.size()}, {"classes", data.classes}};
  findings.summary =
      fmt::format("Scored {}{}.\n", app::counted(data.bags.size(), "bag"),
                  models.size() == 1 ? "" : fmt::format(", by the mean of {} folds' models", models.size()));
  for (std::size_t i = 0; i < std::min<std::size_t>(predictions.size(), 5); ++i)
    findings.summary += fmt::format("{}: {}\n", app::in_quotes(data.bags[i].id),
                                    fmt::join(outcome_facts(data, data.specimen(i), predictions[i]), ", "));
  std::vector<Provenance> known = mapped(models, &Trained<Model>::provenance);
  if (known[0].bags.empty() && model.network->normalization)
    known = {detail::provenance_from(*model.network->normalization)};
  findings.warn_of_familiarity(known, data, "the model");
  findings.tell_calibration(model);
  findings.score_unseen("test", {predictions});
  findings.explain(predictions, model.architecture.model);
  write_predictions(folder / "predictions.csv", data, predictions);
  findings.finish();
}

}  // namespace milgrad::app
