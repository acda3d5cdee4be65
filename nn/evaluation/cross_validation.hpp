#pragma once

#include <milgrad/nn/training/fit.hpp>
#include <milgrad/nn/training/jobs.hpp>

namespace milgrad {

struct CvOptions {
  int folds = 10, repeats = 1;
  /// Each bag's fold, from 0, in place of stratified ones.
  std::vector<int> fixed_folds = {};
  JobOptions jobs = {};
};

struct CvResult {
  struct Repeat {
    std::vector<int> folds;
    /// Each bag's, from the model that did not see it. Only the first repeat has weights and contributions.
    std::vector<Prediction> predictions;
    Metrics metrics;
  };
  /// Empty for one shard of several.
  std::vector<Repeat> repeats;
  /// The mean over the repeats, and its 95% interval when the groups (or bags) are resampled.
  Metrics mean, low, high;
  /// The same mean for a classifier that sees only each bag's size.
  Metrics size_baseline;
};

using ModelFactory = std::function<std::unique_ptr<MilModel>()>;

/// Trains a new model for each fold. `fit` gets the training part alone, so scaling and the choice of the
/// epoch cannot see the test fold. Folds run side by side: `factory` is called from several threads.
CvResult cross_validate(const Bags& bags, const ModelFactory& factory, const TrainOptions& training = {},
                        const CvOptions& options = {});

}  // namespace milgrad
