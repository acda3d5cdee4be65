#include <milgrad/nn/layers.hpp>

#include <cmath>

#include <milgrad/tensor/random.hpp>

namespace milgrad {
namespace {

Tensor initial(const Shape& shape, Index fan_in) {
  const double bound = 1 / std::sqrt(double(fan_in));
  return uniform(shape, -bound, bound);
}

Tensor initial_filters(Index inputs, Index outputs, Size2d kernel, Index groups) {
  require(groups >= 1 && inputs % groups == 0 && outputs % groups == 0,
          "Conv2d: {} inputs and {} outputs do not make {} equal groups", inputs, outputs, groups);
  const Shape filter = {inputs / groups, kernel.height, kernel.width};
  return initial(filter.inserting(0, outputs), filter.count());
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
  if (conv == nullptr || exactly<ReLU>(second) == nullptr || pool == nullptr) return nullptr;
  const bool ordinary = conv->stride == 1 && conv->dilation == 1 && conv->groups == 1;
  return ordinary && pool->size == 2 && pool->stride == 2 && pool->padding == 0 ? conv : nullptr;
}

}  // namespace

Linear::Linear(Index inputs, Index outputs, bool with_bias)
    : weight(add_parameter("weight", initial({outputs, inputs}, inputs))),
      bias(add_parameter("bias", with_bias ? initial({outputs}, inputs) : Tensor())) {}

Conv2d::Conv2d(Index inputs, Index outputs, Size2d kernel, Size2d step, Size2d border, Size2d spacing,
               Index group_count, bool with_bias)
    : weight(add_parameter("weight", initial_filters(inputs, outputs, kernel, group_count))),
      bias(add_parameter("bias",
                         with_bias ? initial({outputs}, weight.shape().without(0).count()) : Tensor())),
      stride(step),
      padding(border),
      dilation(spacing),
      groups(group_count) {}

std::shared_ptr<Module> Conv2d::rebuild() const {
  const Size2d kernel(weight.size(2), weight.size(3));
  return std::make_shared<Conv2d>(weight.size(1) * groups, weight.size(0), kernel, stride, padding, dilation,
                                  groups, bias.value().defined());
}

std::shared_ptr<Module> Sequential::rebuild() const {
  const auto copy = std::make_shared<Sequential>();
  for (const Layer* layer : layers_)
    copy->layers_.push_back(&copy->add_module(std::to_string(copy->size()), clone(*layer)));
  return copy;
}

bool Sequential::treats_instances_apart() const {
  return is_exactly(this) && std::ranges::all_of(layers_, &Layer::treats_instances_apart);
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
