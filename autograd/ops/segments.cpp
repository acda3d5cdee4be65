// Each op applies the ordinary one to a segment at a time. Attention's two are one node for the whole pack.
#include <milgrad/autograd/ops/segments.hpp>

#include <milgrad/autograd/ops/arithmetic.hpp>
#include <milgrad/autograd/ops/products.hpp>
#include <milgrad/autograd/ops/reductions.hpp>
#include <milgrad/tensor/matmul.hpp>

namespace milgrad {

using detail::join_segments;

Segments::Segments(const std::vector<Index>& sizes) {
  require(!sizes.empty(), "segments: there must be at least one");
  for (const Index size : sizes) {
    require(size >= 1, "segments: each needs at least one row, not {}", size);
    offsets_.push_back(offsets_.back() + size);
  }
}

Tensor Segments::sizes(DType dtype) const {
  std::vector<double> sizes(count());
  for (Index i = 0; i < count(); ++i) sizes[i] = double(offsets_[i + 1] - offsets_[i]);
  return Tensor::from({count(), 1}, sizes, dtype);
}

Variable segment_sum(const Variable& x, const Segments& segments) {
  return join_segments(segments, [&](Index i) { return sum(segments.rows(x, i), 0, true); });
}

Variable segment_max(const Variable& x, const Segments& segments) {
  return join_segments(segments, [&](Index i) { return max(segments.rows(x, i), 0, true); });
}

Variable segment_logsumexp(const Variable& x, const Segments& segments) {
  return join_segments(segments, [&](Index i) { return logsumexp(segments.rows(x, i), 0, true); });
}

/// dx = y (dy - sum(dy y))
Variable segment_softmax(const Variable& x, const Segments& segments) {
  const Tensor y = join_segments(segments, [&](Index i) { return softmax(segments.rows(x.value(), i), 0); });
  return record_op("segment_softmax", y, {x}, [y, segments](const auto& dy, auto& grads) {
    const auto all = grads.output(y);
    grads.add(0, join_segments(segments, [&](Index i) {
                const auto y_i = segments.rows(all, i), dy_i = segments.rows(dy, i);
                return y_i * (dy_i - sum(dy_i * y_i, 0, true));
              }));
  });
}

/// With a segment's dz as [B, D]:  da = h dz',  dh = a dz
Variable segment_weighted_sum(const Variable& a, const Variable& h, const Segments& segments) {
  detail::require_one_dtype("segment_weighted_sum", {a.dtype(), h.dtype()});
  const Tensor z = join_segments(segments, [&](Index i) {
    return reshape(matmul(transpose(segments.rows(a.value(), i)), segments.rows(h.value(), i)), {1, -1});
  });
  return record_op(
      "segment_weighted_sum", z, {a, h},
      [a = a.value(), h = h.value(), segments](const auto& dy, auto& grads) {
        const auto weights = grads.input(0, a), embeddings = grads.input(1, h);
        const auto dz = [&](Index i) { return reshape(slice(dy, 0, i, i + 1), {a.size(1), h.size(1)}); };
        const auto da = [&](Index i) { return matmul(segments.rows(embeddings, i), transpose(dz(i))); };
        const auto dh = [&](Index i) { return matmul(segments.rows(weights, i), dz(i)); };
        if (grads.wants(0)) grads.add(0, join_segments(segments, da));
        if (grads.wants(1)) grads.add(1, join_segments(segments, dh));
      });
}

}  // namespace milgrad
