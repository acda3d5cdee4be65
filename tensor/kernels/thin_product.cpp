// Products with one short side, such as a small bag times a weight matrix. The long operand is read where it
// lies, and a tile of the result is held in registers.
#include <milgrad/tensor/kernels/simd.hpp>
#include <milgrad/tensor/runtime/buffer.hpp>
#include <milgrad/tensor/runtime/product.hpp>
#include <milgrad/tensor/runtime/threads.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "milgrad/tensor/kernels/thin_product.cpp"
#include <hwy/foreach_target.h>  // includes this file again for each instruction set

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace milgrad::kernels::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
namespace {

using Floats = hn::ScalableTag<float>;
using Vector = hn::Vec<Floats>;
constexpr Floats floats;
constexpr Index lanes = hn::MaxLanes(floats);
constexpr int tile_rows = 5;
constexpr int tile_width = lanes == 16 ? 4 : 2;  // AVX-512 has 32 registers, the others 16

/// For a b': each result is the dot product of two contiguous rows. Columns past `end` repeat the last.
template <int rows>
void dot_tile(const Product<float>& p, Index i, Index j, Index end) {
  const float *a = p.a.data + i * p.a.stride, *b[tile_width];
  for (int w = 0; w < tile_width; ++w) b[w] = p.b.data + std::min(j + w, end - 1) * p.b.stride;
  Vector sums[rows][tile_width];
  // The odd elements go first, masked, and the rest in whole vectors from there.
  const Index whole = p.k / lanes * lanes, last = p.k - lanes;
  const auto odd = hn::Not(hn::FirstN(floats, whole - last));
  for (int r = 0; r < rows; ++r) {
    const Vector x = hn::IfThenElseZero(odd, hn::LoadU(floats, a + r * p.a.stride + last));
    for (int w = 0; w < tile_width; ++w)
      sums[r][w] = hn::Mul(x, hn::IfThenElseZero(odd, hn::LoadU(floats, b[w] + last)));
  }
  for (Index k = 0; k < whole; k += lanes) {
    Vector y[tile_width];
    for (int w = 0; w < tile_width; ++w) y[w] = hn::LoadU(floats, b[w] + k);
    for (int r = 0; r < rows; ++r) {
      const Vector x = hn::LoadU(floats, a + r * p.a.stride + k);
      for (int w = 0; w < tile_width; ++w) sums[r][w] = hn::MulAdd(x, y[w], sums[r][w]);
    }
  }
#pragma GCC unroll 8
  for (int w = 0; w < tile_width; ++w) {
    const Index column = std::min(j + w, end - 1);
    const float bias = p.bias != nullptr ? p.bias[column] : 0;
#pragma GCC unroll 8
    for (int r = 0; r < rows; ++r)
      p.c[(i + r) * p.n + column] = hn::GetLane(hn::SumOfLanes(floats, sums[r][w])) + bias;
  }
}

/// For a b: each row of the result is a weighted sum of b's rows, here those in [k_begin, k_end).
/// A vector that would pass `end` is moved back, and computes some columns twice.
template <int rows>
void sum_tile(const Product<float>& p, Index i, Index j, Index end, Index k_begin, Index k_end) {
  const Index row_step = p.a.row_step(), column_step = p.a.column_step(), b_stride = p.b.stride, n = p.n;
  float* c = p.c + i * n;
  Index column[tile_width];
  Vector sums[rows][tile_width];
#pragma GCC unroll 8
  for (int w = 0; w < tile_width; ++w) {
    column[w] = std::min(j + w * lanes, end - lanes);
#pragma GCC unroll 8
    for (int r = 0; r < rows; ++r)
      sums[r][w] = k_begin == 0 ? hn::Zero(floats) : hn::LoadU(floats, c + r * n + column[w]);
  }
  const float *a = p.a.data + i * row_step, *b = p.b.data;
  Index k = k_begin;
  do {
    Vector y[tile_width];
    for (int w = 0; w < tile_width; ++w) y[w] = hn::LoadU(floats, b + k * b_stride + column[w]);
    for (int r = 0; r < rows; ++r) {
      const Vector x = hn::Set(floats, a[r * row_step + k * column_step]);
      for (int w = 0; w < tile_width; ++w) sums[r][w] = hn::MulAdd(x, y[w], sums[r][w]);
    }
  } while (++k < k_end);
  // A moved vector must not add again to columns that the tile before has finished.
  const bool overlaps = k_begin != 0 && column[0] < j;
  const auto finished = hn::FirstN(floats, j - column[0]);
#pragma GCC unroll 8
  for (int r = 0; r < rows; ++r) {
#pragma GCC unroll 8
    for (int w = 0; w < tile_width; ++w) {
      float* to = c + r * n + column[w];
      hn::StoreU(overlaps ? hn::IfThenElse(finished, hn::LoadU(floats, to), sums[r][w]) : sums[r][w], floats,
                 to);
    }
  }
}

/// Cuts [begin, end) into even groups of at most `tile_rows`, and calls tile(i, the count as a constant).
template <class Tile>
HWY_INLINE void for_row_groups(Index begin, Index end, Tile tile) {
  while (begin < end) {
    const Index left = end - begin, rows = left <= tile_rows             ? left
                                           : left < Index{2} * tile_rows ? left / 2
                                                                         : tile_rows;
    if (rows == 1) tile(begin, std::integral_constant<int, 1>());
    if (rows == 2) tile(begin, std::integral_constant<int, 2>());
    if (rows == 3) tile(begin, std::integral_constant<int, 3>());
    if (rows == 4) tile(begin, std::integral_constant<int, 4>());
    if (rows == 5) tile(begin, std::integral_constant<int, 5>());
    begin += rows;
  }
}

}  // namespace

/// Rows [i0, i1) and columns [j0, j1) of the product.
void thin_block(const Product<float>& p, Index i0, Index i1, Index j0, Index j1) {
  note_target(HWY_TARGET);
  if (p.b.transposed) {
    for (Index j = j0; j < j1; j += tile_width) {
      for_row_groups(i0, i1, [&](Index i, auto rows) { dot_tile<rows>(p, i, j, j1); });
    }
    return;
  }
  constexpr Index stripe = tile_width * lanes,
                  band = 32;  // few enough rows of b for the prefetcher to follow
  for (Index k = 0; k < p.k; k += band) {
    const Index k_end = std::min(p.k, k + band);
    for (Index top = i0; top < i1; top += 20) {
      for (Index j = j0; j < j1; j += stripe) {
        for_row_groups(top, std::min(i1, top + 20),
                       [&](Index i, auto rows) { sum_tile<rows>(p, i, j, j1, k, k_end); });
      }
    }
  }
}

}  // namespace milgrad::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace milgrad::kernels {

HWY_EXPORT(thin_block);

namespace {

/// Each thread takes some of b's rows, and the partial products are added in order.
void split_inner(const Product<float>& p) {
  const Index pieces = std::min(available_threads(), p.k), size = p.m * p.n;
  const Buffer<float> partial((pieces - 1) * size + 1);
  run_pieces(pieces, [&](Index i) {
    const Index begin = p.k * i / pieces;
    Product<float> part = p;
    part.a.data += begin * p.a.column_step();
    part.b.data += begin * p.b.stride;
    part.k = p.k * (i + 1) / pieces - begin;
    if (i > 0) part.c = &partial[(i - 1) * size];
    HWY_DYNAMIC_DISPATCH(thin_block)(part, 0, p.m, 0, p.n);
  });
  for (Index i = 0; i < pieces - 1; ++i)
    std::transform(p.c, p.c + size, &partial[i * size], p.c, std::plus());
}

}  // namespace

bool multiply_thin(const Product<float>& product) {
  constexpr Index longest_thin_side = 160, widest_vector = 16;
  Product<float> p = product;
  if (p.n == 1 && p.b.stride == 1) p.b = {p.b.data, p.k, true};  // a column is also a transposed row
  if (p.k == 1 && p.b.stride == 1) p.b = {p.b.data, p.n, false};
  const bool fits =
      p.b.transposed ? !p.a.transposed && p.k >= widest_vector : p.n >= widest_vector && p.bias == nullptr;
  std::array<Index, 3> sides = {p.m, p.n, p.k};
  std::sort(sides.begin(), sides.end());
  if (!fits || sides[0] > longest_thin_side || (sides[0] > 16 && sides[1] > 2048)) return false;

  // The largest of the three matrices, usually a layer's weights or their gradient, is always split by its
  // rows, as Adam splits it. Each core then keeps its own part in its own cache.
  const auto block = HWY_DYNAMIC_DISPATCH(thin_block);
  const Index largest = sides[1] * sides[2];
  if (largest < smallest_shared && largest * sides[0] < 1 << 22) {
    block(p, 0, p.m, 0, p.n);
  } else if (p.m > sides[0]) {
    parallel_for(p.m, 1, [&](Index begin, Index end) { block(p, begin, end, 0, p.n); });
  } else if (p.b.transposed) {
    parallel_for(p.n, 1, [&](Index begin, Index end) { block(p, 0, p.m, begin, end); });
  } else {
    split_inner(p);
  }
  return true;
}

}  // namespace milgrad::kernels
#endif
