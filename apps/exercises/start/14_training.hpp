// Exercise 14: a module and an optimiser. docs/course/14-training.md explains it.
#pragma once

#include <milgrad/apps/exercises/given.hpp>

/// The scores of chapter 8, (tanh(h V) * sigmoid(h U)) w.  h: [instances, width] -> [instances, 1]
struct GatedScores : Layer {
  Variable V, U, w;  // [width, hidden] twice, and [hidden, 1]. Their names are "V", "U" and "w".

  GatedScores(Index width, Index hidden) { todo("the constructor of GatedScores"); }

  Variable forward(const Variable& h) const override { todo("GatedScores::forward"); }
};

/// `RmsProp optimizer(parameters, rate)` keeps the rate in the member `learning_rate`.
struct RmsProp : Optimizer {
  using Optimizer::Optimizer;

  /// One step for the parameter w, whose gradient is g. `slot.steps` is 1 the first time.
  void update(Tensor& w, const Tensor& g, Slot& slot) override { todo("RmsProp::update"); }
};
