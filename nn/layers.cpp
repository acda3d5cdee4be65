#include <milgrad/nn/layers.hpp>

#include <cmath>
#include <typeinfo>

#include <milgrad/tensor/random.hpp>

namespace milgrad {
namespace {

Tensor initial(const Shape& shape, Index fan_in) {
  const double bound = 1 / std::sqrt(double(fan_in));
  return uniform(shape, -bound, bound);
}

/// Null for any other type, a subclass too: it may compute something else.
template <class Wanted>
const Wanted* exactly(const Layer* layer) {
  return typeid(*layer) == typeid(Wanted) ? static_cast<const Wanted*>(layer) : nullptr;
}

/// The convolution, if these three layers are a `conv_relu_pool`. ReLU and max pooling commute.
const Conv2d* fusable(const Layer* first, const Layer* second, const Layer* third) {
  if (exactly<ReLU>(third) != nullptr) std::swap(second, third);
  const auto* conv = exactly<Conv2d>(first);
  const auto* pool = exactly<MaxPool2d>(third);
  const bool found = conv != nullptr && exactly<ReLU>(second) != nullptr && pool != nullptr;
  return found && conv->stride == 1 && pool->size == 2 && pool->stride == 2 ? conv : nullptr;
}

}  // namespace

Linear::Linear(Index inputs, Index outputs)
    : weight(add_parameter("weight", initial({outputs, inputs}, inputs))),
      bias(add_parameter("bias", initial({outputs}, inputs))) {}

Conv2d::Conv2d(Index inputs, Index outputs, Size2d kernel, Size2d step, Size2d border)
    : weight(add_parameter("weight", initial({outputs, inputs, kernel.height, kernel.width},
                                             inputs * kernel.height * kernel.width))),
      bias(add_parameter("bias", initial({outputs}, inputs * kernel.height * kernel.width))),
      stride(step),
      padding(border) {}

std::shared_ptr<Module> Conv2d::rebuild() const {
  return std::make_shared<Conv2d>(weight.size(1), weight.size(0), Size2d(weight.size(2), weight.size(3)),
                                  stride, padding);
}

std::shared_ptr<Module> Sequential::rebuild() const {
  const auto copy = std::make_shared<Sequential>();
  for (const Layer* layer : layers_)
    copy->layers_.push_back(&copy->add_module(std::to_string(copy->size()), clone(*layer)));
  return copy;
}

Variable Sequential::forward(const Variable& x) const {
  Variable y = x;
  for (std::size_t i = 0; i < layers_.size();) {
    const Conv2d* conv =
        i + 2 < layers_.size() ? fusable(layers_[i], layers_[i + 1], layers_[i + 2]) : nullptr;
    y = conv != nullptr ? conv_relu_pool(y, conv->weight, conv->bias, conv->padding) : layers_[i]->forward(y);
    i += conv != nullptr ? 3 : 1;
  }
  return y;
}

}  // namespace milgrad
