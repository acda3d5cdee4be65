#include <milgrad/tensor/views.hpp>

namespace milgrad {

Tensor reshape(const Tensor& x, Shape shape) {
  const Shape asked = shape;
  const Index rest = std::find(shape.begin(), shape.end(), -1) - shape.begin();
  if (rest < shape.rank()) shape[rest] = std::max<Index>(1, x.count() / shape.without(rest).count());
  require(shape.count() == x.count(), "reshape: {} does not fit {}", x.shape(), asked);
  Tensor view = x.contiguous();
  view.shape_ = shape;
  view.strides_ = detail::row_major_strides(shape);
  return view;
}

Tensor transpose(const Tensor& x, Index a, Index b) {
  a = x.shape().resolve(a, "transpose");
  b = x.shape().resolve(b, "transpose");
  Tensor view = x;
  std::swap(view.shape_[a], view.shape_[b]);
  std::swap(view.strides_[a], view.strides_[b]);
  return view;
}

Tensor slice(const Tensor& x, Index axis, Index begin, Index end) {
  axis = x.shape().resolve(axis, "slice");
  const Index size = x.size(axis), first = begin < 0 ? begin + size : begin,
              stop = end < 0 ? end + size : end;
  require(0 <= first && first < stop && stop <= size, "slice: [{}, {}) is empty or outside axis {} of {}",
          begin, end, axis, x.shape());
  Tensor view = x;
  view.offset_ += first * x.strides()[axis];
  view.shape_[axis] = stop - first;
  return view;
}

const Tensor Tensor::operator[](Index i) const {
  require(rank() >= 1 && i >= -shape_[0] && i < shape_[0], "x[{}]: it is outside shape {}", i, shape_);
  Tensor view = slice(*this, 0, i, i == -1 ? shape_[0] : i + 1);
  view.shape_ = shape_.without(0);
  view.strides_ = strides_.without(0);
  return view;
}

Tensor broadcast_to(const Tensor& x, const Shape& shape) {
  if (x.shape() == shape) return x;
  require(shape.count() >= x.count() && detail::broadcast_shapes(x.shape(), shape, "broadcast_to") == shape,
          "broadcast_to: {} does not broadcast to {}", x.shape(), shape);
  Tensor view = x;
  view.shape_ = view.strides_ = shape;
  for (Index axis = 0; axis < shape.rank(); ++axis) {
    const Index own = axis - (shape.rank() - x.rank());
    view.strides_[axis] = own >= 0 && x.shape()[own] != 1 ? x.strides()[own] : 0;
  }
  return view;
}

Tensor concat(const std::vector<Tensor>& parts, Index axis) {
  require(!parts.empty(), "concat: there is nothing to join");
  const Shape& first = parts[0].shape();
  axis = first.resolve(axis, "concat");
  if (parts.size() == 1) return parts[0];
  Index length = 0;
  for (const Tensor& part : parts) {
    require(part.rank() == first.rank() && part.shape().without(axis) == first.without(axis),
            "concat: shapes differ outside axis {}: {} and {}", axis, first, part.shape());
    detail::require_one_dtype("concat", {parts[0].dtype(), part.dtype()});
    length += part.size(axis);
  }
  Tensor result = Tensor::empty(first.with(axis, length), parts[0].dtype());
  Index begin = 0;
  for (const Tensor& part : parts) {
    slice(result, axis, begin, begin + part.size(axis)).assign(part);
    begin += part.size(axis);
  }
  return result;
}

Tensor stack(const std::vector<Tensor>& parts, Index axis) {
  std::vector<Tensor> raised;
  raised.reserve(parts.size());
  for (const Tensor& part : parts) {
    detail::require_one_dtype("stack", {parts[0].dtype(), part.dtype()});
    const Index position = part.shape().inserting(0, 1).resolve(axis, "stack");
    raised.push_back(reshape(part, part.shape().inserting(position, 1)));
  }
  return concat(raised, axis);
}

}  // namespace milgrad
