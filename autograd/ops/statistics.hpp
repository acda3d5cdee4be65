// More reductions, and running ones, whose result keeps its input's shape.
#pragma once

#include <milgrad/autograd/ops/arithmetic.hpp>
#include <milgrad/autograd/ops/operands.hpp>
#include <milgrad/autograd/ops/reductions.hpp>

namespace milgrad {

/// On a tie, the whole gradient goes to the first minimum. For the smaller of x and a number, see `minimum`.
template <detail::Array T>
T min(const T& x, const Axes& axes = {}, bool keep = false) {
  return -max(-x, axes, keep);
}

/// sum((x - mean)^2) / (n - correction). By default it is the sample variance, and so NaN for n = 1.
template <detail::Array T>
T var(const T& x, const Axes& axes = {}, bool keep = false, Index correction = 1) {
  const Index n = x.shape().count() / axes.kept(x.shape()).count();
  const T centred = x - mean(x, axes, true);
  return sum(centred * centred, axes, keep) / double(std::max<Index>(0, n - correction));
}

/// y_i = x_0 + ... + x_i
Tensor cumsum(const Tensor& x, Index axis);
Variable cumsum(const Variable& x, Index axis);

/// y_i = log(exp(x_0) + ... + exp(x_i)), with no overflow
Tensor logcumsumexp(const Tensor& x, Index axis);
Variable logcumsumexp(const Variable& x, Index axis);

}  // namespace milgrad
