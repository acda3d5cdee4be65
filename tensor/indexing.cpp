#include <milgrad/tensor/indexing.hpp>

#include <numeric>

#include <milgrad/tensor/elementwise.hpp>
#include <milgrad/tensor/reduce.hpp>

namespace milgrad {
namespace {

std::vector<Index> checked_indices(const Tensor& indices, const Shape& shape, Index axis,
                                   std::string_view op) {
  require(indices.dtype() == DType::float64 || shape[axis] <= Index{1} << 24,
          "{}: float32 cannot hold every index of axis {} of {}; use float64 indices", op, axis, shape);
  const std::vector<double> values = indices.to_vector();
  for (const double value : values) {
    require(value >= 0 && value < double(shape[axis]) && value == std::floor(value),
            "{}: {} is not an index of axis {} of {}", op, value, axis, shape);
  }
  return {values.begin(), values.end()};
}

}  // namespace

detail::Picks detail::Picks::slices(const Shape& shape, Index axis, const Tensor& indices,
                                    std::string_view op) {
  axis = shape.resolve(axis, op);
  require(indices.rank() <= 1, "{}: the indices must be a list, not {}", op, indices.shape());
  const std::vector<Index> positions = checked_indices(indices, shape, axis, op);
  Picks picks{shape, shape.with(axis, indices.count()), row_major_strides(shape)[axis]};
  for (Index block = 0, count = shape.count(); block < count; block += shape[axis] * picks.run) {
    for (const Index position : positions) picks.starts.push_back(block + position * picks.run);
  }
  return picks;
}

detail::Picks detail::Picks::elements(const Shape& shape, Index axis, const Tensor& indices,
                                      std::string_view op) {
  axis = shape.resolve(axis, op);
  bool fits = indices.rank() == shape.rank();
  for (Index other = 0; fits && other < shape.rank(); ++other)
    fits = other == axis || indices.size(other) <= shape[other];
  require(fits, "{}: indices {} do not fit into {} outside axis {}", op, indices.shape(), shape, axis);
  const std::vector<Index> positions = checked_indices(indices, shape, axis, op);
  const Shape strides = row_major_strides(shape);
  Picks picks{shape, indices.shape()};
  for (Index i = 0; i < std::ssize(positions); ++i) {
    const Shape place = unravel(i, indices.shape()).with(axis, positions[i]);
    picks.starts.push_back(std::inner_product(place.begin(), place.end(), strides.begin(), Index{0}));
  }
  return picks;
}

Tensor detail::Picks::take(const Tensor& x) const {
  const Tensor whole = x.contiguous();
  Tensor picked = Tensor::empty(picked_shape, x.dtype());
  with_dtype(x.dtype(), [&]<class T>(T) {
    const T* from = whole.data<T>();
    T* to = picked.mutable_data<T>();
    for (const Index start : starts) to = std::copy_n(from + start, run, to);
  });
  return picked;
}

Tensor detail::Picks::put(const Tensor& picked) const {
  require(picked.shape() == picked_shape, "scatter_add: the source is {}, but the indices are {}",
          picked.shape(), picked_shape);
  const Tensor source = picked.contiguous();
  Tensor whole = Tensor::zeros(whole_shape, picked.dtype());
  with_dtype(picked.dtype(), [&]<class T>(T) {
    const T* from = source.data<T>();
    T* to = whole.mutable_data<T>();
    for (const Index start : starts) {
      for (Index i = 0; i < run; ++i) to[start + i] += *from++;
    }
  });
  return whole;
}

Tensor index_select(const Tensor& x, Index axis, const Tensor& indices) {
  return detail::Picks::slices(x.shape(), axis, indices, "index_select").take(x);
}

Tensor gather(const Tensor& x, Index axis, const Tensor& indices) {
  return detail::Picks::elements(x.shape(), axis, indices, "gather").take(x);
}

Tensor scatter_add(const Tensor& x, Index axis, const Tensor& indices, const Tensor& source) {
  detail::require_one_dtype("scatter_add", {x.dtype(), source.dtype()});
  return x + detail::Picks::elements(x.shape(), axis, indices, "scatter_add").put(source);
}

Tensor detail::ranking(const Tensor& x, Index axis, Index count, bool largest, std::string_view op) {
  const Tensor lines = transpose(x, x.shape().resolve(axis, op), -1);
  const std::vector<double> values = lines.to_vector();
  const Index length = lines.size(-1);
  std::vector<double> ranked;
  std::vector<Index> order(length);
  for (Index start = 0; start < std::ssize(values); start += length) {
    const auto comes_before = [&](Index i, Index j) {
      if (beats(values[start + i], values[start + j])) return largest;
      if (beats(values[start + j], values[start + i])) return !largest;
      return i < j;
    };
    std::iota(order.begin(), order.end(), 0);
    std::partial_sort(order.begin(), order.begin() + count, order.end(), comes_before);
    ranked.insert(ranked.end(), order.begin(), order.begin() + count);
  }
  return transpose(Tensor::from(lines.shape().with(x.rank() - 1, count), ranked, DType::float64), axis, -1);
}

}  // namespace milgrad
