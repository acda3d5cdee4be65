// The training loop.
#pragma once

#include <milgrad/nn/tasks/classification.hpp>
#include <milgrad/nn/training/options.hpp>
#include <milgrad/nn/training/predict.hpp>

namespace milgrad {

/// The loss was NaN or infinite. The model has the best weights from before.
class Diverged : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The same model, bags, options and thread count give the same weights, also across a checkpoint.
History fit(Model& model, const Bags& bags, const TrainOptions& options = {});

}  // namespace milgrad
