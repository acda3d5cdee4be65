#pragma once

#include <milgrad/datasets/bag.hpp>
#include <milgrad/nn/mil/mil_model.hpp>

namespace milgrad::detail {

/// Sums over bags.
struct Tally {
  double loss = 0, correct = 0;
};

/// Adds the gradient of the batch's mean loss to the parameters. `class_weights` may be empty. Bags are
/// packed into as few passes as memory allows, and one that is too large goes in chunks.
Tally add_gradients(const MilModel& model, const Bags& batch, const std::vector<double>& class_weights,
                    Index chunk, double smoothing = 0);

}  // namespace milgrad::detail
