// The models of a cross-validation, for an outside cohort.
#include <milgrad/apps/study/cross_validation.hpp>

namespace milgrad {

std::filesystem::path detail::fold_model_file(const std::filesystem::path& folder, Index fold) {
  return folder / fmt::format("{}.safetensors", fold);
}

bool detail::has_fold_model(const std::filesystem::path& folder, const Origin& origin) {
  const std::filesystem::path file = fold_model_file(folder, origin.fold);
  if (!std::filesystem::exists(file)) return false;
  Trained<Model> model = load_trained(file);
  if (model.origin == Origin()) {  // format version 2 did not store it
    model.origin = origin;
    save_trained(file, model);
  }
  require(model.origin == origin,
          "{} is the model of another run or fold: remove it, and it is trained again", file.string());
  return true;
}

std::vector<Trained<Model>> load_fold_models(const std::filesystem::path& folder) {
  std::vector<Trained<Model>> models;
  for (Index fold = 1; std::filesystem::exists(detail::fold_model_file(folder, fold)); ++fold) {
    const Origin own = models.emplace_back(load_trained(detail::fold_model_file(folder, fold))).origin;
    require(own.run == models[0].origin.run && (own.run.empty() || own.fold == fold),
            "{} mixes runs or folds: {}.safetensors is not fold {} of the run that made 1.safetensors",
            folder.string(), fold, fold);
  }
  require(!models.empty() && std::ssize(models) >= models[0].origin.folds,
          "{} lacks the model of fold {}: resume the run to train it again", folder.string(),
          models.size() + 1);
  return models;
}

Trained<Model> mean_of_models(const std::vector<Trained<Model>>& models) {
  require(!models.empty(), "an ensemble needs a member");
  Trained<Model> all = models[0];
  all.members = detail::mapped(models, &Trained<Model>::architecture);
  all.network = std::make_shared<Ensemble>(detail::mapped(models, &Trained<Model>::network));
  all.provenance = {};
  all.origin = {};
  for (const Trained<Model>& model : models) {
    require(model.task == all.task && model.classes == all.classes &&
                model.feature_names == all.feature_names && model.imaging == all.imaging,
            "the models differ in their task, their classes or their inputs");
    all.network->calibration.threshold += model.network->calibration.threshold / double(models.size());
  }
  return all;
}

}  // namespace milgrad
