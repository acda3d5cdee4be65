#pragma once

#include <milgrad/nn/training/predict.hpp>

namespace milgrad::app {

/// One bag with its verdict and its heaviest instances: pictures for images, a table for features, and a heat
/// map where there are coordinates. With a `target`, the instances' names are true labels, and that one is
/// marked.
std::string bag_card(const Bag& bag, const Prediction& prediction, const std::vector<std::string>& classes,
                     const std::string& target);

}  // namespace milgrad::app
