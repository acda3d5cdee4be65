// Relatives of ReLU.
#pragma once

#include <milgrad/autograd/variable.hpp>

namespace milgrad {

/// x Phi(x), where Phi is the normal distribution function
Variable gelu(const Variable& x);
/// x sigmoid(x)
Variable silu(const Variable& x);
/// x where x > 0, and slope x elsewhere
Variable leaky_relu(const Variable& x, double slope = 0.01);
/// log(1 + exp(x)), with no overflow
Variable softplus(const Variable& x);

}  // namespace milgrad
