// Ways to rearrange elements. A view shares its input's storage; only its shape, strides and offset differ.
#pragma once

#include <milgrad/tensor/tensor.hpp>

namespace milgrad {

/// One size may be -1, for "the rest". A view if x is contiguous, or else a copy.
Tensor reshape(const Tensor& x, Shape shape);
/// A view with two axes swapped.
Tensor transpose(const Tensor& x, Index a = -2, Index b = -1);
/// A view of the positions [begin, end) along an axis. A negative bound counts from the end.
Tensor slice(const Tensor& x, Index axis, Index begin, Index end);
/// A view that repeats x by a stride of 0.
Tensor broadcast_to(const Tensor& x, const Shape& shape);

/// Joins tensors along an axis that they have. A single tensor comes back as it is.
Tensor concat(const std::vector<Tensor>& parts, Index axis = 0);
/// Joins tensors of one shape along a new axis.
Tensor stack(const std::vector<Tensor>& parts, Index axis = 0);

// Without these, a braced list of Tensors would fit the overloads for Variables just as well.
inline Tensor concat(std::initializer_list<Tensor> parts, Index axis = 0) {
  return concat(std::vector(parts), axis);
}
inline Tensor stack(std::initializer_list<Tensor> parts, Index axis = 0) {
  return stack(std::vector(parts), axis);
}

}  // namespace milgrad
