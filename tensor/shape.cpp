#include <milgrad/tensor/shape.hpp>

namespace milgrad {

Index Shape::count() const {
  constexpr Index limit = Index{1} << 48;  // more than any machine can address
  Index product = 1;
  for (Index size : *this) {
    require(size >= 1, "shape {}: every size must be at least 1", *this);
    require(!__builtin_mul_overflow(product, size, &product) && product <= limit, "shape {} is too large",
            *this);
  }
  return product;
}

Index Shape::resolve(Index axis, std::string_view op) const {
  require(axis >= -rank_ && axis < rank_, "{}: shape {} has no axis {}", op, *this, axis);
  return axis < 0 ? axis + rank_ : axis;
}

Shape Shape::with(Index axis, Index size) const {
  Shape result = *this;
  result[axis] = size;
  return result;
}

Shape Shape::without(Index axis) const {
  Shape result;
  for (Index i = 0; i < rank_; ++i) {
    if (i != axis) result.push_back(sizes_[i]);
  }
  return result;
}

Shape Shape::inserting(Index axis, Index size) const {
  Shape result;
  for (Index i = 0; i <= rank_; ++i) {
    if (i == axis) result.push_back(size);
    if (i < rank_) result.push_back(sizes_[i]);
  }
  return result;
}

std::string to_string(const Shape& shape) { return fmt::format("[{}]", fmt::join(shape, ", ")); }

Shape detail::row_major_strides(const Shape& shape) {
  Shape strides = shape;
  Index stride = 1;
  for (Index axis = shape.rank() - 1; axis >= 0; --axis) {
    strides[axis] = stride;
    stride *= shape[axis];
  }
  return strides;
}

Shape detail::broadcast_shapes(const Shape& a, const Shape& b, std::string_view op) {
  Shape result = a.rank() >= b.rank() ? a : b;
  for (Index back = 1; back <= std::min(a.rank(), b.rank()); ++back) {
    const Index m = a[a.rank() - back], n = b[b.rank() - back];
    require(m == n || m == 1 || n == 1, "{}: shapes do not broadcast: {} and {}", op, a, b);
    result[result.rank() - back] = std::max(m, n);
  }
  return result;
}

Shape unravel(Index flat, const Shape& shape) {
  Shape position = shape;
  for (Index axis = shape.rank() - 1; axis >= 0; --axis) {
    position[axis] = flat % shape[axis];
    flat /= shape[axis];
  }
  return position;
}

}  // namespace milgrad
