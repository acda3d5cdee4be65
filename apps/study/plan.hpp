// What a run is to do, with every setting resolved.
#pragma once

#include <milgrad/apps/study/recipes.hpp>

namespace milgrad {

/// A frozen encoder, which turns bags of images into bags of features before a model sees them.
struct Extractor {
  EncoderId id;
  Index width;
  /// It keeps the features in the folder, if there is one, and takes those that are there.
  std::function<Bags(const Dataset& images, const std::filesystem::path& folder)> encode;
};

struct Plan {
  enum class Goal { cv, train, predict };
  Goal goal = Goal::cv;
  /// What `cv` and `train` train. `predict` takes only its seed, its chunk and its `on_step`.
  Recipe recipe = {};
  /// `predict` takes the mean of these.
  std::vector<Trained<Model>> models = {};
  std::optional<Extractor> extractor = {};

  /// `cv` draws so many folds, unless one of the next three gives the splits.
  int folds = 10, repeats = 1;
  Splits splits = {};
  std::string split_column = {}, leave_out = {};

  /// The scores come for each value of these columns too.
  std::vector<std::string> by = {};
  /// Only the test bags are predicted, and there are no baselines.
  bool is_brief = false;
  /// The names of the findings to override.
  std::set<std::string> allow = {};
  /// Whatever else tells this run from another. It is stored and shown with the settings.
  Settings about = {};
  /// For the run's files. By default, it is the goal's.
  std::string name = {};
};

}  // namespace milgrad
