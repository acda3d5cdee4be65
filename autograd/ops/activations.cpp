#include <milgrad/autograd/ops/activations.hpp>

#include <numbers>

#include <milgrad/autograd/ops/derivatives.hpp>
#include <milgrad/tensor/kernels/fast.hpp>

namespace milgrad {
namespace {

/// Phi'(x) = exp(-x^2 / 2) / sqrt(2 pi)
template <class T>
T normal_density(const T& x) {
  return exp(-0.5 * x * x) / std::sqrt(2 * std::numbers::pi);
}

/// Phi(x)
Tensor normal_cdf(const Tensor& x) {
  return map(x, []<class T>(T v) { return std::erfc(-v / std::numbers::sqrt2_v<T>) / 2; });
}

Variable normal_cdf(const Variable& x) {
  return record_op("normal_cdf", normal_cdf(x.value()), {x}, [x = x.value()](const auto& dy, auto& grads) {
    grads.add(0, dy * normal_density(grads.input(0, x)));
  });
}

/// y = plain(x),  dx = dy slope(x). Where a kernel applies, each is one pass.
template <class Plain, class Slope>
Variable activation_op(const char* name, fast::Activation kernel, const Variable& x, Plain plain,
                       Slope slope) {
  const auto y = fast::activation(kernel, x.value());
  const auto backward = [=, x = x.value()]<class T>(const T& dy, auto& grads) {
    if constexpr (std::same_as<T, Tensor>) {
      if (auto dx = fast::activation(kernel, x, dy)) return grads.add(0, std::move(*dx));
    }
    grads.add(0, dy * slope(grads.input(0, x)));
  };
  return record_op(name, y ? *y : plain(x.value()), {x}, backward);
}

}  // namespace

/// dx = dy (Phi(x) + x Phi'(x))
Variable gelu(const Variable& x) {
  return activation_op(
      "gelu", fast::Activation::gelu, x, [](const Tensor& v) { return v * normal_cdf(v); },
      [](const auto& v) { return normal_cdf(v) + v * normal_density(v); });
}

/// dx = dy (s + x s (1 - s)),  s = sigmoid(x)
Variable silu(const Variable& x) {
  const auto slope = [](const auto& v) {
    const auto s = sigmoid(v);
    return s + v * s * (1 - s);
  };
  return activation_op(
      "silu", fast::Activation::silu, x, [](const Tensor& v) { return v * sigmoid(v); }, slope);
}

/// dx = dy where x > 0, and slope dy elsewhere
Variable leaky_relu(const Variable& x, double slope) {
  const auto leak = [slope]<class T>(T value, T input) { return input > 0 ? value : T(slope) * value; };
  return detail::linear_op("leaky_relu", x,
                           [x = x.value(), leak](const Tensor& t, bool) { return zip(t, x, leak); });
}

/// y = max(x, 0) + log(1 + exp(-|x|)),  dx = dy sigmoid(x)
Variable softplus(const Variable& x) {
  auto y = fast::activation(fast::Activation::softplus, x.value());
  if (!y) y = map(x.value(), [](auto v) { return (v < 0 ? 0 : v) + std::log1p(std::exp(-std::abs(v))); });
  return record_op("softplus", *y, {x}, [x = x.value()](const auto& dy, auto& grads) {
    grads.add(0, dy * sigmoid(grads.input(0, x)));
  });
}

}  // namespace milgrad
