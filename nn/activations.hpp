#pragma once

#include <milgrad/autograd/ops/activations.hpp>
#include <milgrad/nn/layers.hpp>

namespace milgrad {

struct GELU : Layer {
  Variable forward(const Variable& x) const override { return gelu(x); }
};

struct SiLU : Layer {
  Variable forward(const Variable& x) const override { return silu(x); }
};

struct LeakyReLU : Layer {
  explicit LeakyReLU(double leak = 0.01) : slope(leak) {}
  Variable forward(const Variable& x) const override { return leaky_relu(x, slope); }
  double slope;
};

struct Softplus : Layer {
  Variable forward(const Variable& x) const override { return softplus(x); }
};

}  // namespace milgrad
