// What puts a cross-validated figure in its place: an interval, and a baseline.
#pragma once

#include <milgrad/nn/evaluation/cross_validation.hpp>

namespace milgrad::detail {

/// Fills in the metrics of each repeat, their mean and interval, and the baseline.
void add_statistics(CvResult& result, const Bags& bags, std::uint64_t seed);

}  // namespace milgrad::detail
