#pragma once

#include <milgrad/autograd/variable.hpp>

namespace milgrad {

/// [..., m, k] x [..., k, n] -> [..., m, n], where the leading axes broadcast
Variable matmul(const Variable& a, const Variable& b);
/// x weight' + bias.  x: [..., in], weight: [out, in], bias: [out], or {} for none -> [..., out]
Variable linear(const Variable& x, const Variable& weight, const Variable& bias);

}  // namespace milgrad
