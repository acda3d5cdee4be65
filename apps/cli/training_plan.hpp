#pragma once

#include <milgrad/apps/cli/data.hpp>
#include <milgrad/apps/cli/run_folder.hpp>
#include <milgrad/nn/training/model_file.hpp>

namespace milgrad::app {

std::optional<TrainedModel> load_init(const Flags& flags);

/// What to train and how: the recipe, changed by the flags, starting from --init if there is one.
class TrainingPlan {
 public:
  TrainingPlan(const Flags& flags, const Dataset& data, std::optional<TrainedModel> init);

  Json settings() const;
  /// A new network, with its initial weights from this thread's generator or from --init.
  std::unique_ptr<MilModel> make_network() const;
  /// Trains with a progress bar and checkpoints, and writes model.safetensors and history.csv.
  std::pair<TrainedModel, History> train(const Dataset& data, const RunFolder& folder) const;

  Recipe recipe;
  /// In place of one fitted to the training bags.
  std::optional<Normalization> normalization;

 private:
  void start_from_init(const Flags& flags);
  std::string recipe_name_;
  std::optional<TrainedModel> init_;
};

}  // namespace milgrad::app
