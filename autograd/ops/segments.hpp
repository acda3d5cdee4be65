// A batch of ragged bags is one packed tensor, [instances, ...], cut into segments. There is no padding.
#pragma once

#include <milgrad/autograd/ops/rearrange.hpp>
#include <milgrad/tensor/views.hpp>

namespace milgrad {

class Segments {
 public:
  /// Segment i is the next sizes[i] rows.
  explicit Segments(const std::vector<Index>& sizes);
  static Segments single(Index rows) { return Segments(std::vector<Index>{rows}); }

  Index count() const { return std::ssize(offsets_) - 1; }
  /// The rows of x in segment i, as a view.
  template <class T>
  T rows(const T& x, Index i) const {
    require(x.size(0) == offsets_.back(), "segments: they cover {} rows, but the tensor is {}",
            offsets_.back(), x.shape());
    return count() == 1 && i == 0 ? x : T(slice(x, 0, offsets_.at(i), offsets_.at(i + 1)));
  }
  /// [segments, 1]
  Tensor sizes(DType dtype = DType::float32) const;

 private:
  std::vector<Index> offsets_ = {0};
};

/// [instances, ...] -> [segments, ...]
Variable segment_sum(const Variable& x, const Segments& segments);
Variable segment_max(const Variable& x, const Segments& segments);
Variable segment_logsumexp(const Variable& x, const Segments& segments);

/// A softmax along the rows of each segment. The shape stays.
Variable segment_softmax(const Variable& x, const Segments& segments);

/// a' h for each segment.  a: [instances, B], h: [instances, D] -> [segments, B D]
Variable segment_weighted_sum(const Variable& a, const Variable& h, const Segments& segments);

namespace detail {

/// Joins f(0), f(1), ..., one for each segment, along the first axis.
template <class F>
auto join_segments(const Segments& segments, const F& f) {
  std::vector<std::decay_t<decltype(f(0))>> parts(segments.count());
  for (Index i = 0; i < segments.count(); ++i) parts[i] = f(i);
  return concat(parts);
}

}  // namespace detail
}  // namespace milgrad
