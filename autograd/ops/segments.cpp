// Each op applies the ordinary tensor function, and its derivative, to one segment at a time.
#include <milgrad/autograd/ops/segments.hpp>

#include <milgrad/tensor/elementwise.hpp>
#include <milgrad/tensor/matmul.hpp>
#include <milgrad/tensor/reduce.hpp>

namespace milgrad {
namespace {

using detail::join_segments;

/// y = reduce(rows) for each segment,  dx = dy slope(rows)
template <class Reduce, class Slope>
Variable segment_reduction(const char* name, const Variable& x, const Segments& segments, Reduce reduce,
                           Slope slope) {
  const Tensor y = join_segments(segments, [&](Index i) { return reduce(segments.rows(x.value(), i)); });
  return make_op(name, y, {x}, [x = x.value(), segments, slope](const Tensor& dy, InputGrads& grads) {
    grads.add(0, join_segments(segments,
                               [&](Index i) { return slice(dy, 0, i, i + 1) * slope(segments.rows(x, i)); }));
  });
}

}  // namespace

Segments::Segments(const std::vector<Index>& sizes) {
  require(!sizes.empty(), "segments: there must be at least one");
  for (const Index size : sizes) {
    require(size >= 1, "segments: each needs at least one row, not {}", size);
    offsets_.push_back(offsets_.back() + size);
  }
}

Tensor Segments::rows(const Tensor& x, Index i) const {
  require(x.size(0) == offsets_.back(), "segments: they cover {} rows, but the tensor is {}", offsets_.back(),
          x.shape());
  return slice(x, 0, offsets_.at(i), offsets_.at(i + 1));
}

Tensor Segments::sizes(DType dtype) const {
  std::vector<double> sizes(count());
  for (Index i = 0; i < count(); ++i) sizes[i] = double(offsets_[i + 1] - offsets_[i]);
  return Tensor::from({count(), 1}, sizes, dtype);
}

Tensor detail::join_segments(const Segments& segments, const std::function<Tensor(Index)>& f) {
  std::vector<Tensor> parts(segments.count());
  for (Index i = 0; i < segments.count(); ++i) parts[i] = f(i);
  return concat(parts);
}

Variable segment_sum(const Variable& x, const Segments& segments) {
  return segment_reduction(
      "segment_sum", x, segments, [](const Tensor& rows) { return sum(rows, 0, true); },
      [](const Tensor& rows) { return broadcast_to(scalar_like(rows, 1), rows.shape()); });
}

Variable segment_max(const Variable& x, const Segments& segments) {
  return segment_reduction(
      "segment_max", x, segments, [](const Tensor& rows) { return max(rows, 0, true); },
      [](const Tensor& rows) { return max_mask(rows, 0); });
}

Variable segment_logsumexp(const Variable& x, const Segments& segments) {
  return segment_reduction(
      "segment_logsumexp", x, segments, [](const Tensor& rows) { return logsumexp(rows, 0, true); },
      [](const Tensor& rows) { return softmax(rows, 0); });
}

/// dx = y (dy - sum(dy y))
Variable segment_softmax(const Variable& x, const Segments& segments) {
  const Tensor y = join_segments(segments, [&](Index i) { return softmax(segments.rows(x.value(), i), 0); });
  return make_op("segment_softmax", y, {x}, [y, segments](const Tensor& dy, InputGrads& grads) {
    grads.add(0, join_segments(segments, [&](Index i) {
                const Tensor y_i = segments.rows(y, i), dy_i = segments.rows(dy, i);
                return y_i * (dy_i - sum(dy_i * y_i, 0, true));
              }));
  });
}

/// With a segment's dz as [B, D]:  da = h dz',  dh = a dz
Variable segment_weighted_sum(const Variable& a, const Variable& h, const Segments& segments) {
  const Tensor z = join_segments(segments, [&](Index i) {
    return reshape(matmul(transpose(segments.rows(a.value(), i)), segments.rows(h.value(), i)), {1, -1});
  });
  return make_op("segment_weighted_sum", z, {a, h},
                 [a = a.value(), h = h.value(), segments](const Tensor& dy, InputGrads& grads) {
                   const auto dz = [&](Index i) {
                     return reshape(slice(dy, 0, i, i + 1), {a.size(1), h.size(1)});
                   };
                   const auto da = [&](Index i) { return matmul(segments.rows(h, i), transpose(dz(i))); };
                   const auto dh = [&](Index i) { return matmul(segments.rows(a, i), dz(i)); };
                   if (grads.wants(0)) grads.add(0, join_segments(segments, da));
                   if (grads.wants(1)) grads.add(1, join_segments(segments, dh));
                 });
}

}  // namespace milgrad
