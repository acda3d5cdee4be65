// What is worth pointing out in a set of predictions.
#pragma once

#include <milgrad/datasets/readers/cohort/dataset.hpp>

namespace milgrad {

/// How well the weights find the instances labelled 1, in the tested bags that have any. The hit rate is the
/// share of those bags whose heaviest instance is one.
struct InstanceMetrics {
  std::optional<double> auc, hit_rate;
};

namespace app {

/// The positions of at most `count` values, the furthest from 0 first.
std::vector<Index> largest_of(const std::vector<double>& values, Index count);
/// The `count` instances with the largest weights, or all if there are fewer; the heaviest first.
std::vector<Index> heaviest(const Prediction& prediction, Index count);

/// Nothing, if no instance has a label.
std::optional<InstanceMetrics> score_instances(const Specimens& bags,
                                               const std::vector<Prediction>& predictions);

/// In plain words: predictions that are all the same, and flat attention.
std::vector<std::string> warnings_about(const Dataset& data, const std::vector<Prediction>& predictions,
                                        const std::string& model);

}  // namespace app
}  // namespace milgrad
