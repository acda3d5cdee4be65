#include <milgrad/nn/initializers.hpp>

#include <cmath>

#include <milgrad/tensor/elementwise.hpp>
#include <milgrad/tensor/random.hpp>

namespace milgrad {
namespace {

/// The number of weights that meet at one output (axis 0) or at one input (axis 1).
double fan(const Variable& weight, Index axis) {
  require(weight.rank() >= 2, "an initialiser needs a weight of [outputs, inputs, ...], not {}",
          weight.shape());
  return double(weight.shape().without(axis).count());
}

double xavier_deviation(const Variable& weight, double gain) {
  return gain * std::sqrt(2 / (fan(weight, 0) + fan(weight, 1)));
}

double kaiming_deviation(const Variable& weight, double slope) {
  return std::sqrt(2 / ((1 + slope * slope) * fan(weight, 0)));
}

Tensor overwrite(const Variable& weight, const Tensor& numbers) {
  Tensor value = weight.value();
  value.assign(numbers.to(value.dtype()));
  return value;
}

Tensor fill_uniform(const Variable& weight, double deviation) {
  const double bound = std::sqrt(3.0) * deviation;
  return overwrite(weight, uniform(weight.shape(), -bound, bound));
}

}  // namespace

Tensor xavier_uniform(const Variable& weight, double gain) {
  return fill_uniform(weight, xavier_deviation(weight, gain));
}

Tensor xavier_normal(const Variable& weight, double gain) {
  return overwrite(weight, randn(weight.shape()) * xavier_deviation(weight, gain));
}

Tensor kaiming_uniform(const Variable& weight, double slope) {
  return fill_uniform(weight, kaiming_deviation(weight, slope));
}

Tensor kaiming_normal(const Variable& weight, double slope) {
  return overwrite(weight, randn(weight.shape()) * kaiming_deviation(weight, slope));
}

Tensor truncated_normal(const Variable& weight, double deviation) {
  std::vector<double> numbers;
  for (const Index count = weight.shape().count(); std::ssize(numbers) < count;) {
    const double number = generator().normal();
    if (std::abs(number) <= 2) numbers.push_back(number * deviation);
  }
  return overwrite(weight, Tensor::from(weight.shape(), numbers));
}

}  // namespace milgrad
