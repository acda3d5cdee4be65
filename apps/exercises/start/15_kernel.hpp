// Exercise 15: a kernel. docs/course/15-kernel.md explains it.
#pragma once

#include <milgrad/apps/exercises/lanes.hpp>

/// One step of RMSprop on the weights w, their gradients g, and the running means v of their squares.
/// All three have one size, which may be any number from 1 on.
inline void rmsprop_kernel(Floats& w, const Floats& g, Floats& v, float rate) { todo("rmsprop_kernel"); }
