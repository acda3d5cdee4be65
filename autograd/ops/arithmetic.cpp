// An input that was broadcast was used many times, so `sum_to` adds up its gradient over those uses.
#include <milgrad/autograd/ops/arithmetic.hpp>

#include <milgrad/autograd/ops/reductions.hpp>

namespace milgrad {

/// da = dy,  db = dy
Variable operator+(const Variable& a, const Variable& b) {
  return record_op("add", a.value() + b.value(), {a, b},
                   [a = a.shape(), b = b.shape()](const auto& dy, auto& grads) {
                     if (grads.wants(0)) grads.add(0, sum_to(dy, a));
                     if (grads.wants(1)) grads.add(1, sum_to(dy, b));
                   });
}

/// da = dy,  db = -dy
Variable operator-(const Variable& a, const Variable& b) {
  return record_op("subtract", a.value() - b.value(), {a, b},
                   [a = a.shape(), b = b.shape()](const auto& dy, auto& grads) {
                     if (grads.wants(0)) grads.add(0, sum_to(dy, a));
                     if (grads.wants(1)) grads.add(1, -sum_to(dy, b));
                   });
}

/// da = dy b,  db = dy a
Variable operator*(const Variable& a, const Variable& b) {
  return record_op("multiply", a.value() * b.value(), {a, b},
                   [a = a.value(), b = b.value()](const auto& dy, auto& grads) {
                     if (grads.wants(0)) grads.add(0, sum_to(dy * grads.input(1, b), a.shape()));
                     if (grads.wants(1)) grads.add(1, sum_to(dy * grads.input(0, a), b.shape()));
                   });
}

/// da = dy / b,  db = -dy a / b^2
Variable operator/(const Variable& a, const Variable& b) {
  return record_op("divide", a.value() / b.value(), {a, b},
                   [a = a.value(), b = b.value()](const auto& dy, auto& grads) {
                     const auto &top = grads.input(0, a), &bottom = grads.input(1, b);
                     if (grads.wants(0)) grads.add(0, sum_to(dy / bottom, a.shape()));
                     if (grads.wants(1)) grads.add(1, -sum_to(dy / bottom * (top / bottom), b.shape()));
                   });
}

}  // namespace milgrad
