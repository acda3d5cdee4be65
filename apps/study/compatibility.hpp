// Older ways to do what the library now does otherwise. They keep working; docs/api.md has what to use.
#pragma once

#include <milgrad/apps/study/cross_validation.hpp>

namespace milgrad {

/// The paper's six: attention, gated_attention, max, mean, instance_max, instance_mean
const std::vector<std::string>& model_names();
/// `build_model`, for those that are a MilModel, as the paper's are.
std::unique_ptr<MilModel> make_model(const Architecture& architecture);
using ModelFactory = std::function<std::unique_ptr<MilModel>()>;

/// `save_trained` and `load_trained`, for one MilModel.
using TrainedModel = Trained<MilModel>;
void save_model(const std::filesystem::path& path, const TrainedModel& model);
TrainedModel load_model(const std::filesystem::path& path);

}  // namespace milgrad
