#pragma once

#include <milgrad/datasets/bag.hpp>
#include <milgrad/nn/mil/mil_model.hpp>

namespace milgrad {

/// The mean and deviation of each feature or channel, over all instances. A constant one gets deviation 1.
/// With `robust`, the deviation is the geometric mean of the standard deviation and a quarter of the range:
/// a feature that is nearly always 0 has a tiny standard deviation, which would blow up its rare values.
Normalization fit_normalization(const Bags& bags, bool robust = false);

namespace detail {

/// For features: the median, and the distance between the quartiles as a normal distribution's deviation,
/// from some thousands of instances. A feature whose quartiles are equal, such as a sparse one, keeps what it
/// has in `usual`.
Normalization fit_quartiles(const Bags& bags, const Normalization& usual);

}  // namespace detail
}  // namespace milgrad
