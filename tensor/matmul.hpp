#pragma once

#include <milgrad/tensor/tensor.hpp>

namespace milgrad {

/// [..., m, k] x [..., k, n] -> [..., m, n], where the leading axes broadcast. A transposed view is not
/// copied: it reaches BLAS as a flag.
Tensor matmul(const Tensor& a, const Tensor& b);

/// x weight' + bias.  x: [..., in], weight: [out, in], bias: [out], or {} for none -> [..., out]
Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias);

namespace detail {

/// [..., n] -> [rows, n]
template <class T>
T as_rows(const T& x) {
  return x.rank() == 2 ? x : reshape(x, {-1, x.size(-1)});
}
/// The axes before the last two.
Shape batch_axes(const Shape& shape);

}  // namespace detail
}  // namespace milgrad
