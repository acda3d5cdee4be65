#pragma once

#include <milgrad/apps/study/fit_recipe.hpp>
#include <milgrad/apps/study/intervals.hpp>

namespace milgrad {

struct CvOptions {
  int folds = 10, repeats = 1;
  /// The older way to give `splits`: each bag's fold, from 0.
  std::vector<int> fixed_folds = {};
  /// Stored folds from other data, another model or other options are refused.
  JobOptions jobs = {};
  /// For each repeat its folds, in place of all the above. Those of a repeat test different bags.
  std::vector<std::vector<Fold>> splits = {};
  /// If set, `cross_validate_recipe` keeps each fold's model here, for `load_fold_models`. A stored fold
  /// whose model is lost is trained again.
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
  /// Each fold of each repeat.
  std::vector<Part> parts = {};
  /// Of the model, the linear baseline and the size baseline.
  OverFolds over_folds = {}, linear_over_folds = {}, size_over_folds = {};
  /// Folds that were given may differ in prevalence, and their models in offset. So bags are ranked only
  /// within a fold, unless these are the very folds that the seed would draw.
  bool ranks_within_folds = false;

  RepeatedPredictions predictions() const { return detail::mapped(repeats, &Repeat::predictions); }
  /// Each bag's first prediction.
  std::vector<Prediction> first_predictions() const;
  std::vector<std::vector<Fold>> splits() const;
};

/// Trains a new model for each fold. `fit` gets the training part alone, so scaling and the choice of the
/// epoch cannot see the test fold. Folds run side by side: `factory` is called from several threads. If its
/// models share a part, they run in turn instead, and that part has its first weights again before each.
CvResult cross_validate(const Bags& bags, const std::function<std::unique_ptr<Model>()>& factory,
                        const TrainOptions& training = {}, const CvOptions& options = {});

/// The same with `fit_recipe`, whose choices and calibration see only the training part too.
CvResult cross_validate_recipe(const Dataset& data, const Recipe& recipe, const CvOptions& options = {});

/// Those that `cross_validate_recipe` kept in this folder, in the order of their folds. It refuses a folder
/// that lacks one of them, or that holds a model of another run.
std::vector<Trained<Model>> load_fold_models(const std::filesystem::path& folder);
/// Their mean, with the mean of their thresholds, and the first one's description.
Trained<Model> mean_of_models(const std::vector<Trained<Model>>& models);

/// How well one value for each bag, such as its site, predicts the label, in a cross-validation of its own.
Estimate evaluate_column_alone(const Task& task, const Dataset& data, const std::vector<std::string>& values,
                               std::uint64_t seed = 1);

namespace detail {

Splits random_splits(const Bags& bags, int folds, int repeats, std::uint64_t seed);
/// Fills in all but the predictions and the folds.
void add_statistics(CvResult& result, const Task& task, const Bags& bags, std::uint64_t seed);
/// The splits that these options ask for, checked.
Splits splits_for(const Task& task, const Bags& bags, const CvOptions& options, std::uint64_t seed);

/// `fold` counts from 1, through all the repeats.
std::filesystem::path fold_model_file(const std::filesystem::path& folder, Index fold);
/// Whether that fold's model is there. A model of another run is refused.
bool has_fold_model(const std::filesystem::path& folder, const Origin& origin);

}  // namespace detail

}  // namespace milgrad
