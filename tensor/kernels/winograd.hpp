// 3x3 convolutions with 16 multiplications in place of 36 for each 2x2 square of the output (Lavin and Gray
// 2016). With the 4x4 pixels d under that square, and a filter's taps g:
//     y  = A' [the sum over the channels of (B' d B) * (G g G')] A,  where * is elementwise
//     dg = G' [the sum over the squares  of (B' d B) * (A dy A')] G
// Either sum is 16 matrix products, one for each element. dx is a convolution of dy, with g turned round.
#pragma once

#include <milgrad/tensor/kernels/simd.hpp>

namespace milgrad::kernels::winograd {

// As those of simd.hpp. Each returns false if the shape does not suit it, or if the result is
// not finite: the transforms subtract, and so turn an infinity into NaN.
bool convolve(const Convolution& shape, const float* x, const float* weight, const float* bias, float* y);
bool weight_gradient(const Convolution& shape, const float* x, const float* dy, float* dweight);
bool input_gradient(const Convolution& shape, const float* weight, const float* dy, float* dx);

/// Small matrices of vectors: element (r, c) of the i-th starts at data[i next + r row + c column].
struct Squares {
  float* data;
  Index next, row, column;
  float* at(Index r, Index c) const { return data + r * row + c * column; }
};

/// B' d B,  G g G',  A' m A,  A dy A',  G' m G
enum class Transform { pixels, taps, outputs, output_gradients, tap_gradients };

/// Of `count` squares, whose elements are `width` floats in whole vectors. The two that lead back, `outputs`
/// and `tap_gradients`, return false if a result is not finite.
extern Kernel<bool(Transform which, Squares from, Squares to, Index count, Index width)> transform;

}  // namespace milgrad::kernels::winograd
