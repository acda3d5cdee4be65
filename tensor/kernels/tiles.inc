// The functions of tiles.hpp that work on vectors.

constexpr int tile_vectors = lanes == 16 ? 4 : 2;  // AVX-512 has 32 registers, the others 16
constexpr Index panel = tile_vectors * lanes;
constexpr Index block_columns = 64;
constexpr Index shallow = 16;  // with so few terms, the time goes to storing the result

/// Stores a row of a tile whose last vector reaches past the last column.
HWY_NOINLINE void store_short_row(const TileProduct& p, const float* sums, float* c, Index j) {
  const float* start = p.add ? c : p.bias != nullptr ? p.bias + j : nullptr;
  for_each_vector(p.n - j, [&](auto tag, Index at) HWY_ATTR {
    const auto sum = hn::LoadU(tag, sums + at);
    hn::StoreU(start == nullptr ? sum : hn::Add(sum, hn::LoadU(tag, start + at)), tag, c + at);
  });
}

/// Calls visit(row, vector) for a tile. It must be unrolled, or the sums would not stay in registers.
template <int rows, int vectors, class Visit>
HWY_INLINE void for_each_sum(Visit visit) {
  MILGRAD_UNROLL(8)
  for (int r = 0; r < rows; ++r) {
    MILGRAD_UNROLL(4)
    for (int v = 0; v < vectors; ++v) visit(r, v);
  }
}

struct Range {
  Index begin, end;
};

template <int rows, int vectors>
HWY_NOINLINE void run_tiles(const TileProduct& product, Range down, Range across) {
  const TileProduct p = product;  // a copy, which no store can change
  if (p.k < 1) __builtin_unreachable();
  // Each term fetches a few bytes of the panels that come after these, so that all tiles together fetch them
  // all.
  const Index panels = 1 + (across.end - across.begin - 1) / panel;
  const Index ahead_step = p.b_is_far ? 1 + (4 * panel * rows - 1) / p.m : 0;
  const char* ahead = reinterpret_cast<const char*>(p.b.data);
  if (p.b_is_far)
    ahead +=
        4 * p.b.panel_step * (across.begin / panel + panels) + 4 * p.b.panel_step * panels * down.begin / p.m;
  for (Index i = down.begin; i < down.end; i += rows) {
    const float *a[rows], *panel_start = p.b.data + across.begin / panel * p.b.panel_step;
    float* c[rows];
    for_each_sum<rows, 1>([&](int r, int) MILGRAD_INLINED {
      a[r] = p.a.data + p.a.rows[i + r];
      c[r] = p.c.data + p.c.rows[i + r];
    });
    for (Index j = across.begin; j < across.end; j += panel, panel_start += p.b.panel_step) {
      Vector sums[rows][vectors];
      for_each_sum<rows, vectors>([&](int r, int v) MILGRAD_INLINED { sums[r][v] = hn::Zero(floats); });
      if (p.k > 2 * shallow) {
        for_each_sum<rows, (vectors * lanes + 15) / 16>(
            [&](int r, int line) MILGRAD_INLINED { __builtin_prefetch(c[r] + j + 16 * line); });
      }

      const float* b = panel_start;
      MILGRAD_UNROLL(4)  // unrolled by hand, GCC would keep one of the sums in memory
      for (Index k = 0; k < p.k; ++k, b += p.b.stride, ahead += ahead_step) {
        __builtin_prefetch(ahead, 0, 2);
        const Index column = p.a.columns[k];
        for_each_sum<rows, vectors>([&](int r, int v) MILGRAD_INLINED {
          sums[r][v] =
              hn::MulAdd(hn::Set(floats, a[r][column]), hn::LoadU(floats, b + v * lanes), sums[r][v]);
        });
      }

      if (j + vectors * lanes > p.n) {
        float spilled[rows][vectors * lanes];
        for_each_sum<rows, vectors>(
            [&](int r, int v) MILGRAD_INLINED { hn::StoreU(sums[r][v], floats, spilled[r] + v * lanes); });
        for_each_sum<rows, 1>([&](int r, int)
                                  MILGRAD_INLINED { store_short_row(product, spilled[r], c[r] + j, j); });
      } else if (p.add || p.bias != nullptr) {
        for_each_sum<rows, vectors>([&](int r, int v) MILGRAD_INLINED {
          const Vector start = hn::LoadU(floats, (p.add ? c[r] : p.bias) + j + v * lanes);
          hn::StoreU(hn::Add(sums[r][v], start), floats, c[r] + j + v * lanes);
        });
      } else {
        for_each_sum<rows, vectors>(
            [&](int r, int v) MILGRAD_INLINED { hn::StoreU(sums[r][v], floats, c[r] + j + v * lanes); });
      }
    }
  }
}

/// All rows of some panels, with the narrowest tiles that cover them.
template <int vectors = tile_vectors>
HWY_INLINE void run_columns(const TileProduct& p, Range across) {
  if constexpr (vectors > 1) {
    if (p.n - across.begin <= (vectors - 1) * lanes) return run_columns<vectors - 1>(p, across);
  }
  // A tile of few rows waits on its own additions. So the last 7 to 10 rows make two even tiles.
  const Index left_over = p.m % tile_rows;
  Index i = p.m - left_over;
  if (i > 0 && left_over >= 1 && left_over <= 4) i -= tile_rows;
  if (i > 0) run_tiles<tile_rows, vectors>(p, {0, i}, across);
  while (i < p.m) {
    const Index rows = p.m - i > tile_rows ? (p.m - i + 1) / 2 : p.m - i;
    if (rows == 5) run_tiles<5, vectors>(p, {i, i + rows}, across);
    if (rows == 4) run_tiles<4, vectors>(p, {i, i + rows}, across);
    if (rows == 3) run_tiles<3, vectors>(p, {i, i + rows}, across);
    if (rows < 3) run_tiles<1, vectors>(p, {i, i + rows}, across);
    i += rows;
  }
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

/// In sparse_tiles.inc. Returns how many columns it has done: none, unless a has many zeros.
Index multiply_sparse(const TileProduct& p);

Index vector_width() { return lanes; }
Index panel_width() { return panel; }

void multiply_tiles(const TileProduct& whole) {
  note_target(HWY_TARGET);
  const Index parts = (whole.k + panel_depth - 1) / panel_depth;
  for (Index i = 0; i < parts; ++i) {
    const Index begin = whole.k * i / parts;
    TileProduct p = whole;
    p.k = whole.k * (i + 1) / parts - begin;
    p.a.columns += begin;
    p.b.data += begin * whole.b.stride;
    p.add = whole.add || i > 0;
    // A shallow product is written along its rows. A deep one goes down a block of panels, which stays in the
    // cache.
    const Index whole_panels = p.n / panel * panel, block = p.k <= shallow ? p.n : block_columns;
    for (Index j = multiply_sparse(p); j < whole_panels; j += block)
      run_columns(p, {j, std::min(j + block, whole_panels)});
    if (whole_panels < p.n) run_columns(p, {whole_panels, p.n});
  }
}

void transpose(const float* from, Index from_stride, Index rows, Index columns, float* to, Index to_stride) {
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

Panels pack(detail::MatrixView<float> b, Index k, Index n, float* room) {
  const Index whole = n / panel * panel, step = k * panel;
  if (whole < n) std::fill_n(room + whole * k, step, 0.0F);
  if (b.transposed) {
    for (Index j = 0; j < n; j += panel)
      transpose(b.from(0, j).data, b.stride, std::min(panel, n - j), k, room + j * k, panel);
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
