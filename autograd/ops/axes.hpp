// More ways to rearrange a Tensor or a Variable, made of those in rearrange.hpp.
#pragma once

#include <numeric>

#include <milgrad/autograd/ops/indexing.hpp>
#include <milgrad/autograd/ops/segments.hpp>
#include <milgrad/tensor/elementwise.hpp>
#include <milgrad/tensor/reduce.hpp>

namespace milgrad {

/// A view whose axis i is x's axis order[i].
template <detail::Array T>
T permute(const T& x, const Shape& order) {
  require(order.rank() == x.rank(), "permute: {} is no order of the axes of {}", order, x.shape());
  std::vector<Index> axes(order.rank());  // x's axes, as they lie in y
  std::iota(axes.begin(), axes.end(), 0);
  T y = x;
  for (Index i = 0; i < order.rank(); ++i) {
    const Index from =
        std::find(axes.begin(), axes.end(), x.shape().resolve(order[i], "permute")) - axes.begin();
    require(from >= i, "permute: {} names an axis twice", order);
    if (from != i) y = transpose(y, i, from);
    std::swap(axes[i], axes[from]);
  }
  return y;
}

/// Merges the axes from `first` to `last`, both included, into one.
template <detail::Array T>
T flatten(const T& x, Index first = 0, Index last = -1) {
  Shape shape = x.rank() == 0 ? Shape{1} : x.shape();
  first = shape.resolve(first, "flatten");
  last = shape.resolve(last, "flatten");
  require(first <= last, "flatten: axis {} of {} comes after axis {}", first, shape, last);
  for (; last > first; --last) shape = shape.without(last);
  return reshape(x, shape.with(first, -1));
}

/// A copy in which these axes run backwards.
template <detail::Array T>
T flip(const T& x, const Axes& axes) {
  T y = x;
  for (Index axis = 0; axis < x.rank(); ++axis) {
    const Index size = x.size(axis);
    if (axes.contains(axis, x.shape()))
      y = index_select(y, axis, double(size - 1) - arange(size, DType::float64));
  }
  return y;
}

/// Drops an axis if its size is 1.
template <detail::Array T>
T squeeze(const T& x, Index axis) {
  axis = x.shape().resolve(axis, "squeeze");
  return x.size(axis) == 1 ? reshape(x, x.shape().without(axis)) : x;
}

/// Drops every axis of size 1.
template <detail::Array T>
T squeeze(const T& x) {
  Shape shape;
  for (const Index size : x.shape()) {
    if (size != 1) shape.push_back(size);
  }
  return reshape(x, shape);
}

/// Adds an axis of size 1, which is `axis` of the result.
template <detail::Array T>
T unsqueeze(const T& x, Index axis) {
  const Index rank = x.rank();
  require(axis >= -rank - 1 && axis <= rank, "unsqueeze: shape {} cannot gain an axis {}", x.shape(), axis);
  return reshape(x, x.shape().inserting(axis < 0 ? axis + rank + 1 : axis, 1));
}

/// Views of the given sizes along an axis, which they must fill.
template <detail::Array T>
std::vector<T> split(const T& x, const std::vector<Index>& sizes, Index axis = 0) {
  const Index length = x.size(x.shape().resolve(axis, "split"));
  const bool possible =
      std::all_of(sizes.begin(), sizes.end(), [=](Index n) { return n >= 1 && n <= length; });
  require(possible && std::reduce(sizes.begin(), sizes.end()) == length,
          "split: parts of {} do not make up axis {} of {}", sizes, axis, x.shape());
  if (sizes.size() == 1) return {x};
  // By halves. A slice's gradient is as large as what it was cut from, so n slices of x would cost n^2.
  const auto middle = sizes.begin() + std::ssize(sizes) / 2;
  const Index cut = std::reduce(sizes.begin(), middle);
  std::vector<T> parts = split(slice(x, axis, 0, cut), std::vector(sizes.begin(), middle), axis);
  for (const T& part : split(slice(x, axis, cut, length), std::vector(middle, sizes.end()), axis))
    parts.push_back(part);
  return parts;
}

/// Views of one size along an axis; the last may be shorter.
template <detail::Array T>
std::vector<T> split(const T& x, Index size, Index axis = 0) {
  require(size >= 1, "split: the size of a part must be at least 1, not {}", size);
  const Index length = x.size(x.shape().resolve(axis, "split"));
  std::vector<Index> sizes(length / size, size);
  if (length % size > 0) sizes.push_back(length % size);
  return split(x, sizes, axis);
}

/// The rows of each segment.
template <detail::Array T>
std::vector<T> split(const T& x, const Segments& segments) {
  const std::vector<double> sizes = segments.sizes(DType::float64).to_vector();
  return split(x, std::vector<Index>(sizes.begin(), sizes.end()));
}

/// Lengthens an axis at both ends with `value`.
template <detail::Array T>
T pad(const T& x, Index axis, Index before, Index after, double value = 0) {
  axis = x.shape().resolve(axis, "pad");
  require(before >= 0 && after >= 0, "pad: cannot add {} and {} elements; `slice` removes some", before,
          after);
  std::vector<T> parts = {x};
  if (before > 0) parts.insert(parts.begin(), detail::constant_like(x, value, x.shape().with(axis, before)));
  if (after > 0) parts.push_back(detail::constant_like(x, value, x.shape().with(axis, after)));
  return concat(parts, axis);
}

}  // namespace milgrad
