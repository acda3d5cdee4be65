// Exercise 15: a kernel. docs/course/15-kernel.md explains it.
#pragma once

#include <milgrad/apps/exercises/lanes.hpp>

/// One step of RMSprop on the weights w, their gradients g, and the running means v of their squares.
/// All three have one size, which may be any number from 1 on.
inline void rmsprop_kernel(Floats& w, const Floats& g, Floats& v, float rate) {
  for (Index i = 0; i < w.size(); i += Lanes::count) {
    const Index count = std::min(Lanes::count, w.size() - i);
    const Lanes gradient = g.load(i, count);
    const Lanes square = 0.99F * v.load(i, count) + 0.01F * gradient * gradient;
    v.store(i, square, count);
    w.store(i, w.load(i, count) - rate * gradient / (sqrt(square) + 1e-8F), count);
  }
}
