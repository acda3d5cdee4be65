#include <milgrad/tensor/reduce.hpp>

#include <numeric>

#include <milgrad/tensor/elementwise.hpp>
#include <milgrad/tensor/kernels/fast.hpp>

namespace milgrad {
namespace {

/// Brings one axis to size 1, by combining its elements in double. x is seen as [outer, length, inner].
template <class Combine>
Tensor fold_axis(const Tensor& x, Index axis, Combine combine) {
  const Index length = x.size(axis), inner = detail::row_major_strides(x.shape())[axis];
  const Index outer = x.count() / (length * inner);
  const std::vector<double> values = x.to_vector();
  std::vector<double> totals(outer * inner);
  for (Index o = 0; o < outer; ++o) {
    for (Index l = 0; l < length; ++l) {
      for (Index i = 0; i < inner; ++i) {
        const double value = values[(o * length + l) * inner + i];
        totals[o * inner + i] = l == 0 ? value : combine(totals[o * inner + i], value);
      }
    }
  }
  return Tensor::from(x.shape().with(axis, 1), totals, x.dtype());
}

double larger(double best, double value) { return detail::beats(value, best) ? value : best; }

/// Folds each axis that has size 1 in `kept`.
Tensor fold(fast::Reduction reduction, const Tensor& x, const Shape& kept) {
  if (x.shape() == kept) return x.clone();
  if (auto y = fast::reduce(reduction, x, kept)) return *y;
  Tensor y = x;
  for (Index axis = x.rank() - 1; axis >= 0; --axis) {
    if (x.size(axis) == kept[axis]) continue;
    y = reduction == fast::Reduction::sum ? fold_axis(y, axis, std::plus()) : fold_axis(y, axis, larger);
  }
  return y;
}

/// The maximum, which is subtracted so that exp cannot overflow; 0 where it is infinite itself.
Tensor safe_shift(const Tensor& x, const Axes& axes) {
  return map(max(x, axes, true), [](auto top) { return std::isinf(top) ? 0 : top; });
}

}  // namespace

bool Axes::contains(Index axis, const Shape& shape) const {
  if (axes_.rank() == 0) return true;
  const auto is_axis = [&](Index own) { return shape.resolve(own, "reduction") == axis; };
  return std::count_if(axes_.begin(), axes_.end(), is_axis) > 0;
}

Shape Axes::kept(const Shape& shape) const {
  Shape result;
  for (Index axis = 0; axis < shape.rank(); ++axis) result.push_back(contains(axis, shape) ? 1 : shape[axis]);
  return result;
}

Shape Axes::dropped(const Shape& shape) const {
  Shape result;
  for (Index axis = 0; axis < shape.rank(); ++axis) {
    if (!contains(axis, shape)) result.push_back(shape[axis]);
  }
  return result;
}

Tensor sum(const Tensor& x, const Axes& axes, bool keep) {
  Tensor y = fold(fast::Reduction::sum, x, axes.kept(x.shape()));
  return keep ? y : reshape(y, axes.dropped(x.shape()));
}

Tensor mean(const Tensor& x, const Axes& axes, bool keep) {
  const Tensor total = sum(x, axes, keep);
  return total / (double(x.count()) / double(total.count()));
}

Tensor max(const Tensor& x, const Axes& axes, bool keep) {
  Tensor y = fold(fast::Reduction::max, x, axes.kept(x.shape()));
  return keep ? y : reshape(y, axes.dropped(x.shape()));
}

Tensor logsumexp(const Tensor& x, const Axes& axes, bool keep) {
  const Tensor shift = safe_shift(x, axes);
  Tensor y = log(sum(exp(x - shift), axes, true)) + shift;
  return keep ? y : reshape(y, axes.dropped(x.shape()));
}

Tensor softmax(const Tensor& x, Index axis) {
  if (auto y = fast::softmax(x, axis)) return *y;
  const Tensor e = exp(x - max(x, axis, true));
  return e / sum(e, axis, true);
}

Tensor log_softmax(const Tensor& x, Index axis) {
  const Tensor shifted = x - max(x, axis, true);
  return shifted - log(sum(exp(shifted), axis, true));
}

Tensor max_mask(const Tensor& x, const Axes& axes) {
  const Tensor top = max(x, axes, true);
  if (auto mask = fast::max_mask(x, top)) return *mask;
  const Tensor is_max = zip(x, top, [](auto value, auto best) { return value == best || std::isnan(value); });
  // Number the elements down to 1. Of the maxima that tie, the first then has the highest number.
  std::vector<double> countdown(x.count());
  std::iota(countdown.rbegin(), countdown.rend(), 1.0);
  const Tensor numbers = is_max.to(DType::float64) * Tensor::from(x.shape(), countdown, DType::float64);
  return zip(numbers, max(numbers, axes, true), std::equal_to()).to(x.dtype());
}

Tensor sum_to(const Tensor& x, const Shape& shape) {
  if (x.shape() == shape) return x;
  require(detail::broadcast_shapes(x.shape(), shape, "sum_to") == x.shape(),
          "sum_to: {} is no broadcast of {}", x.shape(), shape);
  Shape kept = shape;
  while (kept.rank() < x.rank()) kept = kept.inserting(0, 1);
  return reshape(fold(fast::Reduction::sum, x, kept), shape);
}

}  // namespace milgrad
