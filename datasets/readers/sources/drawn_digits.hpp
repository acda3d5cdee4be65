#pragma once

#include <milgrad/datasets/mnist_bags.hpp>

namespace milgrad::app {

/// Digits of 28 x 28 pixels from an unsteady pen, so that the demo runs on a machine with no images.
LabelledImages draw_digits(Index count, std::uint64_t seed);

}  // namespace milgrad::app
