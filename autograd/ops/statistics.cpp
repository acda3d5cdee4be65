#include <milgrad/autograd/ops/statistics.hpp>

#include <numeric>
#include <span>

#include <milgrad/autograd/ops/axes.hpp>
#include <milgrad/autograd/ops/comparisons.hpp>
#include <milgrad/autograd/ops/derivatives.hpp>

namespace milgrad {
namespace {

using Line = std::span<double>;

/// A copy of a, after `change(line of a, line of b)` on each of their lines along an axis, in double.
Tensor change_lines(const Tensor& a, const Tensor& b, Index axis,
                    const std::function<void(Line, Line)>& change) {
  const Tensor lines = transpose(a, axis, -1);
  std::vector<double> first = lines.to_vector(), second = transpose(b, axis, -1).to_vector();
  const std::size_t length = lines.size(-1);
  for (std::size_t start = 0; start < first.size(); start += length)
    change({&first[start], length}, {&second[start], length});
  return transpose(Tensor::from(lines.shape(), first, a.dtype()), axis, -1);
}

/// log(exp(a) + exp(b))
double log_add_exp(double a, double b) {
  if (a == b) return a + std::log(2.0);  // also for two infinities, whose difference is NaN
  return std::max(a, b) + std::log1p(std::exp(-std::abs(a - b)));
}

/// exp(part) / exp(whole), where nothing is no share even of nothing
double share_of(double part, double whole) {
  return std::isinf(part) && part < 0 ? 0 : std::exp(part - whole);
}

/// logcumsumexp out of other ops. In each round, y_i takes in the y that covers the stretch before its own.
Variable logcumsumexp_by_doubling(const Variable& x, Index axis) {
  Variable y = clamp(x, -1e38, HUGE_VAL);  // the logsumexp of two -inf has no gradient
  for (Index step = 1; step < x.size(axis); step *= 2)
    y = logsumexp(stack({y, pad(slice(y, axis, 0, -step), axis, step, 0, -HUGE_VAL)}), 0);
  return y;
}

}  // namespace

Tensor cumsum(const Tensor& x, Index axis) {
  return change_lines(x, x, x.shape().resolve(axis, "cumsum"),
                      [](Line y, Line) { std::partial_sum(y.begin(), y.end(), y.begin()); });
}

/// dx_i = dy_i + dy_(i+1) + ...
Variable cumsum(const Variable& x, Index axis) {
  return detail::linear_op("cumsum", x, [axis](const Tensor& t, bool back) {
    const auto from_the_end = [](Line d, Line) { std::partial_sum(d.rbegin(), d.rend(), d.rbegin()); };
    return back ? change_lines(t, t, axis, from_the_end) : cumsum(t, axis);
  });
}

Tensor logcumsumexp(const Tensor& x, Index axis) {
  return change_lines(x, x, x.shape().resolve(axis, "logcumsumexp"),
                      [](Line y, Line) { std::partial_sum(y.begin(), y.end(), y.begin(), log_add_exp); });
}

/// dx_i = the sum over j >= i of dy_j exp(x_i - y_j)
///      = exp(x_i - y_i) r_i,  with r_i = dy_i + exp(y_i - y_(i+1)) r_(i+1), where no exponent is positive
Variable logcumsumexp(const Variable& x, Index axis) {
  const auto backward_line = [](Line d, Line input) {
    std::vector<double> y(input.size());
    std::partial_sum(input.begin(), input.end(), y.begin(), log_add_exp);
    for (Index i = std::ssize(y) - 2; i >= 0; --i) d[i] += share_of(y[i], y[i + 1]) * d[i + 1];
    for (Index i = 0; i < std::ssize(y); ++i) d[i] *= share_of(input[i], y[i]);
  };
  return record_op("logcumsumexp", logcumsumexp(x.value(), axis), {x},
                   [x = x.value(), axis, backward_line]<class T>(const T& dy, auto& grads) {
                     if constexpr (std::same_as<T, Tensor>) {
                       grads.add(0, change_lines(dy, x, axis, backward_line));
                     } else {
                       grads.add_through(logcumsumexp_by_doubling(grads.input(0, x), axis), dy);
                     }
                   });
}

}  // namespace milgrad
