// What is worth pointing out in a set of predictions.
#pragma once

#include <milgrad/nn/training/predict.hpp>

namespace milgrad::app {

/// The `count` instances with the largest weights, or all if there are fewer; the heaviest first.
std::vector<Index> heaviest(const Prediction& prediction, Index count);

/// Each weight's rank, from 0 to 1. Attention is often all on one instance, and ranks still tell the others
/// apart.
std::vector<double> shades(const Tensor& weights);

/// In plain words: one-class predictions, and flat attention.
std::vector<std::string> warnings_about(const Dataset& data, const std::vector<Prediction>& predictions,
                                        const std::string& model);

}  // namespace milgrad::app
