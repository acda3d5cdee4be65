// An input that was broadcast was used many times, so `sum_to` adds up its gradient over those uses.
#include <milgrad/autograd/ops/arithmetic.hpp>

#include <milgrad/tensor/reduce.hpp>

namespace milgrad {

/// da = dy,  db = dy
Variable operator+(const Variable& a, const Variable& b) {
  return make_op("add", a.value() + b.value(), {a, b},
                 [a = a.shape(), b = b.shape()](const Tensor& dy, InputGrads& grads) {
                   if (grads.wants(0)) grads.add(0, sum_to(dy, a));
                   if (grads.wants(1)) grads.add(1, sum_to(dy, b));
                 });
}

/// da = dy,  db = -dy
Variable operator-(const Variable& a, const Variable& b) {
  return make_op("subtract", a.value() - b.value(), {a, b},
                 [a = a.shape(), b = b.shape()](const Tensor& dy, InputGrads& grads) {
                   if (grads.wants(0)) grads.add(0, sum_to(dy, a));
                   if (grads.wants(1)) grads.add(1, -sum_to(dy, b));
                 });
}

/// da = dy b,  db = dy a
Variable operator*(const Variable& a, const Variable& b) {
  return make_op("multiply", a.value() * b.value(), {a, b},
                 [a = a.value(), b = b.value()](const Tensor& dy, InputGrads& grads) {
                   if (grads.wants(0)) grads.add(0, sum_to(dy * b, a.shape()));
                   if (grads.wants(1)) grads.add(1, sum_to(dy * a, b.shape()));
                 });
}

/// da = dy / b,  db = -dy a / b^2
Variable operator/(const Variable& a, const Variable& b) {
  return make_op("divide", a.value() / b.value(), {a, b},
                 [a = a.value(), b = b.value()](const Tensor& dy, InputGrads& grads) {
                   if (grads.wants(0)) grads.add(0, sum_to(dy / b, a.shape()));
                   if (grads.wants(1)) grads.add(1, -sum_to(dy / b * (a / b), b.shape()));
                 });
}

}  // namespace milgrad
