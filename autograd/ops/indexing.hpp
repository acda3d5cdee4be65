// The ops of tensor/indexing.hpp with gradients, and those that find indices.
#pragma once

#include <milgrad/autograd/ops/operands.hpp>
#include <milgrad/tensor/indexing.hpp>

namespace milgrad {

Variable index_select(const Variable& x, Index axis, const Tensor& indices);
Variable gather(const Variable& x, Index axis, const Tensor& indices);
Variable scatter_add(const Variable& x, Index axis, const Tensor& indices, const Variable& source);

/// `index_select(x, 0, {2, 0})`
template <detail::Array T>
T index_select(const T& x, Index axis, const std::vector<Index>& indices) {
  require(!indices.empty(), "index_select: there are no indices");
  return index_select(x, axis,
                      Tensor::from({std::ssize(indices)}, {indices.begin(), indices.end()}, DType::float64));
}

/// The index of the first maximum along an axis; with no axis, its place in row-major order.
Tensor argmax(const Variable& x, Index axis, bool keep = false);
Tensor argmax(const Variable& x);

namespace detail {
template <class T>
struct Ranked {
  T values;
  Tensor indices;
};
}  // namespace detail

/// The k largest along an axis, the largest first, or all if there are fewer. Equal elements keep their
/// order, and a NaN is larger than any number.  `const auto [values, indices] = topk(x, 8);`
template <detail::Array T>
detail::Ranked<T> topk(const T& x, Index k, Index axis = -1, bool largest = true) {
  require(k >= 1, "topk: k must be at least 1, not {}", k);
  const Index length = x.size(x.shape().resolve(axis, "topk"));
  const Tensor indices = detail::ranking(detail::value_of(x), axis, std::min(k, length), largest, "topk");
  return {gather(x, axis, indices), indices};
}

template <detail::Array T>
detail::Ranked<T> sort(const T& x, Index axis = -1, bool descending = false) {
  return topk(x, x.size(x.shape().resolve(axis, "sort")), axis, descending);
}

}  // namespace milgrad
