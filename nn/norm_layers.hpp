// Each starts with a weight of 1 and a bias of 0.
#pragma once

#include <milgrad/autograd/ops/channel_norms.hpp>
#include <milgrad/nn/layers.hpp>

namespace milgrad {

struct NormOptions {
  detail::ByName by_name = {};
  double eps = 1e-5;
};

struct BatchNormOptions {
  detail::ByName by_name = {};
  double eps = 1e-5, momentum = 0.1;
};

/// Over the last axis, or the last several.
struct LayerNorm : Layer {
  LayerNorm(Index width, const NormOptions& options) : LayerNorm(width, options.eps) {}
  LayerNorm(const Shape& last, const NormOptions& options) : LayerNorm(last, options.eps) {}
  explicit LayerNorm(Index width, double eps = 1e-5) : LayerNorm(Shape{width}, eps) {}
  explicit LayerNorm(const Shape& last, double eps = 1e-5)
      : weight(add_parameter("weight", Tensor::ones(last))),
        bias(add_parameter("bias", Tensor::zeros(last))),
        epsilon(eps) {}
  Variable forward(const Variable& x) const override { return layer_norm(x, weight, bias, epsilon); }
  bool treats_instances_apart() const override { return is_exactly(this); }
  std::shared_ptr<Module> rebuild() const override {
    return std::make_shared<LayerNorm>(weight.shape(), epsilon);
  }
  Variable &weight, &bias;
  double epsilon;
};

/// For [N, channels, ...]. In training, it lets the rows of a batch affect each other. Among a bag's
/// instances that gives away the bag, and a bag of one row of features is an error: there, prefer the other
/// two.
struct BatchNorm : Layer {
  BatchNorm(Index, double, double = 0) = delete;  // write BatchNorm(64, {.eps = 1e-3, .momentum = 0.1})
  explicit BatchNorm(Index channels, const BatchNormOptions& options = {})
      : weight(add_parameter("weight", Tensor::ones({channels}))),
        bias(add_parameter("bias", Tensor::zeros({channels}))),
        running_mean(add_buffer("running_mean", Tensor::zeros({channels}))),
        running_var(add_buffer("running_var", Tensor::ones({channels}))),
        momentum(options.momentum),
        epsilon(options.eps) {}
  Variable forward(const Variable& x) const override {
    return batch_norm(x, running_mean, running_var, weight, bias, is_training(), momentum, epsilon);
  }
  bool treats_instances_apart() const override { return is_exactly(this) && !is_training(); }
  std::shared_ptr<Module> rebuild() const override {
    return std::make_shared<BatchNorm>(weight.size(0),
                                       BatchNormOptions{.eps = epsilon, .momentum = momentum});
  }
  Variable &weight, &bias;
  Tensor &running_mean, &running_var;
  double momentum, epsilon;
};

/// For [N, channels, ...].
struct GroupNorm : Layer {
  GroupNorm(Index group_count, Index channels, const NormOptions& options)
      : GroupNorm(group_count, channels, options.eps) {}
  GroupNorm(Index group_count, Index channels, double eps = 1e-5)
      : weight(add_parameter("weight", Tensor::ones({channels}))),
        bias(add_parameter("bias", Tensor::zeros({channels}))),
        groups(group_count),
        epsilon(eps) {}
  Variable forward(const Variable& x) const override { return group_norm(x, groups, weight, bias, epsilon); }
  bool treats_instances_apart() const override { return is_exactly(this); }
  std::shared_ptr<Module> rebuild() const override {
    return std::make_shared<GroupNorm>(groups, weight.size(0), epsilon);
  }
  Variable &weight, &bias;
  Index groups;
  double epsilon;
};

}  // namespace milgrad
