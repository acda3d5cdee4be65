#include <milgrad/apps/study/fold_models.hpp>

#include <milgrad/nn/mil/ensemble.hpp>

namespace milgrad {

std::filesystem::path detail::fold_model_file(const std::filesystem::path& folder, Index number) {
  return folder / fmt::format("{}.safetensors", number + 1);
}

std::vector<Trained<Model>> load_fold_models(const std::filesystem::path& folder) {
  std::vector<Trained<Model>> models;
  while (std::filesystem::exists(detail::fold_model_file(folder, std::ssize(models))))
    models.push_back(load_trained(detail::fold_model_file(folder, std::ssize(models))));
  require(!models.empty(), "{} holds no models of folds", folder.string());
  return models;
}

Trained<Model> mean_of_models(const std::vector<Trained<Model>>& models) {
  require(!models.empty(), "an ensemble needs a member");
  Trained<Model> all = models[0];
  all.members.clear();
  all.provenance = {};
  std::vector<std::shared_ptr<Model>> networks;
  double threshold = 0;
  for (const Trained<Model>& model : models) {
    require(model.task == all.task && model.classes == all.classes &&
                model.feature_names == all.feature_names && model.imaging == all.imaging,
            "the models differ in their task, their classes or their inputs");
    networks.push_back(model.network);
    all.members.push_back(model.architecture);
    threshold += model.network->calibration.threshold / double(models.size());
  }
  all.network = std::make_shared<Ensemble>(networks);
  all.network->calibration.threshold = threshold;
  return all;
}

}  // namespace milgrad
