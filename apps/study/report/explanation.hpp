// What is worth pointing out in a set of predictions.
#pragma once

#include <milgrad/nn/training/predict.hpp>

namespace milgrad::app {

/// The `count` instances with the largest weights, or all if there are fewer; the heaviest first.
std::vector<Index> heaviest(const Prediction& prediction, Index count);

/// In plain words: predictions that are all the same, and flat attention.
std::vector<std::string> warnings_about(const Dataset& data, const std::vector<Prediction>& predictions,
                                        const std::string& model);

}  // namespace milgrad::app
