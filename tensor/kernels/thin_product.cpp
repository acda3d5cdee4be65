// Products with one short side, such as a small bag times a weight matrix. BLAS would spend much of its time
// copying both operands into its own layout. Here an operand is copied only if it is read many times.
#include <milgrad/tensor/kernels/tiles.hpp>

namespace milgrad::kernels {
namespace {

constexpr Index longest_thin_side = 192;
constexpr Index few = 32;                         // so many rows, or terms, do not pay for a copy
constexpr Index rows_at_a_time = 16 * tile_rows;  // of a, which stay in the second cache

/// For b in panels, with at most `panel_depth` terms.
void multiply_rows(const Product<float>& p, Panels b, bool add) {
  const Index rows = std::min(rows_at_a_time, p.m);
  Index a_rows[rows_at_a_time], a_columns[panel_depth], c_rows[rows_at_a_time];
  fill_steps(a_rows, rows, p.a.row_step());
  fill_steps(a_columns, p.k, p.a.column_step());
  fill_steps(c_rows, rows, p.c_stride);
  for (Index i = 0; i < p.m; i += rows) {
    const Product<float> part = p.rows(i, std::min(i + rows, p.m));
    multiply_tiles({{part.a.data, a_rows, a_columns}, b, {part.c, c_rows}, part.m, p.n, p.k, p.bias, add});
  }
}

/// b is read where it lies, in bands of so few rows that the prefetcher can follow them all.
void multiply_in_place(const Product<float>& p, bool add) {
  for (Index k = 0; k < p.k; k += few) {
    const Product<float> band = p.terms(k, std::min(k + few, p.k));
    multiply_rows(band, {band.b.data, p.b.stride, panel_width()}, add || k > 0);
  }
}

/// b is packed, a block at a time.
void multiply_packed(const Product<float>& p, bool add) {
  constexpr Index block_size = 48 << 10;  // fits in the second cache
  const Index parts = (p.k + panel_depth - 1) / panel_depth, depth = (p.k + parts - 1) / parts;
  const Index blocks = (p.n * depth + block_size - 1) / block_size;
  const Index width = round_up((p.n + blocks - 1) / blocks, panel_width());
  const Buffer<float> room(packed_size(depth, width));
  for (Index j = 0; j < p.n; j += width) {
    for (Index k = 0; k < p.k; k += depth) {
      const Product<float> block = p.columns(j, std::min(j + width, p.n)).terms(k, std::min(k + depth, p.k));
      multiply_rows(block, pack(block.b, block.k, block.n, room.data()), add || k > 0);
    }
  }
}

/// The largest of the three matrices, usually a layer's weights or their gradient, is cut by its rows, as
/// Adam cuts it. Each core then keeps its own part in its own cache.
detail::Cut cut_of(const Product<float>& p) {
  using enum detail::Cut;
  const bool c_is_largest = p.k <= std::min(p.m, p.n), a_is_largest = p.n <= p.m;
  if (c_is_largest) return rows;
  if (a_is_largest) return p.a.transposed ? terms : rows;
  return p.b.transposed ? columns : terms;
}

}  // namespace

void multiply_here(const Product<float>& p, bool add) {
  const bool rows_meet_rows = !p.a.transposed && p.b.transposed && p.k >= vector_width();
  if (rows_meet_rows && !add && (p.m <= few || p.n <= 4)) return multiply_by_dots(p);
  const Index width = vector_width();
  const bool in_place = !p.b.transposed && (p.m <= few || p.k <= few) && p.n >= width;
  if (!in_place || (add && p.n % width != 0)) return multiply_packed(p, add);
  // b can only be read in whole vectors, so the last one ends with the row, and computes some columns again.
  multiply_in_place(p.columns(0, p.n - p.n % width), add);
  if (p.n % width != 0) multiply_in_place(p.columns(p.n - width, p.n), false);
}

bool multiply_thin(const Product<float>& product) {
  Product<float> p = product;
  if (p.n == 1 && p.b.stride == 1) p.b = {p.b.data, p.k, true};  // a column is also a transposed row
  if (p.k == 1 && p.b.stride == 1) p.b = {p.b.data, p.n, false};
  const Index shortest = std::min({p.m, p.n, p.k}), work = p.m * p.n * p.k;
  if (shortest > longest_thin_side) return false;

  const Index grain = std::min<Index>(smallest_shared * shortest, 1 << 22) / 2;
  multiply_in_pieces(p, cut_of(p), pieces_for(work, grain),
                     [](const Product<float>& piece) { multiply_here(piece); });
  return true;
}

}  // namespace milgrad::kernels
