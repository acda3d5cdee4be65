#pragma once

#include <milgrad/autograd/ops/activations.hpp>
#include <milgrad/nn/layers.hpp>

namespace milgrad {

struct GELU : Layer {
  Variable forward(const Variable& x) const override { return gelu(x); }
  bool treats_instances_apart() const override { return is_exactly(this); }
};

struct SiLU : Layer {
  Variable forward(const Variable& x) const override { return silu(x); }
  bool treats_instances_apart() const override { return is_exactly(this); }
};

struct LeakyReLU : Layer {
  explicit LeakyReLU(double leak = 0.01) : slope(leak) {}
  Variable forward(const Variable& x) const override { return leaky_relu(x, slope); }
  bool treats_instances_apart() const override { return is_exactly(this); }
  double slope;
};

struct Softplus : Layer {
  Variable forward(const Variable& x) const override { return softplus(x); }
  bool treats_instances_apart() const override { return is_exactly(this); }
};

}  // namespace milgrad
