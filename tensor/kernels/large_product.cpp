// Products with no short side, on the tiles. Unlike BLAS, they read a where it lies, add the bias on the way,
// and skip zeros.
#include <milgrad/tensor/kernels/tiles.hpp>

namespace milgrad::kernels {
namespace {

constexpr Index cached_columns = 1024;  // of b, which stay in the third cache

/// On this thread.
void multiply_in_blocks(const Product<float>& p) {
  constexpr Index cached_rows = 32 * tile_rows;
  const Index parts = (p.k + panel_depth - 1) / panel_depth, depth = round_up((p.k + parts - 1) / parts, 64);
  const Index rows = round_up(1 + (p.m - 1) / (1 + (p.m - 1) / cached_rows), tile_rows);
  const Index a_stride = p.a.transposed ? odd_lines(depth) : p.a.stride;
  const Buffer<float> b_room(packed_size(depth, std::min(p.n, cached_columns))),
      a_room(p.a.transposed ? rows * a_stride : 1);
  const std::vector<Index> a_rows = steps(rows, a_stride), a_columns = steps(depth, 1),
                           c_rows = steps(rows, p.c_stride);
  for (Index j = 0; j < p.n; j += cached_columns) {
    for (Index k = 0; k < p.k; k += depth) {
      const Product<float> block =
          p.columns(j, std::min(j + cached_columns, p.n)).terms(k, std::min(k + depth, p.k));
      const Panels b = pack(block.b, block.k, block.n, b_room.data());
      for (Index i = 0; i < p.m; i += rows) {
        const Product<float> part = block.rows(i, std::min(i + rows, p.m));
        if (p.a.transposed) transpose(part.a.data, p.a.stride, part.k, part.m, a_room.data(), a_stride);
        multiply_tiles({.a = {p.a.transposed ? a_room.data() : part.a.data, a_rows.data(), a_columns.data()},
                        .b = b,
                        .c = {part.c, c_rows.data()},
                        .m = part.m,
                        .n = part.n,
                        .k = part.k,
                        .bias = part.bias,
                        .add = k > 0,
                        .b_is_far = true});
      }
    }
  }
}

/// Estimated from a sample.
double zero_share(detail::MatrixView<float> x, Index rows, Index columns) {
  constexpr Index samples = 256;
  Index zeros = 0;
  for (Index i = 0; i < samples; ++i)
    zeros += *x.from(rows * i / samples, 37 * i % columns).data == 0 ? 1 : 0;
  return double(zeros) / samples;
}

}  // namespace

bool multiply_large(const Product<float>& p) {
  if (vector_width() < 8) return false;  // on Arm, OpenBLAS may have wider units than these kernels
  // Only a's zeros are skipped. A weight's gradient may have more in b, and is small enough to turn.
  const bool is_turned = p.bias == nullptr && p.k >= std::max(p.m, p.n) &&
                         zero_share(p.b, p.k, p.n) >= zero_share(p.a, p.m, p.k) + 0.25;
  if (!is_turned) {
    detail::share_product(p, multiply_in_blocks);
    return true;
  }
  const Buffer<float> turned(p.n * p.m);  // c' = b' a'
  detail::share_product(Product<float>{p.b.transpose(), p.a.transpose(), turned.data(), p.m, p.n, p.m, p.k},
                        multiply_in_blocks);
  transpose(turned.data(), p.m, p.n, p.m, p.c, p.c_stride);
  return true;
}

}  // namespace milgrad::kernels
