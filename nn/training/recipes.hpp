// The settings that the `milgrad` command starts from. docs/results.md says how they were chosen.
#pragma once

#include <milgrad/nn/mil/registry.hpp>
#include <milgrad/nn/training/fit.hpp>

namespace milgrad {

struct Recipe {
  Architecture architecture;
  TrainOptions training;
};

/// The optimiser alone: a constant rate, with no averaging and no augmentation.
Recipe plain_recipe(const Dataset& data);

/// For images: distortions and, with two classes, redrawn negative bags, which assumes that a negative bag
/// has no positive instance. For features: robust scaling, dropout, label smoothing and weight averaging.
Recipe augmented_recipe(const Dataset& data);

}  // namespace milgrad
