// More reductions, and running ones, whose result keeps its input's shape.
#pragma once

#include <milgrad/autograd/ops/arithmetic.hpp>
#include <milgrad/autograd/ops/comparisons.hpp>
#include <milgrad/autograd/ops/pointwise.hpp>
#include <milgrad/autograd/ops/reductions.hpp>

namespace milgrad {

/// On a tie, the whole gradient goes to the first minimum. For the smaller of x and a number, see `minimum`.
template <detail::Array T>
T min(const T& x, const Axes& axes = {}, bool keep = false) {
  return -max(-x, axes, keep);
}

struct VarOptions {
  detail::ByName by_name = {};
  Index correction = 1;
  bool keep = false;
};

/// sum((x - mean)^2) / (n - correction). By default it is the sample variance, and so NaN for n = 1.
template <detail::Array T>
T var(const T& x, const Axes& axes, bool keep, Index correction) {
  const Index n = x.shape().count() / axes.kept(x.shape()).count();
  const T centred = x - mean(x, axes, true);
  return sum(centred * centred, axes, keep) / double(std::max<Index>(0, n - correction));
}
template <detail::Array T>
T var(const T& x, const Axes& axes = {}, const VarOptions& options = {}) {
  return var(x, axes, options.keep, options.correction);
}
/// In PyTorch, the first of these flags is `unbiased`.
template <detail::Array T, std::same_as<bool>... Flags>
T var(const T&, const Axes&, bool, Flags...) = delete;  // write var(x, axes, {.correction = 0, .keep = true})

/// (the sum of |x|^p)^(1 / p), for a p from 1 to infinity. Where it is 0, so is its gradient.
template <detail::Array T>
T norm(const T& x, double p = 2, const Axes& axes = {}, bool keep = false) {
  require(p >= 1, "norm: p must be at least 1, not {}; the axes come after it", p);
  if (std::isinf(p)) return max(abs(x), axes, keep);
  const T total = sum(pow(p == 2 ? x : abs(x), p), axes, keep);
  const Tensor is_zero = total == 0;
  return where(is_zero, 0, pow(total + is_zero, 1 / p));
}

/// x over its norm along an axis, or over `eps` if that is larger.
template <detail::Array T>
T normalize(const T& x, double p = 2, Index axis = 1, double eps = 1e-12) {
  return x / clamp(norm(x, p, axis, true), eps);
}

/// y_i = x_0 + ... + x_i
Tensor cumsum(const Tensor& x, Index axis);
Variable cumsum(const Variable& x, Index axis);

/// y_i = log(exp(x_0) + ... + exp(x_i)), with no overflow
Tensor logcumsumexp(const Tensor& x, Index axis);
Variable logcumsumexp(const Variable& x, Index axis);

}  // namespace milgrad
