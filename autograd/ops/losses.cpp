#include <milgrad/autograd/ops/losses.hpp>

#include <milgrad/autograd/ops/derivatives.hpp>

namespace milgrad {
namespace {

/// Each row's share of the loss, [rows, 1].
Tensor row_shares(const char* op, const Tensor& logits, Index classes, const std::vector<int>& labels,
                  std::vector<double> weights) {
  const Index rows = std::ssize(labels);
  require(logits.size(0) == rows, "{}: {} labels for logits {}", op, rows, logits.shape());
  for (const int label : labels)
    require(label >= 0 && label < classes, "{}: label {} is not in [0, {})", op, label, classes);
  if (weights.empty()) weights.assign(rows, 1);
  require(std::ssize(weights) == rows, "{}: {} weights for {} labels", op, weights.size(), rows);
  for (double& weight : weights) weight /= double(rows);
  return Tensor::from({rows, 1}, weights, logits.dtype());
}

/// A copy of x with 0 in the rows that do not count. They may be masked with -inf, and 0 times that is NaN.
Tensor counted_rows(const Tensor& x, const Tensor& shares) {
  return zip(x, shares, [](auto v, auto share) { return share != 0 ? v : 0; });
}

}  // namespace

/// With sign = +1 for label 0 and -1 for label 1:  loss = softplus(sign x),  dx = sign sigmoid(sign x)
Variable binary_cross_entropy(const Variable& logits, const std::vector<int>& labels,
                              const std::vector<double>& weights) {
  const Tensor column = reshape(logits.value(), {-1, 1});
  const Tensor shares = row_shares("binary_cross_entropy", column, 2, labels, weights);
  const Tensor x = counted_rows(column, shares);
  const Tensor sign = 1 - 2 * Tensor::from(x.shape(), {labels.begin(), labels.end()}, x.dtype());
  const Tensor losses =
      map(sign * x, [](auto v) { return (v < 0 ? 0 : v) + std::log1p(std::exp(-std::abs(v))); });
  return record_op("binary_cross_entropy", sum(losses * shares), {logits},
                   [=, saved = reshape(x, logits.shape())](const auto& dy, auto& grads) {
                     const Tensor signs = grads.constant(sign);
                     const auto wrongness = signs * reshape(grads.input(0, saved), {-1, 1});
                     grads.add(
                         0, reshape(dy * grads.constant(shares) * signs * sigmoid(wrongness), saved.shape()));
                   });
}

/// loss = -log_softmax(x)[label],  dx = softmax(x) - one_hot(label)
Variable cross_entropy(const Variable& logits, const std::vector<int>& labels,
                       const std::vector<double>& weights) {
  const Tensor& x = logits.value();
  require(x.rank() == 2, "cross_entropy: needs logits [rows, classes], not {}", x.shape());
  const Tensor shares = row_shares("cross_entropy", x, x.size(1), labels, weights);
  std::vector<double> hot(x.count());
  for (Index row = 0; row < x.size(0); ++row) hot[row * x.size(1) + labels[row]] = 1;
  const Tensor one_hot = Tensor::from(x.shape(), hot, x.dtype()),
               log_p = log_softmax(weights.empty() ? x : counted_rows(x, shares), 1);
  const Tensor losses = zip(log_p, one_hot, [](auto v, auto is_label) { return is_label != 0 ? -v : 0; });
  return record_op("cross_entropy", sum(losses * shares), {logits}, [=](const auto& dy, auto& grads) {
    // log_p is x less a number in each row, and so can stand in for x in a softmax.
    const auto p = softmax(grads.input(0, log_p), 1);
    grads.add(0, dy * grads.constant(shares) * (p - grads.constant(one_hot)));
  });
}

Variable mse(const Variable& x, const Variable& target) {
  require(x.shape() == target.shape(), "mse: the shapes differ: {} and {}", x.shape(), target.shape());
  detail::require_one_dtype("mse", {x.dtype(), target.dtype()});
  return mean(pow(x - target, 2));
}

}  // namespace milgrad
