#pragma once

#include <milgrad/datasets/bag.hpp>
#include <milgrad/nn/mil_model.hpp>

namespace milgrad::detail {

/// The mean and deviation of each feature, or of each channel, over all instances. A constant one gets
/// deviation 1.
Normalization fit_normalization(const Bags& bags);

}  // namespace milgrad::detail
