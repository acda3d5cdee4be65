#pragma once

#include <milgrad/autograd/ops/activations.hpp>
#include <milgrad/autograd/ops/images.hpp>
#include <milgrad/autograd/ops/pointwise.hpp>
#include <milgrad/autograd/ops/products.hpp>
#include <milgrad/autograd/ops/rearrange.hpp>
#include <milgrad/nn/module_tools.hpp>

namespace milgrad {

/// A module with one input and one output.
struct Layer : Module {
  virtual Variable forward(const Variable& x) const = 0;
  Variable operator()(const Variable& x) const { return forward(x); }
};

struct LinearOptions {
  detail::ByName by_name = {};
  bool bias = true;
};

/// Weights and biases start as in PyTorch: uniform in +-1 / sqrt(the inputs of one unit). Without a bias,
/// that member is undefined.
struct Linear : Layer {
  Linear(Index inputs, Index outputs, bool with_bias = true);
  Linear(Index inputs, Index outputs, const LinearOptions& options) : Linear(inputs, outputs, options.bias) {}
  Variable forward(const Variable& x) const override { return linear(x, weight, bias); }
  bool treats_instances_apart() const override { return is_exactly(this); }
  std::shared_ptr<Module> rebuild() const override {
    return std::make_shared<Linear>(weight.size(1), weight.size(0), bias.value().defined());
  }
  Variable &weight, &bias;
};

struct Conv2dOptions {
  detail::ByName by_name = {};
  Size2d stride = 1, padding = 0, dilation = 1;
  Index groups = 1;
  bool bias = true;
};

/// `Conv2d(3, 8, 3, {.stride = 2})`, or the same options by position.
struct Conv2d : Layer {
  Conv2d(Index inputs, Index outputs, Size2d kernel, const Conv2dOptions& o)
      : Conv2d(inputs, outputs, kernel, o.stride, o.padding, o.dilation, o.groups, o.bias) {}
  Conv2d(Index inputs, Index outputs, Size2d kernel, Size2d step = 1, Size2d border = 0, Size2d spacing = 1,
         Index group_count = 1, bool with_bias = true);
  Variable forward(const Variable& x) const override {
    return conv2d(x, weight, bias, stride, padding, dilation, groups);
  }
  bool treats_instances_apart() const override { return is_exactly(this); }
  std::shared_ptr<Module> rebuild() const override;
  Variable &weight, &bias;
  Size2d stride, padding, dilation;
  Index groups;
};

struct Pool2dOptions {
  detail::ByName by_name = {};
  /// A stride of 0 stands for the window's size.
  Size2d stride = 0, padding = 0;
};

struct MaxPool2d : Layer {
  explicit MaxPool2d(Size2d window, const Pool2dOptions& o = {})
      : MaxPool2d(window, o.stride == 0 ? window : o.stride, o.padding) {}
  MaxPool2d(Size2d window, Size2d step, Size2d border = 0) : size(window), stride(step), padding(border) {}
  Variable forward(const Variable& x) const override { return max_pool2d(x, size, stride, padding); }
  bool treats_instances_apart() const override { return is_exactly(this); }
  Size2d size, stride, padding;
};

struct AvgPool2d : Layer {
  explicit AvgPool2d(Size2d window, const Pool2dOptions& o = {})
      : AvgPool2d(window, o.stride == 0 ? window : o.stride, o.padding) {}
  AvgPool2d(Size2d window, Size2d step, Size2d border = 0) : size(window), stride(step), padding(border) {}
  Variable forward(const Variable& x) const override { return avg_pool2d(x, size, stride, padding); }
  bool treats_instances_apart() const override { return is_exactly(this); }
  Size2d size, stride, padding;
};

struct AdaptiveMaxPool2d : Layer {
  explicit AdaptiveMaxPool2d(Size2d size) : output(size) {}
  Variable forward(const Variable& x) const override { return adaptive_max_pool2d(x, output); }
  bool treats_instances_apart() const override { return is_exactly(this); }
  Size2d output;
};

struct AdaptiveAvgPool2d : Layer {
  explicit AdaptiveAvgPool2d(Size2d size) : output(size) {}
  Variable forward(const Variable& x) const override { return adaptive_avg_pool2d(x, output); }
  bool treats_instances_apart() const override { return is_exactly(this); }
  Size2d output;
};

namespace detail {
/// The layer `Self`, which applies an op to each element.
template <class Self, Variable (*op)(const Variable&)>
struct Pointwise : Layer {  // NOLINT(bugprone-crtp-constructor-accessibility): `ReLU{}` needs it public
  Variable forward(const Variable& x) const override { return op(x); }
  bool treats_instances_apart() const override { return typeid(*this) == typeid(Self); }
};
}  // namespace detail

struct ReLU : detail::Pointwise<ReLU, relu> {};
struct Tanh : detail::Pointwise<Tanh, tanh> {};
struct Sigmoid : detail::Pointwise<Sigmoid, sigmoid> {};
struct GELU : detail::Pointwise<GELU, gelu> {};
struct SiLU : detail::Pointwise<SiLU, silu> {};
struct Softplus : detail::Pointwise<Softplus, softplus> {};

struct LeakyReLU : Layer {
  explicit LeakyReLU(double leak = 0.01) : slope(leak) {}
  Variable forward(const Variable& x) const override { return leaky_relu(x, slope); }
  bool treats_instances_apart() const override { return is_exactly(this); }
  double slope;
};

struct Dropout : Layer {
  explicit Dropout(double share) : rate(share) {}
  Variable forward(const Variable& x) const override { return is_training() ? dropout(x, rate) : x; }
  bool treats_instances_apart() const override { return is_exactly(this); }
  double rate;
};

struct Identity : Layer {
  Variable forward(const Variable& x) const override { return x; }
  bool treats_instances_apart() const override { return is_exactly(this); }
};

/// [N, ...] -> [N, the rest]
struct Flatten : Layer {
  Variable forward(const Variable& x) const override { return reshape(x, {x.size(0), -1}); }
  bool treats_instances_apart() const override { return is_exactly(this); }
};

/// Layers in a row, named "0", "1", ...  It runs Conv2d, ReLU and MaxPool2d(2) as one `conv_relu_pool`.
class Sequential : public Layer {
 public:
  template <std::derived_from<Layer>... Layers>
  explicit Sequential(const Layers&... layers) {
    add(layers...);
  }
  template <std::derived_from<Layer>... Layers>
  void add(const Layers&... layers) {
    (layers_.push_back(&add_module(std::to_string(layers_.size()), layers)), ...);
  }
  Variable forward(const Variable& x) const override;
  bool treats_instances_apart() const override;
  std::shared_ptr<Module> rebuild() const override;

  Index size() const { return std::ssize(layers_); }
  /// Layer i, where -1 is the last: `net.at(0).freeze()`, or `net.at<Linear>(-1).weight`.
  template <std::derived_from<Layer> Wanted = Layer>
  Wanted& at(Index i) const {
    require(i >= -size() && i < size(), "at: {} layers have no layer {}", size(), i);
    auto* layer = dynamic_cast<Wanted*>(layers_[(i + size()) % size()]);
    require(layer != nullptr, "at: layer {} is of another type", i);
    return *layer;
  }

 private:
  std::vector<Layer*> layers_;
};

}  // namespace milgrad
