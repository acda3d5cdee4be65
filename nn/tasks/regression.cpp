#include <milgrad/nn/tasks/regression.hpp>

#include <numeric>

#include <milgrad/autograd/ops/arithmetic.hpp>
#include <milgrad/autograd/ops/reductions.hpp>

namespace milgrad {
namespace {

using Numbers = std::vector<double>;

/// The mean of term(i), where i counts `times[i]` times.
template <class Term>
double counted_mean(const Numbers& times, Term term) {
  double total = 0;
  for (std::size_t i = 0; i < times.size(); ++i) total += times[i] * term(i);
  return total / std::accumulate(times.begin(), times.end(), 0.0);
}

/// Taken around a value that counts, so that it is exactly 0 for constants.
double covariance(const Numbers& a, const Numbers& b, const Numbers& times) {
  const auto origin = std::max_element(times.begin(), times.end()) - times.begin();
  const double mean_a = counted_mean(times, [&](std::size_t i) { return a[i] - a[origin]; });
  const double mean_b = counted_mean(times, [&](std::size_t i) { return b[i] - b[origin]; });
  return counted_mean(
      times, [&](std::size_t i) { return (a[i] - a[origin] - mean_a) * (b[i] - b[origin] - mean_b); });
}

double correlation(const Numbers& a, const Numbers& b, const Numbers& times) {
  return covariance(a, b, times) / std::sqrt(covariance(a, a, times)) / std::sqrt(covariance(b, b, times));
}

/// Equal values share the middle of their ranks.
Numbers ranks(const detail::Ties& ties, const Numbers& times) {
  Numbers result(times.size());
  double below = 0;
  for (const std::vector<Index>& tie : ties) {
    double size = 0;
    for (const Index i : tie) size += times[i];
    for (const Index i : tie) result[i] = below + size / 2;
    below += size;
  }
  return result;
}

}  // namespace

Objective Regression::objective(const Bags& training, Index outputs, const LossOptions&) const {
  require(outputs == 1, "regression needs a model with one output, not {}", outputs);
  const Numbers values = targets_of(training, 0), once(values.size(), 1);
  const double centre = counted_mean(once, [&](std::size_t i) { return values[i]; });
  const double deviation = std::sqrt(covariance(values, values, once));
  require(deviation > 0, "all the training bags have the value {}, so there is nothing to learn",
          values.at(0));

  const auto loss = [=](const Variable& logits, std::span<const Bag> bags) {
    Numbers scaled = targets_of(bags, 0);
    for (double& value : scaled) value = (value - centre) / deviation;
    const Variable error = logits - Tensor::from(logits.shape(), scaled, logits.dtype());
    const Variable squared = mean(error * error);
    return Objective::Loss{squared, squared.item()};
  };
  return {loss, {.slope = deviation, .intercepts = {centre}}};
}

Scorer Regression::scorer(std::span<const Bag> bags, const std::vector<Prediction>& predictions) const {
  const Numbers truth = targets_of(bags, 0), predicted = detail::first_logits(predictions);
  return [=, truth_ties = detail::ties_of(truth),
          predicted_ties = detail::ties_of(predicted)](const Numbers& times) {
    const double squared =
        counted_mean(times, [&](std::size_t i) { return std::pow(predicted[i] - truth[i], 2); });
    const double variance = covariance(truth, truth, times);
    return Scores{
        {"r2", variance > 0 ? 1 - squared / variance : NAN},
        {"mae", counted_mean(times, [&](std::size_t i) { return std::abs(predicted[i] - truth[i]); })},
        {"pearson", correlation(truth, predicted, times)},
        {"spearman", correlation(ranks(truth_ties, times), ranks(predicted_ties, times), times)},
        {"rmse", std::sqrt(squared)}};
  };
}

std::vector<Task::Figure> Regression::figures() const {
  return {{"r2", "R2"}, {"mae", "MAE"}, {"pearson", "Pearson"}, {"spearman", "Spearman"}, {"rmse", "RMSE"}};
}

std::vector<Task::Cell> Regression::row(const Bag& bag, const Prediction& prediction) const {
  return {is_labelled(bag) ? bag.target[0] : NAN, prediction.logits.at(0)};
}

}  // namespace milgrad
