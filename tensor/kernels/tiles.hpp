// The one inner loop of products, convolution and attention: a tile of the result is held in registers while
// single numbers of `a` multiply vectors of `b`. Tables say where a's numbers lie, so `a` is never copied.
#pragma once

#include <milgrad/tensor/kernels/simd.hpp>

namespace milgrad::kernels {

constexpr Index tile_rows = 6;
/// So many terms of a sum are taken at a time, so that their part of a and b stays in the cache.
constexpr Index panel_depth = 384;

/// For the instruction set in use: the floats in a vector, and the columns of a tile.
extern Kernel<Index()> vector_width;
extern Kernel<Index()> panel_width;

inline Index round_up(Index count, Index unit) { return (count + unit - 1) / unit * unit; }
/// Room for `count` floats in an odd number of cache lines: rows that lie so far apart do not collide.
inline Index odd_lines(Index count) { return round_up(count, 32) + 16; }

/// a(i, k) = data[rows[i] + columns[k]]
struct Gathered {
  const float* data;
  const Index *rows, *columns;
};

/// b(k, j) = data[j / panel_width() * panel_step + k * stride + j % panel_width()], read in whole vectors.
struct Panels {
  const float* data;
  Index stride, panel_step;
};

/// c(i, j) = data[rows[i] + j]
struct Scattered {
  float* data;
  const Index* rows;
};

/// c = a b + bias, where bias may be null; or with `add`, c += a b, where c's rows may overlap.
struct TileProduct {
  Gathered a;
  Panels b;
  Scattered c;
  Index m, n, k;
  const float* bias = nullptr;
  bool add = false;
  /// b is in no near cache, and its panels lie in the order of their use. So the next are fetched early.
  bool b_is_far = false;
};
extern Kernel<void(const TileProduct& product)> multiply_tiles;

/// The room that `pack` needs.
inline Index packed_size(Index k, Index n) { return k * round_up(n, panel_width()); }
/// Copies b, [k, n], so that each panel is contiguous. Zeros fill up the last vector.
extern Kernel<Panels(detail::MatrixView<float> b, Index k, Index n, float* room)> pack;

/// to[j * to_stride + i] = from[i * from_stride + j]
extern Kernel<void(const float* from, Index from_stride, Index rows, Index columns, float* to,
                   Index to_stride)>
    transpose;

/// A product on this thread. With `add`, c += a b.
void multiply_here(const detail::Product<float>& product, bool add = false);

/// 0, step, 2 step, ...
inline void fill_steps(Index* offsets, Index count, Index step) {
  for (Index i = 0; i < count; ++i) offsets[i] = i * step;
}
inline std::vector<Index> steps(Index count, Index step) {
  std::vector<Index> offsets(count);
  fill_steps(offsets.data(), count, step);
  return offsets;
}

}  // namespace milgrad::kernels
