// Products on OpenBLAS, one piece to a call.
#include <limits>

#include <milgrad/tensor/runtime/openblas.hpp>
#include <milgrad/tensor/runtime/product.hpp>

namespace milgrad::detail {
namespace {

template <class T, class Gemm>
void call_gemm(Gemm gemm, const Product<T>& p) {
  for (Index row = 0; p.bias != nullptr && row < p.m; ++row) std::copy_n(p.bias, p.n, p.c + row * p.c_stride);
  gemm(CblasRowMajor, p.a.transposed ? CblasTrans : CblasNoTrans, p.b.transposed ? CblasTrans : CblasNoTrans,
       blasint(p.m), blasint(p.n), blasint(p.k), 1, p.a.data, blasint(p.a.stride), p.b.data,
       blasint(p.b.stride), p.bias != nullptr ? 1 : 0, p.c, blasint(p.c_stride));
}

/// Every piece packs the matrix that is not cut, so it is the longest side that is cut.
template <class T, class Multiply>
void share_product(const Product<T>& p, Multiply multiply) {
  require(std::max({p.m, p.n, p.k, p.a.stride, p.b.stride}) <= std::numeric_limits<blasint>::max(),
          "matmul: a side is too long for BLAS");
  constexpr Index work_per_piece = 1 << 19, long_piece = 1024;
  const Index longer = std::max(p.m, p.n);
  Index pieces = pieces_for(longer, std::max<Index>(16, work_per_piece / (std::min(p.m, p.n) * p.k)));
  const bool by_terms = p.k > 2 * longer && p.k >= pieces * long_piece / 2;
  // With spare pieces, a thread that is held up (by one that reads ahead, say) does not hold up the rest.
  if (pieces > 1) pieces *= std::clamp<Index>((by_terms ? p.k : longer) / (pieces * long_piece), 1, 4);
  multiply_in_pieces(p, by_terms ? Cut::terms : p.m >= p.n ? Cut::rows : Cut::columns, pieces, multiply);
}

}  // namespace

void multiply_on_blas(const Product<float>& product) {
  share_product(product, [](const Product<float>& piece) { call_gemm(BlasCall().sgemm, piece); });
}

void multiply_on_blas(const Product<double>& product) {
  share_product(product, [](const Product<double>& piece) { call_gemm(BlasCall().dgemm, piece); });
}

}  // namespace milgrad::detail
