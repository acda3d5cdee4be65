#include <milgrad/nn/tasks/prediction.hpp>

#include <cmath>

#include <milgrad/tensor/reduce.hpp>

namespace milgrad {

std::vector<double> Prediction::log_probabilities() const {
  std::vector<double> values = logits.size() == 1 ? std::vector<double>{0, logits[0]} : logits;
  values = log_softmax(Tensor::from({std::ssize(values)}, values, DType::float64), 0).to_vector();
  if (!range) return values;
  if (logits.size() == 1) {
    const double held = std::clamp(std::exp(values[1]), range->least, range->greatest);
    return {std::log1p(-held), std::log(held)};
  }
  for (double& value : values) value = std::clamp(value, std::log(range->least), std::log(range->greatest));
  return log_softmax(Tensor::from({std::ssize(values)}, values, DType::float64), 0).to_vector();
}

std::vector<double> Prediction::probabilities() const {
  std::vector<double> values = log_probabilities();
  for (double& value : values) value = std::exp(value);
  return values;
}

int Prediction::predicted() const {
  if (logits.size() == 1) return logits[0] >= threshold ? 1 : 0;
  return int(std::ranges::max_element(ranked()) - ranked().begin());
}

}  // namespace milgrad
