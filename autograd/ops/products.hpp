#pragma once

#include <milgrad/autograd/variable.hpp>

namespace milgrad {

/// [m, k] x [k, n] -> [m, n]
Variable matmul(const Variable& a, const Variable& b);
/// x weight' + bias.  x: [rows, in], weight: [out, in], bias: [out] -> [rows, out]
Variable linear(const Variable& x, const Variable& weight, const Variable& bias);

}  // namespace milgrad
