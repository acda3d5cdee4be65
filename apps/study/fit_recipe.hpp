// All that a recipe asks for: one model or an ensemble, a choice among candidates, and a calibration.
#pragma once

#include <milgrad/apps/study/recipes.hpp>
#include <milgrad/apps/study/store.hpp>

namespace milgrad {

struct Fitted {
  Trained<Model> model;
  /// Of an ensemble, the first member's.
  History history = {};
  /// Each candidate's share of the blend.
  std::vector<double> shares = {};
};

/// Members and inner folds are jobs, which run side by side. A single model is trained by `fit`, with its
/// callbacks. With a `jobs.folder`, a call that was broken off goes on from there. The model goes to
/// `model_file`, if there is one.
Fitted fit_recipe(const Dataset& data, const Recipe& recipe, const JobOptions& jobs = {},
                  const std::filesystem::path& model_file = {});

namespace app {

/// The same in a store that has begun. It gets the model with each checkpoint, and at the end.
Fitted fit_in(Store& store, const Dataset& data, const Recipe& recipe);
/// A new network, with its initial weights from this thread's generator or from the recipe's `start`.
std::unique_ptr<Model> network_for(const Recipe& recipe);

}  // namespace app
}  // namespace milgrad
