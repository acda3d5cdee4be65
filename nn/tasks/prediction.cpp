#include <milgrad/nn/tasks/prediction.hpp>

#include <milgrad/tensor/reduce.hpp>

namespace milgrad {

std::vector<double> Prediction::log_probabilities() const {
  std::vector<double> values = logits.size() == 1 ? std::vector<double>{0, logits[0]} : logits;
  return log_softmax(Tensor::from({std::ssize(values)}, values, DType::float64), 0).to_vector();
}

std::vector<double> Prediction::probabilities() const {
  std::vector<double> values = log_probabilities();
  for (double& value : values) value = std::exp(value);
  return values;
}

int Prediction::predicted() const {
  if (logits.size() == 1) return logits[0] >= threshold ? 1 : 0;
  return int(std::max_element(logits.begin(), logits.end()) - logits.begin());
}

}  // namespace milgrad
