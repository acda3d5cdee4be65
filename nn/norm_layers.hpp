// Each starts with a weight of 1 and a bias of 0.
#pragma once

#include <milgrad/nn/layers.hpp>

namespace milgrad {

/// Over the last axis, or the last several.
struct LayerNorm : Layer {
  explicit LayerNorm(Index width, double eps = 1e-5) : LayerNorm(Shape{width}, eps) {}
  explicit LayerNorm(const Shape& last, double eps = 1e-5);
  Variable forward(const Variable& x) const override;
  bool treats_instances_apart() const override { return is_exactly(this); }
  std::shared_ptr<Module> rebuild() const override;
  Variable &weight, &bias;
  double epsilon;
};

/// For [N, channels, ...]. In training, it lets the rows of a batch affect each other. Among a bag's
/// instances that gives away the bag, and a bag of one row of features is an error: there, prefer the other
/// two.
struct BatchNorm : Layer {
  explicit BatchNorm(Index channels, double rate = 0.1, double eps = 1e-5);
  Variable forward(const Variable& x) const override;
  bool treats_instances_apart() const override { return is_exactly(this) && !is_training(); }
  std::shared_ptr<Module> rebuild() const override;
  Variable &weight, &bias;
  Tensor &running_mean, &running_var;
  double momentum, epsilon;
};

/// For [N, channels, ...].
struct GroupNorm : Layer {
  GroupNorm(Index group_count, Index channels, double eps = 1e-5);
  Variable forward(const Variable& x) const override;
  bool treats_instances_apart() const override { return is_exactly(this); }
  std::shared_ptr<Module> rebuild() const override;
  Variable &weight, &bias;
  Index groups;
  double epsilon;
};

}  // namespace milgrad
