// What is worth pointing out in a set of predictions.
#pragma once

#include <milgrad/datasets/readers/cohort/dataset.hpp>

namespace milgrad::app {

/// The `count` instances with the largest weights, or all if there are fewer; the heaviest first.
std::vector<Index> heaviest(const Prediction& prediction, Index count);

/// How well the weights find the instances labelled 1, in the bags that have any. The hit rate is the share
/// of those bags whose heaviest instance is one.
struct InstanceMetrics {
  std::optional<double> auc, hit_rate;
};
InstanceMetrics score_instances(const Specimens& bags, const std::vector<Prediction>& predictions);

/// In plain words: predictions that are all the same, and flat attention.
std::vector<std::string> warnings_about(const Dataset& data, const std::vector<Prediction>& predictions,
                                        const std::string& model);

}  // namespace milgrad::app
