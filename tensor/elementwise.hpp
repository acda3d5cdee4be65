// Arithmetic with NumPy's broadcasting, and functions of one element. All but `sign` keep a NaN.
#pragma once

#include <milgrad/tensor/loops.hpp>

namespace milgrad {

Tensor operator+(const Tensor& a, const Tensor& b);
Tensor operator-(const Tensor& a, const Tensor& b);
Tensor operator*(const Tensor& a, const Tensor& b);
Tensor operator/(const Tensor& a, const Tensor& b);

/// A tensor of no axes with the dtype of `like`.
inline Tensor scalar_like(const Tensor& like, double value) { return Tensor::full({}, value, like.dtype()); }

inline Tensor operator+(const Tensor& a, double b) { return a + scalar_like(a, b); }
inline Tensor operator-(const Tensor& a, double b) { return a - scalar_like(a, b); }
inline Tensor operator*(const Tensor& a, double b) { return a * scalar_like(a, b); }
inline Tensor operator/(const Tensor& a, double b) { return a / scalar_like(a, b); }
inline Tensor operator+(double a, const Tensor& b) { return b + a; }
inline Tensor operator-(double a, const Tensor& b) { return scalar_like(b, a) - b; }
inline Tensor operator*(double a, const Tensor& b) { return b * a; }
inline Tensor operator/(double a, const Tensor& b) { return scalar_like(b, a) / b; }
inline Tensor operator-(const Tensor& x) { return x * -1.0; }

/// In place: every handle to a's storage sees the change.
Tensor& operator+=(Tensor& a, const Tensor& b);
Tensor& operator-=(Tensor& a, const Tensor& b);

Tensor exp(const Tensor& x);
Tensor log(const Tensor& x);
/// log(1 + x), which keeps the digits of a small x
Tensor log1p(const Tensor& x);
Tensor erf(const Tensor& x);
Tensor floor(const Tensor& x);
/// -1, 0 or 1
Tensor sign(const Tensor& x);
Tensor sqrt(const Tensor& x);
Tensor pow(const Tensor& x, double exponent);
Tensor sin(const Tensor& x);
Tensor cos(const Tensor& x);
Tensor relu(const Tensor& x);
Tensor tanh(const Tensor& x);
Tensor sigmoid(const Tensor& x);

/// Whether there is no NaN and no infinity.
bool all_finite(const Tensor& x);

namespace detail {

/// (x - mean) / deviation, where both broadcast to x.
Tensor standardize(const Tensor& x, const Tensor& mean, const Tensor& deviation);

}  // namespace detail
}  // namespace milgrad
