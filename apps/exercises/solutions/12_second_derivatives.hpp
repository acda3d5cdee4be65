// Exercise 12: gradients of gradients. docs/course/12-second-derivatives.md explains it.
#pragma once

#include <milgrad/apps/exercises/given.hpp>

/// tan of each element, as one op that can be differentiated any number of times.
inline Variable tan_op(const Variable& x) {
  const Tensor y = map(x.value(), [](auto number) { return std::tan(number); });
  return record_op("tan", y, {x}, [y](const auto& dy, auto& grads) {
    const auto tied = grads.output(y);
    grads.add(0, dy * (1 + tied * tied));
  });
}

/// The same for atan, the inverse of tan.
inline Variable atan_op(const Variable& x) {
  const Tensor y = map(x.value(), [](auto number) { return std::atan(number); });
  return record_op("atan", y, {x}, [saved = x.value()](const auto& dy, auto& grads) {
    const auto tied = grads.input(0, saved);
    grads.add(0, dy / (1 + tied * tied));
  });
}

/// J v, where J is the Jacobian of y with respect to the parameter x, and v has the shape of x.
/// The result has the shape of y, and can be differentiated in turn.
inline Variable push_forward(const Variable& y, const Variable& x, const Tensor& v) {
  const Variable u = parameter(Tensor::zeros(y.shape(), y.dtype()));
  const Variable pulled = grad(sum(u * y), x);
  return grad(sum(pulled * v), u);
}
