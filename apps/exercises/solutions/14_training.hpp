// Exercise 14: a module and an optimiser. docs/course/14-training.md explains it.
#pragma once

#include <milgrad/apps/exercises/given.hpp>

/// The scores of chapter 8, (tanh(h V) * sigmoid(h U)) w.  h: [instances, width] -> [instances, 1]
struct GatedScores : Layer {
  Variable V, U, w;  // [width, hidden] twice, and [hidden, 1]. Their names are "V", "U" and "w".

  GatedScores(Index width, Index hidden) {
    V = add_parameter("V", randn({width, hidden}) / std::sqrt(width));
    U = add_parameter("U", randn({width, hidden}) / std::sqrt(width));
    w = add_parameter("w", randn({hidden, 1}) / std::sqrt(hidden));
  }

  Variable forward(const Variable& h) const override {
    return matmul(tanh(matmul(h, V)) * sigmoid(matmul(h, U)), w);
  }
};

/// `RmsProp optimizer(parameters, rate)` keeps the rate in the member `learning_rate`.
struct RmsProp : Optimizer {
  using Optimizer::Optimizer;

  /// One step for the parameter w, whose gradient is g. `slot.steps` is 1 the first time.
  void update(Tensor& w, const Tensor& g, Slot& slot) override {
    Tensor& v = slot.square;
    if (slot.steps == 1) v = Tensor::zeros(w.shape(), w.dtype());
    v = 0.99 * v + 0.01 * g * g;
    w -= learning_rate * g / (sqrt(v) + 1e-8);
  }
};
