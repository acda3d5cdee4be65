// Picking elements by position. Indices are a Tensor of whole numbers, from 0 to the axis's size - 1.
// Those that milgrad returns are float64, which is exact up to 2^53; float32 serves for axes up to 2^24.
#pragma once

#include <milgrad/tensor/tensor.hpp>

namespace milgrad {

/// Whole slices: along axis 0,  y[i, j] = x[indices[i], j].  indices: [count]
Tensor index_select(const Tensor& x, Index axis, const Tensor& indices);
/// Single elements: along axis 0,  y[i, j] = x[indices[i, j], j].  y has the shape of `indices`.
Tensor gather(const Tensor& x, Index axis, const Tensor& indices);
/// A copy of x, where along axis 0,  y[indices[i, j], j] += source[i, j].
Tensor scatter_add(const Tensor& x, Index axis, const Tensor& indices, const Tensor& source);

namespace detail {

/// Which elements of a tensor are picked. `take` and `put` are each other's derivative.
struct Picks {
  static Picks slices(const Shape& shape, Index axis, const Tensor& indices, std::string_view op);
  static Picks elements(const Shape& shape, Index axis, const Tensor& indices, std::string_view op);

  Tensor take(const Tensor& x) const;
  /// Zeros, with each element of `picked` added where `take` would have found it.
  Tensor put(const Tensor& picked) const;

  Shape whole_shape, picked_shape;
  Index run = 1;
  std::vector<Index> starts = {};  // in row-major order, each of `run` adjacent elements
};

/// The indices of the `count` largest, or smallest, elements along an axis, in that order. Of equal elements
/// the first comes first, and a NaN is larger than any number.
Tensor ranking(const Tensor& x, Index axis, Index count, bool largest, std::string_view op);

}  // namespace detail
}  // namespace milgrad
