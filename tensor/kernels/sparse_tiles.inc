// A tile product that skips a's zeros, which after a ReLU are half of its numbers or more. One row is taken
// at a time, and a bit mask lists its terms. They are added in the dense tiles' order, so the bits are the
// same.

constexpr int sparse_vectors = 8;  // enough sums that no addition waits for another
constexpr Index sparse_columns = sparse_vectors * lanes;
/// So many rows of b, with those columns, take half of the first cache.
constexpr Index run_length = lanes == 16 ? 32 : 64;

/// Bit i is set unless x[i] is 0.
HWY_INLINE std::uint64_t nonzero_bits(const float* x, Index count) {
  std::uint64_t all = 0;
  for_each_vector(count, [&](auto tag, Index i) MILGRAD_INLINED {
    std::uint8_t bits[8] = {};
    hn::StoreMaskBits(tag, hn::Not(hn::Eq(hn::LoadU(tag, x + i), hn::Zero(tag))), bits);
    all |= (std::uint64_t{bits[0]} | std::uint64_t{bits[1]} << 8) << i;
  });
  return all;
}

/// Whether a's terms lie side by side in each run, and a sample of them has enough zeros.
bool is_sparse(const TileProduct& p) {
  constexpr Index fewest_rows = 32, samples = 8;  // fewer rows do not pay for the copy of b
  if (p.m < fewest_rows || p.n < sparse_columns || p.k < run_length) return false;
  for (Index k = 1; k < p.k; ++k) {
    if (k % run_length != 0 && p.a.columns[k] != p.a.columns[k - 1] + 1) return false;
  }
  Index nonzero = 0;
  for (Index i = 0; i < samples; ++i) {
    const Index column = p.a.columns[i % (p.k / run_length) * run_length];
    nonzero += std::popcount(nonzero_bits(p.a.data + p.a.rows[p.m * i / samples] + column, run_length));
  }
  return 8 * nonzero <= 5 * samples * run_length;
}

template <class Visit>
HWY_INLINE void for_each_sparse_vector(Visit visit) {
  MILGRAD_UNROLL(8)
  for (int v = 0; v < sparse_vectors; ++v) visit(v);
}

/// Where vector v of row k starts, in the columns from j on.
HWY_INLINE const float* vector_of(const Panels& b, Index k, Index j, int v) {
  return b.data + (j / panel + v / tile_vectors) * b.panel_step + k * b.stride + v % tile_vectors * lanes;
}

/// Copies rows of b side by side. False if a number is not finite: 0 times that is NaN, and cannot be
/// skipped.
HWY_INLINE bool copy_run(const Panels& b, Range terms, Index j, float* to) {
  auto finite = hn::FirstN(floats, lanes);
  for (Index k = terms.begin; k < terms.end; ++k, to += sparse_columns) {
    for_each_sparse_vector([&](int v) MILGRAD_INLINED {
      const Vector x = hn::LoadU(floats, vector_of(b, k, j, v));
      finite = hn::And(finite, hn::Eq(hn::Sub(x, x), hn::Zero(floats)));
      hn::Store(x, floats, to + v * lanes);
    });
  }
  return hn::AllTrue(floats, finite);
}

/// Adds a run of terms to the columns from j on. Between runs the sums wait in `waiting`, [m,
/// sparse_columns].
HWY_NOINLINE void add_run(const TileProduct& product, Range terms, Index j, const std::uint64_t* masks,
                          float* waiting) {
  const TileProduct p = product;  // a copy, which no store can change
  HWY_ALIGN float b[run_length * sparse_columns];
  const std::uint64_t forced = copy_run(p.b, terms, j, b) ? 0 : ~0ULL >> (64 - (terms.end - terms.begin));
  const bool is_first = terms.begin == 0, is_last = terms.end == p.k;
  const bool has_next = !is_last || j + 2 * sparse_columns <= p.n;
  const float* terms_of_a = p.a.data + p.a.columns[terms.begin];
  for (Index i = 0; i < p.m; ++i, waiting += sparse_columns) {
    const float *a = terms_of_a + p.a.rows[i], *next_a = terms_of_a + p.a.rows[std::min(i + 1, p.m - 1)];
    float* c = p.c.data + p.c.rows[i] + j;
    for (Index at = 0; at < run_length; at += 16) __builtin_prefetch(next_a + at);
    for (Index at = 0; is_last && at < sparse_columns; at += 16) __builtin_prefetch(c + at);
    for (Index k = i; has_next && k < run_length; k += p.m) {
      for (int v = 0; v < sparse_vectors; v += 16 / lanes)
        __builtin_prefetch(
            is_last ? vector_of(p.b, k, j + sparse_columns, v) : vector_of(p.b, terms.end + k, j, v), 0, 2);
    }

    Vector sums[sparse_vectors];
    for_each_sparse_vector([&](int v) MILGRAD_INLINED {
      sums[v] = is_first ? hn::Zero(floats) : hn::Load(floats, waiting + v * lanes);
    });
    for (std::uint64_t left = masks[i] | forced; left != 0; left &= left - 1) {
      const Index k = std::countr_zero(left);
      const float* row = b + k * sparse_columns;
      for_each_sparse_vector([&](int v) MILGRAD_INLINED {
        sums[v] = hn::MulAdd(hn::Set(floats, a[k]), hn::Load(floats, row + v * lanes), sums[v]);
      });
    }
    const float* start = !is_last ? nullptr : p.add ? c : p.bias != nullptr ? p.bias + j : nullptr;
    float* to = is_last ? c : waiting;
    for_each_sparse_vector([&](int v) MILGRAD_INLINED {
      const Vector sum = start == nullptr ? sums[v] : hn::Add(sums[v], hn::LoadU(floats, start + v * lanes));
      hn::StoreU(sum, floats, to + v * lanes);
    });
  }
}

Index multiply_sparse(const TileProduct& p) {
  if (!is_sparse(p)) return 0;
  const Index runs = (p.k + run_length - 1) / run_length, columns = p.n / sparse_columns * sparse_columns;
  const auto terms = [&](Index run) {
    return Range{run * run_length, std::min(p.k, (run + 1) * run_length)};
  };
  const Buffer<std::uint64_t> masks(runs * p.m);
  const Buffer<float> waiting(p.m * sparse_columns);
  for (Index i = 0; i < p.m; ++i) {
    for (Index run = 0; run < runs; ++run) {
      const auto [begin, end] = terms(run);
      masks[run * p.m + i] = nonzero_bits(p.a.data + p.a.rows[i] + p.a.columns[begin], end - begin);
    }
  }
  for (Index j = 0; j < columns; j += sparse_columns) {
    for (Index run = 0; run < runs; ++run) add_run(p, terms(run), j, &masks[run * p.m], waiting.data());
  }
  return columns;
}
