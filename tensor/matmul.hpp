#pragma once

#include <milgrad/tensor/tensor.hpp>

namespace milgrad {

/// [m, k] x [k, n] -> [m, n]. A transposed view is not copied: it reaches BLAS as a flag.
Tensor matmul(const Tensor& a, const Tensor& b);

/// x weight' + bias.  x: [rows, in], weight: [out, in], bias: [out] -> [rows, out]
Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias);

}  // namespace milgrad
