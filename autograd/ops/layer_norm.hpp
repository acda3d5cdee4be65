#pragma once

#include <milgrad/autograd/variable.hpp>

namespace milgrad {

/// (x - mean) / sqrt(variance + epsilon) over the last axis.
Variable layer_norm(const Variable& x, double epsilon = 1e-5);
/// The same over as many last axes as `weight` has, then times `weight` and plus `bias`.
Variable layer_norm(const Variable& x, const Variable& weight, const Variable& bias, double epsilon = 1e-5);

}  // namespace milgrad
