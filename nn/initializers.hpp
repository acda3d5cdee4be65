// Each overwrites a weight, [outputs, inputs, kernel...], with this thread's random numbers, and returns it:
// `xavier_uniform(layer.weight)`, or `add_parameter("w", kaiming_normal(Tensor::empty({8, 3})))`.
// fan_in = inputs x kernel, and fan_out = outputs x kernel.
#pragma once

#include <milgrad/autograd/variable.hpp>

namespace milgrad {

/// variance = gain^2 2 / (fan_in + fan_out): Glorot and Bengio 2010, for tanh and sigmoid
Tensor xavier_uniform(const Variable& weight, double gain = 1);
Tensor xavier_normal(const Variable& weight, double gain = 1);

/// variance = 2 / ((1 + slope^2) fan_in): He et al. 2015, for a ReLU, or a leaky one with that slope
Tensor kaiming_uniform(const Variable& weight, double slope = 0);
Tensor kaiming_normal(const Variable& weight, double slope = 0);

/// Normal numbers, drawn again if beyond two deviations. For a weight of any shape.
Tensor truncated_normal(const Variable& weight, double deviation = 0.02);

}  // namespace milgrad
