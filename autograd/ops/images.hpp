// Ops on images, which are [N, C, H, W].
#pragma once

#include <milgrad/autograd/ops/fused.hpp>

namespace milgrad {

/// The same images, laid out in memory with each pixel's channels side by side. Convolutions, batch norms in
/// eval mode, activations, sums and max pooling keep that layout, and in a frozen network it is the faster
/// one.
Variable channels_last(const Variable& x);

/// weight: [O, C, kh, kw], bias: [O], or {} for none -> [N, O, H', W']
Variable conv2d(const Variable& x, const Variable& weight, const Variable& bias, Size2d stride = 1,
                Size2d padding = 0);
/// With taps that lie `dilation` pixels apart, and weight [O, C / groups, kh, kw].
Variable conv2d(const Variable& x, const Variable& weight, const Variable& bias, Size2d stride,
                Size2d padding, Size2d dilation, Index groups = 1);

/// The border never wins a maximum. In an average it counts as zeros, as in PyTorch.
Variable max_pool2d(const Variable& x, Size2d size, Size2d stride, Size2d padding = 0);
Variable avg_pool2d(const Variable& x, Size2d size, Size2d stride, Size2d padding = 0);
inline Variable max_pool2d(const Variable& x, Size2d size) { return max_pool2d(x, size, size); }
inline Variable avg_pool2d(const Variable& x, Size2d size) { return avg_pool2d(x, size, size); }
Variable adaptive_max_pool2d(const Variable& x, Size2d output);
Variable adaptive_avg_pool2d(const Variable& x, Size2d output);

}  // namespace milgrad
