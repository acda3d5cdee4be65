// a b' where a or b has few rows: each result is a dot product of two contiguous rows, with no copy.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "milgrad/tensor/kernels/dot_products.cpp"
#include <hwy/foreach_target.h>  // includes this file again for each instruction set

#include <milgrad/tensor/kernels/lanes-inl.hpp>

HWY_BEFORE_NAMESPACE();
namespace milgrad::kernels::HWY_NAMESPACE {
namespace {

constexpr int most_rows = 5;
constexpr int width = lanes == 16 ? 4 : 2;  // AVX-512 has 32 registers, the others 16

/// `rows` x `width` results from (i, j) on. Columns past the last repeat it.
template <int rows>
void dot_tile(const Product<float>& p, Index i, Index j) {
  const float *a = p.a.data + i * p.a.stride, *b[width];
  for (int w = 0; w < width; ++w) b[w] = p.b.data + std::min(j + w, p.n - 1) * p.b.stride;

  // The sums start with the terms that fill no whole vector: the top lanes of the vector that ends the row.
  const Index whole = p.k / lanes * lanes, last_vector = p.k - lanes;
  const auto left_over = hn::Not(hn::FirstN(floats, whole - last_vector));
  Vector sums[rows][width];
  for (int r = 0; r < rows; ++r) {
    const Vector x = hn::LoadU(floats, a + r * p.a.stride + last_vector);
    for (int w = 0; w < width; ++w)
      sums[r][w] = hn::IfThenElseZero(left_over, hn::Mul(x, hn::LoadU(floats, b[w] + last_vector)));
  }
  for (Index k = 0; k < whole; k += lanes) {
    Vector y[width];
    for (int w = 0; w < width; ++w) y[w] = hn::LoadU(floats, b[w] + k);
    for (int r = 0; r < rows; ++r) {
      const Vector x = hn::LoadU(floats, a + r * p.a.stride + k);
      for (int w = 0; w < width; ++w) sums[r][w] = hn::MulAdd(x, y[w], sums[r][w]);
    }
  }
#pragma GCC unroll 8
  for (int w = 0; w < width; ++w) {
    const Index column = std::min(j + w, p.n - 1);
    const float bias = p.bias != nullptr ? p.bias[column] : 0;
#pragma GCC unroll 8
    for (int r = 0; r < rows; ++r)
      p.c[(i + r) * p.c_stride + column] = hn::GetLane(hn::SumOfLanes(floats, sums[r][w])) + bias;
  }
}

}  // namespace

void multiply_by_dots(const Product<float>& p) {
  note_target(HWY_TARGET);
  constexpr std::array tile_of = {dot_tile<1>, dot_tile<2>, dot_tile<3>, dot_tile<4>, dot_tile<most_rows>};
  for (Index j = 0; j < p.n; j += width) {
    for (Index i = 0; i < p.m;) {
      Index rows = std::min<Index>(p.m - i, most_rows);
      if (p.m - i == most_rows + 1) rows = 3;  // one row alone would wait on its own additions
      tile_of[rows - 1](p, i, j);
      i += rows;
    }
  }
}

}  // namespace milgrad::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace milgrad::kernels {

MILGRAD_DISPATCH(multiply_by_dots);

}  // namespace milgrad::kernels
#endif
