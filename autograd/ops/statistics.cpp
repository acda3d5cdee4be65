#include <milgrad/autograd/ops/statistics.hpp>

#include <numeric>
#include <span>

#include <milgrad/autograd/ops/axes.hpp>
#include <milgrad/autograd/ops/comparisons.hpp>
#include <milgrad/autograd/ops/derivatives.hpp>

namespace milgrad {
namespace {

using Line = std::span<double>;

/// A copy of x, after `change` on each of its lines along an axis, in double.
Tensor change_lines(const Tensor& x, Index axis, const std::function<void(Line)>& change) {
  const Tensor lines = transpose(x, axis, -1);
  std::vector<double> values = lines.to_vector();
  const std::size_t length = lines.size(-1);
  for (std::size_t start = 0; start < values.size(); start += length) change({&values[start], length});
  return transpose(Tensor::from(lines.shape(), values, x.dtype()), axis, -1);
}

/// log(exp(a) + exp(b))
double log_add_exp(double a, double b) {
  if (a == b) return a + std::log(2.0);  // also for two infinities, whose difference is NaN
  return std::max(a, b) + std::log1p(std::exp(-std::abs(a - b)));
}

}  // namespace

Tensor cumsum(const Tensor& x, Index axis) {
  return change_lines(x, x.shape().resolve(axis, "cumsum"),
                      [](Line y) { std::partial_sum(y.begin(), y.end(), y.begin()); });
}

/// dx_i = dy_i + dy_(i+1) + ...
Variable cumsum(const Variable& x, Index axis) {
  return detail::linear_op("cumsum", x, [axis](const Tensor& t, bool back) {
    const auto from_the_end = [](Line d) { std::partial_sum(d.rbegin(), d.rend(), d.rbegin()); };
    return back ? change_lines(t, axis, from_the_end) : cumsum(t, axis);
  });
}

Tensor logcumsumexp(const Tensor& x, Index axis) {
  return change_lines(x, x.shape().resolve(axis, "logcumsumexp"),
                      [](Line y) { std::partial_sum(y.begin(), y.end(), y.begin(), log_add_exp); });
}

/// Out of other ops. In each round, y_i takes in the y that covers the stretch before its own.
Variable logcumsumexp(const Variable& x, Index axis) {
  const Tensor exact = logcumsumexp(x.value(), axis);
  Variable y = clamp(x, -1e38, HUGE_VAL);  // so that -inf passes on no gradient
  for (Index step = 1; step < x.size(axis); step *= 2)
    y = logsumexp(stack({y, pad(slice(y, axis, 0, -step), axis, step, 0, -HUGE_VAL)}), 0);
  return where(exact < -1e38, exact, y);
}

}  // namespace milgrad
