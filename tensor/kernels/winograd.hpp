// 3x3 convolutions with 16 multiplications in place of 36 for each 2x2 square of the output (Lavin and Gray
// 2016). With the 4x4 pixels d under that square, and a filter's taps g:
//     y  = A' [the sum over the channels of (B' d B) * (G g G')] A,  where * is elementwise
//     dg = G' [the sum over the squares  of (B' d B) * (A dy A')] G
// Either sum is 16 matrix products, one for each element. dx is a convolution of dy, with g turned round.
// On large maps the squares are 4x4, over 6x6 pixels: 36 multiplications in place of 144.
#pragma once

#include <milgrad/tensor/kernels/tiles.hpp>

namespace milgrad::kernels::winograd {

// As those of simd.hpp. Each returns false if the shape does not suit it, or if the result is
// not finite: the transforms subtract, and so turn an infinity into NaN.
bool convolve(const Convolution& shape, const float* x, const float* weight, const float* bias, float* y);
bool weight_gradient(const Convolution& shape, const float* x, const float* dy, float* dweight);
bool input_gradient(const Convolution& shape, const float* weight, const float* dy, float* dx);

/// The side of a square of outputs; 0 where the transforms would cost more than they save. A side of 4 has
/// over twice the transformed weights of 2, so a small map would wait for them.
inline Index side_for(const Convolution& s) {
  const Index shorter = std::min(s.output.height, s.output.width);
  const bool suits = s.kernel == 3 && s.stride == 1 && s.dilation == 1 && s.groups == 1 &&
                     std::max(s.padding.height, s.padding.width) <= 2 &&
                     std::min(s.channels, s.filters) >= 24;
  if (!suits || shorter < 4) return 0;
  return shorter < 12 ? 2 : 4;
}

/// Small matrices of vectors: element (r, c) of the i-th starts at data[i next + r row + c column].
struct Squares {
  float* data;
  Index next, row, column;
  float* at(Index r, Index c) const { return data + r * row + c * column; }
};

/// A matrix [rows, width] for each element of a transformed square. Rows and matrices lie an odd number of
/// cache lines apart, so they do not collide.
struct Elements {
  Elements(Index side, Index rows, Index width)
      : span(side + 2), stride(odd_lines(width)), step((rows | 1) * stride), values(count() * step) {}
  Index count() const { return span * span; }
  /// Element (1, 1) is added once to each output, so it takes the bias.
  const float* bias_of(Index element, const float* bias) const {
    return element == span + 1 ? bias : nullptr;
  }
  float* operator[](Index element) const { return &values[element * step]; }
  Squares from_row(Index row) const { return {&values[row * stride], stride, span * step, step}; }
  Panels panels(Index element) const { return {(*this)[element], stride, panel_width()}; }

  Index span, stride, step;
  Buffer<float> values;
};

/// B' d B,  G g G',  A' m A,  A dy A',  G' m G
enum class Transform { pixels, taps, outputs, output_gradients, tap_gradients };

/// Of `count` squares of `side` outputs a side, whose elements are `width` floats in whole vectors. Those
/// that lead back to a smaller square return false if a result is not finite.
extern Kernel<bool(Transform which, Index side, Squares from, Squares to, Index count, Index width)>
    transform;

}  // namespace milgrad::kernels::winograd
