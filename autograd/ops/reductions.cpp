// Backward first gives dy the reduced axes again, at size 1, so that it broadcasts against x.
#include <milgrad/autograd/ops/reductions.hpp>

#include <milgrad/autograd/ops/arithmetic.hpp>
#include <milgrad/autograd/ops/comparisons.hpp>
#include <milgrad/autograd/ops/pointwise.hpp>
#include <milgrad/autograd/ops/rearrange.hpp>
#include <milgrad/tensor/kernels/fast.hpp>

namespace milgrad {
namespace {

/// A softmax over several axes. Elements of -inf get 0, even if all are, and those of +inf share everything.
template <class T>
T shares_of_exp(const T& x, const Axes& axes) {
  const Tensor top = max(detail::value_of(x), axes, true);
  T shifted = x - top;
  if (!all_finite(top)) shifted = where((x == top) * (abs(top) == HUGE_VAL), minimum(top, 0), shifted);
  const T e = exp(shifted);
  return e / (sum(e, axes, true) + (top == -HUGE_VAL));
}

}  // namespace

/// dx = dy
Variable sum(const Variable& x, const Axes& axes, bool keep) {
  return record_op("sum", sum(x.value(), axes, keep), {x},
                   [shape = x.shape(), axes](const auto& dy, auto& grads) {
                     grads.add(0, broadcast_to(reshape(dy, axes.kept(shape)), shape));
                   });
}

/// dx = dy
Variable sum_to(const Variable& x, const Shape& shape) {
  if (x.shape() == shape) return x;
  return record_op(
      "sum_to", sum_to(x.value(), shape), {x},
      [before = x.shape()](const auto& dy, auto& grads) { grads.add(0, broadcast_to(dy, before)); });
}

Variable mean(const Variable& x, const Axes& axes, bool keep) {
  const Variable total = sum(x, axes, keep);
  return total / (double(x.shape().count()) / double(total.shape().count()));
}

/// dx = dy at the maximum
Variable max(const Variable& x, const Axes& axes, bool keep) {
  return record_op("max", max(x.value(), axes, keep), {x},
                   [x = x.value(), axes](const auto& dy, auto& grads) {
                     grads.add(0, reshape(dy, axes.kept(x.shape())) * max_mask(grads.constant(x), axes));
                   });
}

/// dx = dy softmax(x). The softmax is taken anew: exp(x - y) would lose digits where x is large.
Variable logsumexp(const Variable& x, const Axes& axes, bool keep) {
  return record_op("logsumexp", logsumexp(x.value(), axes, keep), {x},
                   [x = x.value(), axes](const auto& dy, auto& grads) {
                     grads.add(0, reshape(dy, axes.kept(x.shape())) * shares_of_exp(grads.input(0, x), axes));
                   });
}

/// dx = y (dy - sum(dy y))
Variable softmax(const Variable& x, Index axis) {
  const Tensor y = softmax(x.value(), axis);
  return record_op("softmax", y, {x}, [y, axis]<class T>(const T& dy, auto& grads) {
    if constexpr (std::same_as<T, Tensor>) {
      if (auto dx = fast::softmax_gradient(y, dy, axis)) return grads.add(0, *dx);
    }
    const T& p = grads.output(y);
    grads.add(0, p * (dy - sum(dy * p, axis, true)));
  });
}

/// dx = dy - exp(y) sum(dy)
Variable log_softmax(const Variable& x, Index axis) {
  const Tensor y = log_softmax(x.value(), axis);
  return record_op("log_softmax", y, {x}, [y, axis](const auto& dy, auto& grads) {
    grads.add(0, dy - exp(grads.output(y)) * sum(dy, axis, true));
  });
}

}  // namespace milgrad
