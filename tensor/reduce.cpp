#include <milgrad/tensor/reduce.hpp>

#include <limits>
#include <numeric>

#include <milgrad/tensor/elementwise.hpp>

namespace milgrad {
namespace {

/// Folds one axis to size 1, in double. x is seen as [outer, length, inner].
template <class Combine>
Tensor fold_axis(const Tensor& x, Index axis, double start, Combine combine) {
  const Tensor input = x.contiguous();
  const Index length = x.size(axis), inner = detail::row_major_strides(x.shape())[axis];
  const Index outer = x.count() / (length * inner);
  std::vector<double> totals(outer * inner, start);
  with_dtype(x.dtype(), [&]<class T>(T) {
    const T* value = input.data<T>();
    for (Index o = 0; o < outer; ++o) {
      double* total = &totals[o * inner];
      for (Index l = 0; l < length; ++l) {
        for (Index i = 0; i < inner; ++i) total[i] = combine(total[i], *value++);
      }
    }
  });
  return Tensor::from(x.shape().with(axis, 1), totals, x.dtype());
}

template <class Combine>
Tensor fold(const Tensor& x, const Shape& kept, double start, Combine combine) {
  if (x.shape() == kept) return x.clone();
  Tensor result = x;
  for (Index axis = x.rank() - 1; axis >= 0; --axis) {
    if (x.size(axis) != kept[axis]) result = fold_axis(result, axis, start, combine);
  }
  return result;
}

/// The maximum, which is subtracted so that exp cannot overflow; 0 where it is infinite itself.
Tensor safe_shift(const Tensor& x, const Axes& axes) {
  return map(max(x, axes, true), [](auto top) { return std::isinf(top) ? 0 : top; });
}

}  // namespace

bool Axes::contains(Index axis, const Shape& shape) const {
  bool found = axes_.rank() == 0;
  for (Index own : axes_) found = shape.resolve(own, "reduction") == axis || found;
  return found;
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
  Tensor y = fold(x, axes.kept(x.shape()), 0, std::plus());
  return keep ? y : reshape(y, axes.dropped(x.shape()));
}

Tensor mean(const Tensor& x, const Axes& axes, bool keep) {
  const Tensor total = sum(x, axes, keep);
  return total / (double(x.count()) / double(total.count()));
}

Tensor max(const Tensor& x, const Axes& axes, bool keep) {
  Tensor y = fold(x, axes.kept(x.shape()), -std::numeric_limits<double>::infinity(),
                  [](double best, double value) { return detail::beats(value, best) ? value : best; });
  return keep ? y : reshape(y, axes.dropped(x.shape()));
}

Tensor logsumexp(const Tensor& x, const Axes& axes, bool keep) {
  const Tensor shift = safe_shift(x, axes);
  Tensor y = log(sum(exp(x - shift), axes, true)) + shift;
  return keep ? y : reshape(y, axes.dropped(x.shape()));
}

Tensor softmax(const Tensor& x, Index axis) {
  const Tensor e = exp(x - max(x, axis, true));
  return e / sum(e, axis, true);
}

Tensor log_softmax(const Tensor& x, Index axis) {
  const Tensor shifted = x - max(x, axis, true);
  return shifted - log(sum(exp(shifted), axis, true));
}

Tensor max_mask(const Tensor& x, const Axes& axes) {
  const Tensor top = max(x, axes, true);
  Tensor mask = zip(x, top, [](auto value, auto best) { return value == best || std::isnan(value); });
  std::vector<double> numbers(top.count());
  std::iota(numbers.begin(), numbers.end(), 0);
  const Tensor groups =
      broadcast_to(Tensor::from(top.shape(), numbers, DType::float64), x.shape()).contiguous();
  std::vector<bool> taken(top.count());
  with_dtype(x.dtype(), [&]<class T>(T) {
    T* is_max = mask.mutable_data<T>();
    const double* group = groups.data<double>();  // which maximum each element competes for
    for (Index i = 0, count = x.count(); i < count; ++i) {
      if (is_max[i] == 0) continue;
      is_max[i] = taken[Index(group[i])] ? 0 : 1;
      taken[Index(group[i])] = true;
    }
  });
  return mask;
}

Tensor sum_to(const Tensor& x, const Shape& shape) {
  if (x.shape() == shape) return x;
  require(detail::broadcast_shapes(x.shape(), shape, "sum_to") == x.shape(),
          "sum_to: {} is no broadcast of {}", x.shape(), shape);
  Shape kept = shape;
  while (kept.rank() < x.rank()) kept = kept.inserting(0, 1);
  return reshape(fold(x, kept, 0, std::plus()), shape);
}

}  // namespace milgrad
