// How far a figure can be trusted: 95% intervals from 1,000 resamplings of the groups (or bags). They are
// wider for the predictions of several folds, since each fold has trained the others' models.
#pragma once

#include <milgrad/apps/study/lists.hpp>

namespace milgrad {

/// For each repeat of a cross-validation, or just once, a prediction for each bag.
using RepeatedPredictions = std::vector<std::vector<Prediction>>;

/// The mean over the repeats, and its interval. A p-value is the first repeat's.
struct Estimate {
  Metrics mean, low, high;
};

Estimate evaluate_with_intervals(const Task& task, const Bags& bags, const RepeatedPredictions& repeats,
                                 std::uint64_t seed = 1);
/// a - b, with both scored on the same resamplings.
Estimate evaluate_difference(const Task& task, const Bags& bags, const RepeatedPredictions& a,
                             const RepeatedPredictions& b, std::uint64_t seed = 1);

/// Each fold is scored on its own. It has no p-values.
struct OverFolds {
  Metrics mean, deviation;
};
OverFolds evaluate_over_folds(const Task& task, const Bags& bags, const RepeatedPredictions& repeats);

/// `evaluate_by_class`, as the mean over the repeats.
std::vector<Metrics> evaluate_classes(const Bags& bags, const RepeatedPredictions& repeats);

/// A bag for each patient whose bags agree on the label, with the mean of their logits.
std::pair<Bags, RepeatedPredictions> pool_by_patient(const Dataset& data, const RepeatedPredictions& repeats);

namespace app {
/// The positions of the bags that are labelled, and that some repeat tested.
std::vector<Index> scored_bags(const Task& task, const Bags& bags, const RepeatedPredictions& repeats);
/// Each bag's first prediction.
std::vector<Prediction> first_of(const RepeatedPredictions& repeats);
/// The bags, grouped by their patients and not by a column such as the site.
Bags labels_by_patient(const Dataset& data);
Metrics mean_metrics(const Task& task, const Bags& bags, const RepeatedPredictions& repeats);
/// Makes each fold a stratum, unless no fold can be ranked on its own, as one of a single bag cannot.
bool rank_within_folds(const Task& task, const Bags& bags, RepeatedPredictions& repeats);
}  // namespace app

}  // namespace milgrad
