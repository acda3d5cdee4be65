// Backward first gives dy the reduced axes again, at size 1, so that it broadcasts against x.
#include <milgrad/autograd/ops/reductions.hpp>

#include <milgrad/tensor/elementwise.hpp>
#include <milgrad/tensor/kernels/fast.hpp>

namespace milgrad {

/// dx = dy
Variable sum(const Variable& x, const Axes& axes, bool keep) {
  return make_op("sum", sum(x.value(), axes, keep), {x},
                 [shape = x.shape(), axes](const Tensor& dy, InputGrads& grads) {
                   grads.add(0, broadcast_to(reshape(dy, axes.kept(shape)), shape));
                 });
}

/// dx = dy / n
Variable mean(const Variable& x, const Axes& axes, bool keep) {
  return make_op("mean", mean(x.value(), axes, keep), {x},
                 [shape = x.shape(), axes](const Tensor& dy, InputGrads& grads) {
                   const double n = double(shape.count()) / double(dy.count());
                   grads.add(0, broadcast_to(reshape(dy, axes.kept(shape)) / n, shape));
                 });
}

/// dx = dy at the maximum
Variable max(const Variable& x, const Axes& axes, bool keep) {
  return make_op("max", max(x.value(), axes, keep), {x},
                 [x = x.value(), axes](const Tensor& dy, InputGrads& grads) {
                   grads.add(0, reshape(dy, axes.kept(x.shape())) * max_mask(x, axes));
                 });
}

/// dx = dy softmax(x). The softmax is taken anew: exp(x - y) would lose digits where x is large.
Variable logsumexp(const Variable& x, const Axes& axes, bool keep) {
  return make_op("logsumexp", logsumexp(x.value(), axes, keep), {x},
                 [x = x.value(), axes](const Tensor& dy, InputGrads& grads) {
                   const Tensor e = exp(x - max(x, axes, true));
                   grads.add(0, reshape(dy, axes.kept(x.shape())) * e / sum(e, axes, true));
                 });
}

/// dx = y (dy - sum(dy y))
Variable softmax(const Variable& x, Index axis) {
  const Tensor y = softmax(x.value(), axis);
  return make_op("softmax", y, {x}, [y, axis](const Tensor& dy, InputGrads& grads) {
    if (auto dx = fast::softmax_gradient(y, dy, axis)) return grads.add(0, *dx);
    grads.add(0, y * (dy - sum(dy * y, axis, true)));
  });
}

/// dx = dy - exp(y) sum(dy)
Variable log_softmax(const Variable& x, Index axis) {
  const Tensor y = log_softmax(x.value(), axis);
  return make_op("log_softmax", y, {x}, [y, axis](const Tensor& dy, InputGrads& grads) {
    grads.add(0, dy - exp(y) * sum(dy, axis, true));
  });
}

}  // namespace milgrad
