// A derivative of several steps is written with `zip`, which makes one pass over memory for all of them.
#include <milgrad/autograd/ops/pointwise.hpp>

#include <milgrad/tensor/elementwise.hpp>
#include <milgrad/tensor/random.hpp>

namespace milgrad {

/// dx = dy y
Variable exp(const Variable& x) {
  const Tensor y = exp(x.value());
  return make_op("exp", y, {x}, [y](const Tensor& dy, InputGrads& grads) { grads.add(0, dy * y); });
}

/// dx = dy / x
Variable log(const Variable& x) {
  return make_op("log", log(x.value()), {x},
                 [x = x.value()](const Tensor& dy, InputGrads& grads) { grads.add(0, dy / x); });
}

/// dx = dy / 2y
Variable sqrt(const Variable& x) {
  const Tensor y = sqrt(x.value());
  return make_op("sqrt", y, {x}, [y](const Tensor& dy, InputGrads& grads) { grads.add(0, dy / (2 * y)); });
}

/// dx = dy p x^(p - 1), which is 0 for p = 0, also at x = 0
Variable pow(const Variable& x, double exponent) {
  return make_op("pow", pow(x.value(), exponent), {x},
                 [x = x.value(), p = exponent](const Tensor& dy, InputGrads& grads) {
                   grads.add(0, dy * p * pow(x, p == 0 ? 0 : p - 1));
                 });
}

/// dx = dy where y > 0
Variable relu(const Variable& x) {
  const Tensor y = relu(x.value());
  return make_op("relu", y, {x}, [y](const Tensor& dy, InputGrads& grads) {
    grads.add(0, zip(dy, y, [](auto d, auto v) { return v <= 0 ? 0 : d; }));
  });
}

/// dx = dy (1 - y^2)
Variable tanh(const Variable& x) {
  const Tensor y = tanh(x.value());
  return make_op("tanh", y, {x}, [y](const Tensor& dy, InputGrads& grads) {
    grads.add(0, zip(dy, y, [](auto d, auto v) { return d * (1 - v * v); }));
  });
}

/// dx = dy y (1 - y)
Variable sigmoid(const Variable& x) {
  const Tensor y = sigmoid(x.value());
  return make_op("sigmoid", y, {x}, [y](const Tensor& dy, InputGrads& grads) {
    grads.add(0, zip(dy, y, [](auto d, auto v) { return d * v * (1 - v); }));
  });
}

/// y = x mask,  dx = dy mask. The mask is not kept: its key gives it again.
Variable dropout(const Variable& x, double rate) {
  require(rate >= 0 && rate < 1, "dropout: the rate must be in [0, 1), not {}", rate);
  if (rate == 0) return x;
  const std::uint64_t key = generator().bits();
  return make_op("dropout", detail::drop(x.value(), rate, key), {x},
                 [=](const Tensor& dy, InputGrads& grads) { grads.add(0, detail::drop(dy, rate, key)); });
}

}  // namespace milgrad
