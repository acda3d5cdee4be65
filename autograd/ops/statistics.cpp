#include <milgrad/autograd/ops/statistics.hpp>

#include <numeric>
#include <span>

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

}  // namespace

Tensor cumsum(const Tensor& x, Index axis) {
  return change_lines(x, x, x.shape().resolve(axis, "cumsum"),
                      [](Line y, Line) { std::partial_sum(y.begin(), y.end(), y.begin()); });
}

/// dx_i = dy_i + dy_(i+1) + ...
Variable cumsum(const Variable& x, Index axis) {
  return make_op("cumsum", cumsum(x.value(), axis), {x}, [axis](const Tensor& dy, InputGrads& grads) {
    const auto from_the_end = [](Line d, Line) { std::partial_sum(d.rbegin(), d.rend(), d.rbegin()); };
    grads.add(0, change_lines(dy, dy, axis, from_the_end));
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
  return make_op("logcumsumexp", logcumsumexp(x.value(), axis), {x},
                 [x = x.value(), axis, backward_line](const Tensor& dy, InputGrads& grads) {
                   grads.add(0, change_lines(dy, x, axis, backward_line));
                 });
}

}  // namespace milgrad
