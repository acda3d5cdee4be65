#include <milgrad/tensor/kernels/tiles.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "milgrad/tensor/kernels/tiles.cpp"
#include <hwy/foreach_target.h>  // includes this file again for each instruction set

#include <milgrad/tensor/kernels/lanes-inl.hpp>

HWY_BEFORE_NAMESPACE();
namespace milgrad::kernels::HWY_NAMESPACE {
namespace {

constexpr int tile_vectors = lanes == 16 ? 4 : 2;  // AVX-512 has 32 registers, the others 16
constexpr Index panel = tile_vectors * lanes;
constexpr float zeros[panel] = {};

/// What the sums of a row are added to.
HWY_INLINE const float* start_of(const TileProduct& p, const float* c, Index j) {
  if (p.add) return c;
  return p.bias != nullptr ? p.bias + j : zeros;
}

/// Stores a row of a tile whose last vector reaches past the last column.
HWY_NOINLINE void store_short_row(const TileProduct& p, const float* sums, Index i, Index j) {
  float* c = p.c.data + p.c.rows[i] + j;
  const float* start = start_of(p, c, j);
  for_each_vector(p.n - j, [&](auto tag, Index at) HWY_ATTR {
    hn::StoreU(hn::Add(hn::LoadU(tag, sums + at), hn::LoadU(tag, start + at)), tag, c + at);
  });
}

/// The tiles from row `begin` to row `end`, in the panel that starts at column j.
template <int rows, int vectors>
HWY_NOINLINE void run_tiles(const TileProduct& p, Index begin, Index end, Index j) {
  for (Index i = begin; i < end; i += rows) {
    const float* a[rows];
    Vector sums[rows][vectors];
#pragma GCC unroll 8
    for (int r = 0; r < rows; ++r) {
      a[r] = p.a.data + p.a.rows[i + r];
#pragma GCC unroll 4
      for (int v = 0; v < vectors; ++v) {
        sums[r][v] = hn::Zero(floats);
        if (v * lanes % 16 == 0) __builtin_prefetch(p.c.data + p.c.rows[i + r] + j + v * lanes);
      }
    }

    const float* b = p.b.data + j / panel * p.b.panel_step;
    const Index b_stride = p.b.stride, *column = p.a.columns, *last_column = column + p.k;
    if (column == last_column) __builtin_unreachable();  // there is always a term
#pragma GCC unroll 4
    for (; column != last_column; ++column) {
      Vector y[vectors];
#pragma GCC unroll 4
      for (int v = 0; v < vectors; ++v) y[v] = hn::LoadU(floats, b + v * lanes);
#pragma GCC unroll 8
      for (int r = 0; r < rows; ++r) {
        const Vector x = hn::Set(floats, a[r][*column]);
#pragma GCC unroll 4
        for (int v = 0; v < vectors; ++v) sums[r][v] = hn::MulAdd(x, y[v], sums[r][v]);
      }
      b += b_stride;
    }

    if (j + vectors * lanes <= p.n) {
#pragma GCC unroll 8
      for (int r = 0; r < rows; ++r) {
        float* c = p.c.data + p.c.rows[i + r] + j;
        const float* start = start_of(p, c, j);
#pragma GCC unroll 4
        for (int v = 0; v < vectors; ++v)
          hn::StoreU(hn::Add(sums[r][v], hn::LoadU(floats, start + v * lanes)), floats, c + v * lanes);
      }
    } else {
      float spilled[rows][vectors * lanes];
#pragma GCC unroll 8
      for (int r = 0; r < rows; ++r) {
#pragma GCC unroll 4
        for (int v = 0; v < vectors; ++v) hn::StoreU(sums[r][v], floats, spilled[r] + v * lanes);
      }
      for (int r = 0; r < rows; ++r) store_short_row(p, spilled[r], i + r, j);
    }
  }
}

/// Picks the narrowest tiles that cover the panel at column j.
template <int vectors = tile_vectors>
HWY_INLINE void run_panel(const TileProduct& p, Index j) {
  if constexpr (vectors > 1) {
    if (p.n - j <= (vectors - 1) * lanes) return run_panel<vectors - 1>(p, j);
  }
  // A tile of 1 or 2 rows waits on its own additions, so 7 and 8 rows are cut as 4 + 3 and 4 + 4.
  Index i = p.m / tile_rows * tile_rows;
  if (i > 0 && (p.m - i == 1 || p.m - i == 2)) i -= tile_rows;
  if (i > 0) run_tiles<tile_rows, vectors>(p, 0, i, j);
  if (p.m - i > tile_rows) {
    run_tiles<4, vectors>(p, i, i + 4, j);
    i += 4;
  }
  if (p.m - i == 5) run_tiles<5, vectors>(p, i, p.m, j);
  if (p.m - i == 4) run_tiles<4, vectors>(p, i, p.m, j);
  if (p.m - i == 3) run_tiles<3, vectors>(p, i, p.m, j);
  if (p.m - i < 3) run_tiles<1, vectors>(p, i, p.m, j);
}

#if HWY_TARGET != HWY_SCALAR
HWY_INLINE void transpose_4x4(const float* from, Index from_stride, float* to, Index to_stride) {
  const hn::CappedTag<float, 4> four;
  const auto a = hn::LoadU(four, from), b = hn::LoadU(four, from + from_stride);
  const auto c = hn::LoadU(four, from + 2 * from_stride), d = hn::LoadU(four, from + 3 * from_stride);
  const auto ac_low = hn::InterleaveLower(four, a, c), ac_high = hn::InterleaveUpper(four, a, c);
  const auto bd_low = hn::InterleaveLower(four, b, d), bd_high = hn::InterleaveUpper(four, b, d);
  hn::StoreU(hn::InterleaveLower(four, ac_low, bd_low), four, to);
  hn::StoreU(hn::InterleaveUpper(four, ac_low, bd_low), four, to + to_stride);
  hn::StoreU(hn::InterleaveLower(four, ac_high, bd_high), four, to + 2 * to_stride);
  hn::StoreU(hn::InterleaveUpper(four, ac_high, bd_high), four, to + 3 * to_stride);
}
#endif

}  // namespace

Index lane_count() { return lanes; }
Index panel_columns() { return panel; }

void run_panels(const TileProduct& p) {
  note_target(HWY_TARGET);
  for (Index j = 0; j < p.n; j += panel) run_panel(p, j);
}

void transpose_matrix(const float* from, Index from_stride, Index rows, Index columns, float* to,
                      Index to_stride) {
  Index whole_rows = 0, whole_columns = 0;
#if HWY_TARGET != HWY_SCALAR
  whole_rows = rows / 4 * 4;
  whole_columns = columns / 4 * 4;
  // The side with the longer stride is usually far away in memory, so it is walked in four long streams.
  const auto block = [=](Index i, Index j) HWY_ATTR {
    transpose_4x4(from + i * from_stride + j, from_stride, to + j * to_stride + i, to_stride);
  };
  if (from_stride >= to_stride) {
    for (Index i = 0; i < whole_rows; i += 4) {
      for (Index j = 0; j < whole_columns; j += 4) block(i, j);
    }
  } else {
    for (Index j = 0; j < whole_columns; j += 4) {
      for (Index i = 0; i < whole_rows; i += 4) block(i, j);
    }
  }
#endif
  for (Index j = whole_columns; j < columns; ++j) {
    for (Index i = 0; i < whole_rows; ++i) to[j * to_stride + i] = from[i * from_stride + j];
  }
  for (Index i = whole_rows; i < rows; ++i) {
    for (Index j = 0; j < columns; ++j) to[j * to_stride + i] = from[i * from_stride + j];
  }
}

Panels pack_panels(detail::MatrixView<float> b, Index k, Index n, float* room) {
  const Index whole = n / panel * panel, step = k * panel;
  if (whole < n) std::fill_n(room + whole * k, step, 0.0F);
  if (b.transposed) {
    for (Index j = 0; j < n; j += panel)
      transpose_matrix(b.from(0, j).data, b.stride, std::min(panel, n - j), k, room + j * k, panel);
    return {room, panel, step};
  }
  for (Index band = 0; band < k; band += 8) {  // few enough rows for the prefetcher to follow
    const Index band_end = std::min(k, band + 8);
    for (Index j = 0; j < whole; j += panel) {
      for (Index row = band; row < band_end; ++row) {
        for (Index v = 0; v < panel; v += lanes)
          hn::StoreU(hn::LoadU(floats, b.data + row * b.stride + j + v), floats,
                     room + j * k + row * panel + v);
      }
    }
    for (Index row = band; whole < n && row < band_end; ++row)
      std::copy_n(b.data + row * b.stride + whole, n - whole, room + whole * k + row * panel);
  }
  return {room, panel, step};
}

}  // namespace milgrad::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace milgrad::kernels {

HWY_EXPORT(lane_count);
HWY_EXPORT(panel_columns);
HWY_EXPORT(run_panels);
HWY_EXPORT(transpose_matrix);
HWY_EXPORT(pack_panels);

Index vector_width() { return HWY_DYNAMIC_DISPATCH(lane_count)(); }
Index panel_width() { return HWY_DYNAMIC_DISPATCH(panel_columns)(); }

void multiply_tiles(const TileProduct& product) {
  const Index parts = (product.k + panel_depth - 1) / panel_depth;
  for (Index i = 0; i < parts; ++i) {
    const Index begin = product.k * i / parts;
    TileProduct part = product;
    part.k = product.k * (i + 1) / parts - begin;
    part.a.columns += begin;
    part.b.data += begin * product.b.stride;
    part.add = product.add || i > 0;
    HWY_DYNAMIC_DISPATCH(run_panels)(part);
  }
}

Panels pack(detail::MatrixView<float> b, Index k, Index n, float* room) {
  return HWY_DYNAMIC_DISPATCH(pack_panels)(b, k, n, room);
}

void transpose(const float* from, Index from_stride, Index rows, Index columns, float* to, Index to_stride) {
  HWY_DYNAMIC_DISPATCH(transpose_matrix)(from, from_stride, rows, columns, to, to_stride);
}

}  // namespace milgrad::kernels
#endif
