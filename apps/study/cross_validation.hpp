#pragma once

#include <milgrad/apps/study/fit_recipe.hpp>
#include <milgrad/apps/study/intervals.hpp>

namespace milgrad {

struct CvOptions {
  int folds = 10, repeats = 1;
  /// Stored folds from other data, another model or other options are refused.
  JobOptions jobs = {};
  /// For each repeat its folds, in place of all the above. Those of a repeat test different bags.
  Splits splits = {};
  /// If set, `cross_validate_recipe` keeps each fold's model here, for `load_fold_models`.
  std::filesystem::path models = {};
};

struct CvResult {
  struct Repeat {
    /// Each bag's, from 0; -1 if no fold tests it.
    std::vector<int> folds;
    /// Each bag's, from the model that did not see it. Only a bag's first has weights and contributions.
    std::vector<Prediction> predictions;
    Metrics metrics;
  };
  struct Part {
    int repeat;
    Fold fold;
    Metrics metrics = {};
    History history = {};
    /// As `Fitted::shares`.
    std::vector<double> shares = {};
  };

  /// Empty for one shard of several.
  std::vector<Repeat> repeats;
  /// The mean over the repeats, and its 95% interval when the groups (or bags) are resampled.
  Metrics mean, low, high;
  /// The same mean for a predictor that sees only each bag's size.
  Metrics size_baseline;
  /// The same for a linear model of each bag's mean and maximum, and the model's paired gain over that.
  Metrics linear_baseline = {};
  Estimate gain = {};
  /// The same for a kernel model of each bag's statistics.
  Metrics kernel_baseline = {};
  Estimate gain_over_kernel = {};
  /// Each fold of each repeat.
  std::vector<Part> parts = {};
  /// Of the model and of the baselines.
  OverFolds over_folds = {}, linear_over_folds = {}, size_over_folds = {}, kernel_over_folds = {};
  /// Folds that were given may differ in prevalence, and their models in offset. So bags are ranked only
  /// within a fold, unless these are the very folds that the seed would draw.
  bool ranks_within_folds = false;

  RepeatedPredictions predictions() const { return app::mapped(repeats, &Repeat::predictions); }
  /// Each bag's first prediction.
  std::vector<Prediction> first_predictions() const { return app::first_of(predictions()); }
  Splits splits() const;
};

/// Trains a new model for each fold. `fit` gets the training part alone, so scaling and the choice of the
/// epoch cannot see the test fold. Folds run side by side: `factory` is called from several threads. If its
/// models share a part, they run in turn instead, and that part has its first weights again before each.
CvResult cross_validate(const Bags& bags, const std::function<std::unique_ptr<Model>()>& factory,
                        const TrainOptions& training = {}, const CvOptions& options = {});

/// The same with `fit_recipe`, whose choices and calibration see only the training part too.
CvResult cross_validate_recipe(const Dataset& data, const Recipe& recipe, const CvOptions& options = {});

/// How well one value for each bag, such as its site, predicts the label, in a cross-validation of its own.
Estimate evaluate_column_alone(const Task& task, const Dataset& data, const std::vector<std::string>& values,
                               std::uint64_t seed = 1);

namespace app {

Splits random_splits(const Bags& bags, int folds, int repeats, std::uint64_t seed);
/// Each fold must have bags to train on and to test, and a repeat may test a bag only once.
void require_testable(const Task& task, const Bags& bags, const Splits& splits);
/// `cross_validate_recipe` in a store that has begun, on splits that have been checked. It gets each fold's
/// model.
CvResult cross_validate_in(Store& store, const Dataset& data, const Recipe& recipe, const Splits& splits);
/// Fills in all but the predictions and the folds. The baselines are trained on the result's own folds.
void add_statistics(CvResult& result, const Task& task, const Bags& bags, std::uint64_t seed,
                    bool ranks_within);

}  // namespace app

}  // namespace milgrad
