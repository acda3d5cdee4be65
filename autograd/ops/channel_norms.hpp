// y = (x - mean) / sqrt(variance + epsilon) weight + bias.  x: [N, C, ...], weight and bias: [C]
#pragma once

#include <milgrad/autograd/variable.hpp>

namespace milgrad {

/// In training, the mean and variance are each channel's over the whole batch, so that its rows affect each
/// other, and the running ones, [C], move towards them in place. Otherwise the running ones are used.
Variable batch_norm(const Variable& x, Tensor running_mean, Tensor running_var, const Variable& weight,
                    const Variable& bias, bool training, double momentum = 0.1, double epsilon = 1e-5);

/// The mean and variance are those of one row's group of C / groups channels.
Variable group_norm(const Variable& x, Index groups, const Variable& weight, const Variable& bias,
                    double epsilon = 1e-5);

}  // namespace milgrad
