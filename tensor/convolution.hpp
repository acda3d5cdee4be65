// Convolution as a matrix product: each patch of the image becomes a column, and the filters multiply them.
#pragma once

#include <milgrad/tensor/tensor.hpp>

namespace milgrad {

/// A height and a width. One number stands for both.
struct Size2d {
  Size2d(Index both) : height(both), width(both) {}
  Size2d(Index rows, Index columns) : height(rows), width(columns) {}
  bool operator==(const Size2d&) const = default;
  Index height, width;
};

/// x: [N, C, H, W], weight: [O, C, kh, kw], bias: [O] or {} -> [N, O, H', W'], with H' = (H + 2 padding - kh)
/// / stride + 1
Tensor conv2d(const Tensor& x, const Tensor& weight, const Tensor& bias, Size2d stride = 1,
              Size2d padding = 0);
/// A filter's taps lie `dilation` pixels apart. Channels and filters are cut into `groups` equal parts, and a
/// filter sees only its own: weight is [O, C / groups, kh, kw].
Tensor conv2d(const Tensor& x, const Tensor& weight, const Tensor& bias, Size2d stride, Size2d padding,
              Size2d dilation, Index groups = 1);

namespace detail {

/// Views: [N, C, H, W] -> [N, H, W, C], and back.
Tensor pixels_first(const Tensor& x);
Tensor channels_first(const Tensor& x);

/// `bias`, or zeros if it is undefined. The three must have one dtype.
Tensor bias_for(const Tensor& x, const Tensor& weight, const Tensor& bias);

/// The checked sizes of one convolution, and the moves between an image and its patches.
struct Patches {
  Patches(const Shape& x, const Shape& weight, const Shape& bias, Size2d step, Size2d border,
          Size2d spacing = 1, Index parts = 1);

  /// Image n of x -> [groups, C kh kw / groups, H' W']
  Tensor unfold(const Tensor& x, Index n) const;
  /// The reverse, to [1, C, H, W]. Where patches overlap, they add up.
  Tensor fold(const Tensor& columns) const;

  Index channels = 0, groups;
  Size2d image = 0, kernel = 0, output = 0, stride, padding, dilation;
};

}  // namespace detail
}  // namespace milgrad
