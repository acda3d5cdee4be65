#pragma once

#include <milgrad/nn/tasks/task.hpp>

namespace milgrad::detail {

/// Without them, each bag goes through the model whole and alone.
struct Shortcuts {
  bool packs = false;
  /// A bag with more instances than this goes in chunks.
  Index most_whole = std::numeric_limits<Index>::max();
  /// As `TrainOptions::chunk`.
  Index chunk = 0;
};

/// Sums over bags.
struct Tally {
  double loss = 0, correct = 0;
};

/// The model's own loss to train on, with the task's figures to report.
Objective::Loss loss_of(const Model& model, const Output& output, std::span<const Bag> bags,
                        const Objective& objective);

/// Adds the gradient of the batch's mean loss to the parameters.
Tally add_gradients(const Model& model, const Bags& batch, const Objective& objective,
                    const Shortcuts& shortcuts);

}  // namespace milgrad::detail
