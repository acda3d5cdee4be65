#pragma once

#include <milgrad/autograd/variable.hpp>
#include <milgrad/tensor/convolution.hpp>

namespace milgrad {

struct InterpolateOptions {
  std::string mode = "nearest";  // or "bilinear", "bicubic"
  /// An image that shrinks is averaged over all of its pixels, as Pillow does it.
  bool antialias = false;
};

/// Resizes images, [N, C, H, W]. A pixel is a square with its value at the centre, as under PyTorch's
/// `align_corners=False`.
Tensor interpolate(const Tensor& x, Size2d size, const InterpolateOptions& options = {});
Variable interpolate(const Variable& x, Size2d size, const InterpolateOptions& options = {});

}  // namespace milgrad
