// Older ways to do what the library now does otherwise. They keep working; docs/api.md has what to use.
#pragma once

#include <milgrad/apps/study/cross_validation.hpp>

namespace milgrad {

/// The paper's six.
inline const std::vector<std::string>& model_names() {
  static const std::vector<std::string> names = {"attention", "gated_attention", "max",
                                                 "mean",      "instance_max",    "instance_mean"};
  return names;
}

/// `build_model`, for those that are a MilModel, as the paper's are.
inline std::unique_ptr<MilModel> make_model(const Architecture& a) {
  std::unique_ptr<Model> model = build_model(a);
  require(dynamic_cast<MilModel*>(model.get()) != nullptr, "'{}' is no MilModel: call build_model", a.model);
  return std::unique_ptr<MilModel>(static_cast<MilModel*>(model.release()));
}

using ModelFactory = std::function<std::unique_ptr<MilModel>()>;

/// `save_trained` and `load_trained`, for one MilModel.
using TrainedModel = Trained<MilModel>;

inline void save_model(const std::filesystem::path& path, const TrainedModel& model) {
  Trained<Model> any = model.as<Model>();
  any.architecture.classes = model.network->classes();
  save_trained(path, any);
}

inline TrainedModel load_model(const std::filesystem::path& path) {
  TrainedModel model = load_trained(path).as<MilModel>();
  require(model.network != nullptr, "{}: its network is no MilModel: call load_trained", path.string());
  return model;
}

}  // namespace milgrad
