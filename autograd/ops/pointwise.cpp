// A derivative that uses x or y says so, with `grads.input` or `grads.output`: its own derivative depends on
// it. One that only asks where y is positive says `grads.constant`.
#include <milgrad/autograd/ops/pointwise.hpp>

#include <numbers>

#include <milgrad/autograd/ops/derivatives.hpp>
#include <milgrad/autograd/ops/operands.hpp>
#include <milgrad/tensor/random.hpp>

namespace milgrad {

using detail::in_one_pass, detail::scale_by;

/// dx = dy y
Variable exp(const Variable& x) {
  const Tensor y = exp(x.value());
  return record_op("exp", y, {x}, [y](const auto& dy, auto& grads) { grads.add(0, dy * grads.output(y)); });
}

/// dx = dy / x
Variable log(const Variable& x) {
  return record_op("log", log(x.value()), {x},
                   [x = x.value()](const auto& dy, auto& grads) { grads.add(0, dy / grads.input(0, x)); });
}

/// dx = dy / (1 + x)
Variable log1p(const Variable& x) {
  return record_op("log1p", log1p(x.value()), {x}, [x = x.value()](const auto& dy, auto& grads) {
    grads.add(0, dy / (1 + grads.input(0, x)));
  });
}

/// dx = dy exp(-x^2) 2 / sqrt(pi)
Variable erf(const Variable& x) {
  return record_op("erf", erf(x.value()), {x}, [x = x.value()](const auto& dy, auto& grads) {
    grads.add(0, dy * exp(-pow(grads.input(0, x), 2)) * (2 * std::numbers::inv_sqrtpi));
  });
}

/// dx = 0
Variable floor(const Variable& x) {
  return record_op("floor", floor(x.value()), {x},
                   [](const auto& dy, auto& grads) { grads.add(0, zeros_like(dy)); });
}

/// dx = 0
Variable sign(const Variable& x) {
  return record_op("sign", sign(x.value()), {x},
                   [](const auto& dy, auto& grads) { grads.add(0, zeros_like(dy)); });
}

/// dx = dy / 2y
Variable sqrt(const Variable& x) {
  const Tensor y = sqrt(x.value());
  return record_op("sqrt", y, {x},
                   [y](const auto& dy, auto& grads) { grads.add(0, dy / (2 * grads.output(y))); });
}

/// dx = dy p x^(p - 1), which is 0 for p = 0, also at x = 0
Variable pow(const Variable& x, double exponent) {
  return record_op("pow", pow(x.value(), exponent), {x},
                   [x = x.value(), p = exponent](const auto& dy, auto& grads) {
                     grads.add(0, dy * p * pow(grads.input(0, x), p == 0 ? 0 : p - 1));
                   });
}

/// dx = dy cos(x)
Variable sin(const Variable& x) {
  return record_op("sin", sin(x.value()), {x}, [x = x.value()](const auto& dy, auto& grads) {
    grads.add(0, dy * cos(grads.input(0, x)));
  });
}

/// dx = -dy sin(x)
Variable cos(const Variable& x) {
  return record_op("cos", cos(x.value()), {x}, [x = x.value()](const auto& dy, auto& grads) {
    grads.add(0, -dy * sin(grads.input(0, x)));
  });
}

/// dx = dy where y > 0
Variable relu(const Variable& x) {
  const Tensor y = relu(x.value());
  return record_op("relu", y, {x}, [y](const auto& dy, auto& grads) {
    grads.add(0, scale_by(dy, grads.constant(y), [](auto d, auto v) { return v <= 0 ? 0 : d; }));
  });
}

/// dx = dy (1 - y^2)
Variable tanh(const Variable& x) {
  const Tensor y = tanh(x.value());
  return record_op("tanh", y, {x}, [y](const auto& dy, auto& grads) {
    grads.add(0, in_one_pass(dy, grads.output(y), [](auto&& d, auto&& v) { return d * (1 - v * v); }));
  });
}

/// dx = dy y (1 - y)
Variable sigmoid(const Variable& x) {
  const Tensor y = sigmoid(x.value());
  return record_op("sigmoid", y, {x}, [y](const auto& dy, auto& grads) {
    grads.add(0, in_one_pass(dy, grads.output(y), [](auto&& d, auto&& v) { return d * v * (1 - v); }));
  });
}

/// y = x mask,  dx = dy mask. The mask is not kept: its key gives it again.
Variable dropout(const Variable& x, double rate) {
  require(rate >= 0 && rate < 1, "dropout: the rate must be in [0, 1), not {}", rate);
  if (rate == 0) return x;
  const std::uint64_t key = generator().bits();
  return detail::linear_op("dropout", x, [=](const Tensor& t, bool) { return detail::drop(t, rate, key); });
}

}  // namespace milgrad
