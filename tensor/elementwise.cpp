#include <milgrad/tensor/elementwise.hpp>

#include <cmath>

#include <milgrad/tensor/kernels/fast.hpp>

namespace milgrad {

Tensor operator+(const Tensor& a, const Tensor& b) {
  if (auto y = fast::add(a, b)) return *y;
  return zip(a, b, std::plus(), "add");
}
Tensor operator-(const Tensor& a, const Tensor& b) { return zip(a, b, std::minus(), "subtract"); }
Tensor operator*(const Tensor& a, const Tensor& b) { return zip(a, b, std::multiplies(), "multiply"); }
Tensor operator/(const Tensor& a, const Tensor& b) { return zip(a, b, std::divides(), "divide"); }

// A b that shares its storage might overlap a, so it is copied first.
Tensor& operator+=(Tensor& a, const Tensor& b) {
  detail::zip_into(a, a, a.is_sole_owner() || b.is_sole_owner() ? b : b.clone(), std::plus(), "add");
  return a;
}

Tensor& operator-=(Tensor& a, const Tensor& b) { return a += -b; }

Tensor exp(const Tensor& x) {
  if (auto y = fast::activation(fast::Activation::exp, x)) return *y;
  return map(x, [](auto v) { return std::exp(v); });
}

Tensor log(const Tensor& x) {
  return map(x, [](auto v) { return std::log(v); });
}

Tensor log1p(const Tensor& x) {
  return map(x, [](auto v) { return std::log1p(v); });
}

Tensor erf(const Tensor& x) {
  return map(x, [](auto v) { return std::erf(v); });
}

Tensor floor(const Tensor& x) {
  return map(x, [](auto v) { return std::floor(v); });
}

Tensor sign(const Tensor& x) {
  return map(x, [](auto v) { return int(v > 0) - int(v < 0); });
}

Tensor sqrt(const Tensor& x) {
  return map(x, [](auto v) { return std::sqrt(v); });
}

Tensor pow(const Tensor& x, double exponent) {
  if (exponent == 1) return x.clone();  // a square and its derivative are common, and std::pow is slow
  if (exponent == 2) return x * x;
  return map(x, [exponent](auto v) { return std::pow(v, exponent); });
}

Tensor sin(const Tensor& x) {
  return map(x, [](auto v) { return std::sin(v); });
}

Tensor cos(const Tensor& x) {
  return map(x, [](auto v) { return std::cos(v); });
}

Tensor relu(const Tensor& x) {
  if (auto y = fast::activation(fast::Activation::relu, x)) return *y;
  return map(x, [](auto v) { return v < 0 ? 0 : v; });
}

Tensor tanh(const Tensor& x) {
  if (auto y = fast::activation(fast::Activation::tanh, x)) return *y;
  return map(x, [](auto v) { return std::tanh(v); });
}

Tensor sigmoid(const Tensor& x) {
  if (auto y = fast::activation(fast::Activation::sigmoid, x)) return *y;
  return map(x, [](auto v) { return 1 / (1 + std::exp(-v)); });
}

Tensor detail::standardize(const Tensor& x, const Tensor& mean, const Tensor& deviation) {
  if (auto y = fast::standardize(x, mean, deviation)) return *y;
  return (x - mean) / deviation;
}

bool all_finite(const Tensor& x) {
  const Tensor flat = x.contiguous();
  return with_dtype(x.dtype(), [&]<class T>(T) {
    const T* values = flat.data<T>();
    int bad = 0;  // with no early exit, the compiler uses vectors
    for (Index i = 0, count = x.count(); i < count; ++i) bad |= int(!std::isfinite(values[i]));
    return bad == 0;
  });
}

}  // namespace milgrad
