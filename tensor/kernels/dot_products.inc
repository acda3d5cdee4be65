// a b' where a or b has few rows: each result is a dot product of two contiguous rows, with no copy.

constexpr int dot_rows = 5;
constexpr int dot_columns = lanes == 16 ? 4 : 2;  // AVX-512 has 32 registers, the others 16

/// `rows` x `dot_columns` results from (i, j) on. Columns past the last repeat it.
template <int rows>
void dot_tile(const Product<float>& p, Index i, Index j) {
  const float *a = p.a.data + i * p.a.stride, *b[dot_columns];
  for (int w = 0; w < dot_columns; ++w) b[w] = p.b.data + std::min(j + w, p.n - 1) * p.b.stride;

  // The sums start with the terms that fill no whole vector: the top lanes of the vector that ends the row.
  const Index whole = p.k / lanes * lanes, last_vector = p.k - lanes;
  const auto left_over = hn::Not(hn::FirstN(floats, whole - last_vector));
  Vector sums[rows][dot_columns];
  for (int r = 0; r < rows; ++r) {
    const Vector x = hn::LoadU(floats, a + r * p.a.stride + last_vector);
    for (int w = 0; w < dot_columns; ++w)
      sums[r][w] = hn::IfThenElseZero(left_over, hn::Mul(x, hn::LoadU(floats, b[w] + last_vector)));
  }
  for (Index k = 0; k < whole; k += lanes) {
    Vector y[dot_columns];
    for (int w = 0; w < dot_columns; ++w) y[w] = hn::LoadU(floats, b[w] + k);
    for (int r = 0; r < rows; ++r) {
      const Vector x = hn::LoadU(floats, a + r * p.a.stride + k);
      for (int w = 0; w < dot_columns; ++w) sums[r][w] = hn::MulAdd(x, y[w], sums[r][w]);
    }
  }
  MILGRAD_UNROLL(8)
  for (int w = 0; w < dot_columns; ++w) {
    const Index column = std::min(j + w, p.n - 1);
    const float bias = p.bias != nullptr ? p.bias[column] : 0;
    MILGRAD_UNROLL(8)
    for (int r = 0; r < rows; ++r)
      p.c[(i + r) * p.c_stride + column] = hn::GetLane(hn::SumOfLanes(floats, sums[r][w])) + bias;
  }
}

void multiply_by_dots(const Product<float>& p) {
  note_target(HWY_TARGET);
  constexpr std::array tile_of = {dot_tile<1>, dot_tile<2>, dot_tile<3>, dot_tile<4>, dot_tile<dot_rows>};
  for (Index j = 0; j < p.n; j += dot_columns) {
    for (Index i = 0; i < p.m;) {
      Index rows = std::min<Index>(p.m - i, dot_rows);
      if (p.m - i == dot_rows + 1) rows = 3;  // one row alone would wait on its own additions
      tile_of[rows - 1](p, i, j);
      i += rows;
    }
  }
}
