// The settings that the `milgrad` command starts from. docs/results.md says how they were chosen.
#pragma once

#include <milgrad/apps/study/model_file.hpp>

namespace milgrad {

struct Recipe {
  Architecture architecture;
  TrainOptions training;

  // The rest is for `fit_recipe` and `cross_validate_recipe`.
  std::string name = {};
  /// So many models are trained, each from a seed of its own, and their mean is the model.
  int members = 1;
  /// Make the probabilities true, by a cross-validation inside the training bags.
  bool calibrate = false;
  /// If above 0, that threshold finds this share of the positive bags; or else calibration changes no
  /// decision.
  double sensitivity = 0;
  /// If there are any, their networks and training take the place of this one's. Each is trained on each
  /// inner fold, and the model is their calibrated blend.
  std::vector<Recipe> candidates = {};
  /// A model to start from, in place of random weights, and a scaling, in place of one that is fitted.
  std::optional<Trained<Model>> start = {};
  std::optional<Normalization> normalization = {};
  /// Called after each epoch of a single model, to look at it. It must leave the weights as they are.
  std::function<void(Model& network, int epoch)> watch = nullptr;
  /// `auto_recipe` notes here the value that each setting began with, which tells the ones that you changed.
  Settings defaults = {};
  /// Of that cross-validation inside the training bags.
  int inner_folds = 5;
  /// False for a run that began before format 4. Its calibration has no range, and decides at a half.
  bool holds_probabilities = true;
  /// The frozen encoder whose features the bags hold, for the model's file.
  EncoderId encoder = {};
};

/// The optimiser alone: a constant rate, with no averaging and no augmentation.
Recipe plain_recipe(const Dataset& data);

/// For images: distortions and, with two classes, redrawn negative bags, which assumes that a negative bag
/// has no positive instance. For features: robust scaling, dropout, label smoothing and weight averaging.
Recipe augmented_recipe(const Dataset& data);

/// For tiles of stained tissue, which has no up or left: the texture encoder, on turned, mirrored and
/// restained draws of tiles.
Recipe histology_recipe(const Dataset& data);

/// For slices of a head or a body, which may be mirrored but not turned over. It was chosen at 128 x 128.
Recipe ct_recipe(const Dataset& data);

/// For the features of a frozen, pretrained encoder.
Recipe pretrained_recipe(const Dataset& data);

/// A few candidates that differ in pooling, scaling and regularisation. What you change in the recipe holds
/// for each of them, unless you change it in the candidate too.
Recipe auto_recipe(const Dataset& data);

}  // namespace milgrad
