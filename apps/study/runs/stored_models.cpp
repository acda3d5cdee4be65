// Opens the models of a run.
#include <milgrad/apps/study/runs/layout.hpp>
#include <milgrad/apps/study/store.hpp>

namespace milgrad {
namespace {

namespace fs = std::filesystem;
using namespace app;

/// A model file lies in its run's folder, or one below.
Trained<Model> load_with_seen(const fs::path& file) {
  Trained<Model> model = load_trained(file);
  const fs::path folder = fs::absolute(file).parent_path();
  for (const fs::path& run : {folder, folder.parent_path()}) {
    const Json seen = read_json(run / name_of_seen(model.origin));
    if (seen.is_null() || !model.provenance.bags.empty()) continue;
    require(seen.contains("bags") && seen.contains("patients"), "{} is damaged",
            (run / name_of_seen(model.origin)).string());
    seen["bags"].get_to(model.provenance.bags);
    seen["patients"].get_to(model.provenance.patients);
  }
  const Json run = read_json(folder / "run.json");
  const bool is_of_killed_run = file.filename() == name_of_model(0) && is_run(run) &&
                                run["format_version"] < 3 && !fs::exists(folder / "metrics.json");
  if (is_of_killed_run) model.origin.is_finished = false;  // its file does not say so
  return model;
}

}  // namespace

std::vector<fs::path> files_of_models(const fs::path& path) {
  if (!fs::is_directory(path)) return {path};
  return {path / name_of_model(0), path / "fold-models"};
}

std::vector<Trained<Model>> load_models(const fs::path& path) {
  if (!fs::is_directory(path)) return {load_with_seen(path)};
  if (fs::exists(path / name_of_model(0))) return {load_with_seen(path / name_of_model(0))};
  require(fs::exists(path / "fold-models"),
          "{} holds no model: no model.safetensors, and no fold-models of a cv run", path.string());
  std::vector<Trained<Model>> models = load_fold_models(path / "fold-models");
  const Json run = read_json(path / "run.json");
  const Json settings = is_run(run) ? run["settings"] : Json::object();
  require(std::ssize(models) >= settings.value("folds", 0) * Index{settings.value("repeats", 1)} ||
              models[0].origin.folds > 0,
          "{} lacks the model of fold {}", path.string(), models.size() + 1);
  return models;
}

std::vector<Trained<Model>> load_fold_models(const fs::path& folder) {
  const auto file_of = [&](Index fold) { return folder / fmt::format("{}.safetensors", fold); };
  std::vector<Trained<Model>> models;
  for (Index fold = 1; fs::exists(file_of(fold)); ++fold) {
    const Origin own = models.emplace_back(load_with_seen(file_of(fold))).origin;
    require(own.run == models[0].origin.run && (own.run.empty() || own.fold == fold),
            "{} mixes runs or folds: {}.safetensors is not fold {} of the run that made 1.safetensors",
            folder.string(), fold, fold);
  }
  require(!models.empty() && std::ssize(models) >= models[0].origin.folds,
          "{} lacks the model of fold {}: resume the run, or join its shards", folder.string(),
          models.size() + 1);
  return models;
}

}  // namespace milgrad
