#include <milgrad/autograd/ops/activations.hpp>

#include <cmath>
#include <numbers>

#include <milgrad/tensor/elementwise.hpp>
#include <milgrad/tensor/kernels/fast.hpp>

namespace milgrad {
namespace {

/// One pass each way, where a kernel applies.
std::optional<Variable> in_one_pass(const char* name, fast::Activation function, const Variable& x) {
  const auto y = fast::activation(function, x.value());
  if (!y) return std::nullopt;
  return make_op(name, *y, {x}, [function, x = x.value()](const Tensor& dy, InputGrads& grads) {
    grads.add(0, fast::activation_gradient(function, x, dy));
  });
}

}  // namespace

/// dx = dy (Phi(x) + x Phi'(x)),  Phi'(x) = exp(-x^2 / 2) / sqrt(2 pi)
Variable gelu(const Variable& x) {
  if (auto y = in_one_pass("gelu", fast::Activation::gelu, x)) return *y;
  const Tensor phi =
      map(x.value(), []<class T>(T v) { return std::erfc(-v / std::numbers::sqrt2_v<T>) / 2; });
  return make_op("gelu", x.value() * phi, {x}, [x = x.value(), phi](const Tensor& dy, InputGrads& grads) {
    const Tensor density = exp(-0.5 * x * x) / std::sqrt(2 * std::numbers::pi);
    grads.add(0, dy * (phi + x * density));
  });
}

/// dx = dy (s + y (1 - s)),  s = sigmoid(x)
Variable silu(const Variable& x) {
  if (auto y = in_one_pass("silu", fast::Activation::silu, x)) return *y;
  const Tensor s = sigmoid(x.value()), y = x.value() * s;
  return make_op("silu", y, {x},
                 [s, y](const Tensor& dy, InputGrads& grads) { grads.add(0, dy * (s + y * (1 - s))); });
}

/// dx = dy where x > 0, and slope dy elsewhere
Variable leaky_relu(const Variable& x, double slope) {
  const auto leak = [slope]<class T>(T value, T input) { return input > 0 ? value : T(slope) * value; };
  return make_op(
      "leaky_relu", zip(x.value(), x.value(), leak), {x},
      [x = x.value(), leak](const Tensor& dy, InputGrads& grads) { grads.add(0, zip(dy, x, leak)); });
}

/// y = max(x, 0) + log(1 + exp(-|x|)),  dx = dy sigmoid(x)
Variable softplus(const Variable& x) {
  auto y = fast::activation(fast::Activation::softplus, x.value());
  if (!y) y = map(x.value(), [](auto v) { return (v < 0 ? 0 : v) + std::log1p(std::exp(-std::abs(v))); });
  return make_op("softplus", *y, {x},
                 [x = x.value()](const Tensor& dy, InputGrads& grads) { grads.add(0, dy * sigmoid(x)); });
}

}  // namespace milgrad
