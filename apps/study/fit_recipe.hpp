// All that a recipe asks for: one model or an ensemble, a choice among candidates, and a calibration.
#pragma once

#include <milgrad/apps/study/jobs.hpp>
#include <milgrad/apps/study/recipes.hpp>

namespace milgrad {

struct Fitted {
  Trained<Model> model;
  /// Of an ensemble, the first member's.
  History history = {};
  /// Each candidate's share of the blend.
  std::vector<double> shares = {};
};

/// Members and inner folds are jobs: side by side, and kept in `jobs.folder` if there is one. A single model
/// is trained by `fit`, with its callbacks, and goes to `model_file` with each checkpoint. Any model does at
/// the end.
Fitted fit_recipe(const Dataset& data, const Recipe& recipe, const JobOptions& jobs = {},
                  const std::filesystem::path& model_file = {});

namespace detail {

/// A new network, with its initial weights from this thread's generator or from the recipe's `start`.
std::unique_ptr<Model> network_for(const Recipe& recipe);

}  // namespace detail
}  // namespace milgrad
