// + - * / with broadcasting. A Tensor on either side counts as a constant.
#pragma once

#include <milgrad/autograd/variable.hpp>
#include <milgrad/tensor/elementwise.hpp>

namespace milgrad {

Variable operator+(const Variable& a, const Variable& b);
Variable operator-(const Variable& a, const Variable& b);
Variable operator*(const Variable& a, const Variable& b);
Variable operator/(const Variable& a, const Variable& b);

inline Variable operator+(const Variable& a, double b) { return a + scalar_like(a.value(), b); }
inline Variable operator-(const Variable& a, double b) { return a - scalar_like(a.value(), b); }
inline Variable operator*(const Variable& a, double b) { return a * scalar_like(a.value(), b); }
inline Variable operator/(const Variable& a, double b) { return a / scalar_like(a.value(), b); }
inline Variable operator+(double a, const Variable& b) { return b + a; }
inline Variable operator-(double a, const Variable& b) { return scalar_like(b.value(), a) - b; }
inline Variable operator*(double a, const Variable& b) { return b * a; }
inline Variable operator/(double a, const Variable& b) { return scalar_like(b.value(), a) / b; }
inline Variable operator-(const Variable& x) { return x * -1.0; }

}  // namespace milgrad
