#pragma once

#include <milgrad/tensor/tensor.hpp>

namespace milgrad {

/// The largest random changes to an image. Scale, shear and shift are shares of its size.
struct Distortion {
  double degrees = 0, scale = 0, shear = 0, shift = 0;
  /// Mirror half of the images, left to right, and turn each by a random multiple of 90 degrees.
  bool mirror = false, quarter_turns = false;
  /// The deviation of each channel's change in contrast and in brightness, as a share of its own deviation.
  /// A stain varies between slides, so all the images get the same change.
  double stain = 0;
  bool operator==(const Distortion&) const = default;
};

/// Distorts each of [K, C, H, W] in its own way, drawn from this thread's generator. Edges are repeated.
Tensor distort(const Tensor& images, const Distortion& limits);

}  // namespace milgrad
