// What `fit` checks and sets up before its first step.
#pragma once

#include <milgrad/datasets/splits.hpp>
#include <milgrad/nn/training/fit.hpp>
#include <milgrad/tensor/random.hpp>

namespace milgrad::detail {

/// Checks the bags and the options, and sets the validation bags apart.
Split split_for_training(const Bags& bags, const TrainOptions& options);
/// Gives the model its scaling and units, from the training bags alone. A frozen encoder gets no scaling.
Objective prepare_model(Model& model, const Split& split, const TrainOptions& options);
std::unique_ptr<Optimizer> optimizer_for(const Model& model, const TrainOptions& options);

const Task& task_in(const TrainOptions& options);
Objective objective_of(const TrainOptions& options, const Bags& training, Index outputs);
Bag first_instances(const Bag& bag, Index most);
/// The first bag, or as much of it as a step would take at once.
Bag sample_of(const Bags& bags, const TrainOptions& options);
void warn_through(const TrainOptions& options, const std::string& message);

/// For trying a model out. In its scope random numbers are fixed, and at its end the model gets its state and
/// its mode back.
class RestoreOnExit : NoCopy {
 public:
  explicit RestoreOnExit(Model& model) : model_(model) {}
  ~RestoreOnExit() {
    model_.load_state(state_);
    restore_modes_();
  }

 private:
  UseGenerator own_numbers_{Random(0)};
  Model& model_;
  NamedTensors state_ = model_.state();
  std::function<void()> restore_modes_ = ModuleInternals::save_modes(model_);
};

}  // namespace milgrad::detail
