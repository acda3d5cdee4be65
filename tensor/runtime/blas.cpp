// Products on OpenBLAS. Its own threads make small products slower, so it gets one, and the pool splits the
// work.
#include <cblas.h>

#include <limits>
#include <mutex>

#include <milgrad/tensor/runtime.hpp>
#include <milgrad/tensor/runtime/product.hpp>
#include <milgrad/tensor/runtime/threads.hpp>

namespace milgrad::kernels {
namespace {

/// Once on each thread, since the OpenMP build of OpenBLAS keeps this setting for each.
void keep_blas_on_one_thread() {
  static std::mutex mutex;
  thread_local bool done = false;
  if (done) return;
  const std::lock_guard lock(mutex);
  if (openblas_get_num_threads() != 1 || openblas_get_parallel() == OPENBLAS_OPENMP)
    openblas_set_num_threads(1);
  done = true;
}

/// Computes the block of c with `rows` rows from row i on, and `columns` columns from column j on.
template <class T, class Gemm>
void multiply_block(const Product<T>& p, Gemm gemm, Index i, Index rows, Index j, Index columns) {
  keep_blas_on_one_thread();
  T* c = p.c + i * p.n + j;
  for (Index row = 0; p.bias != nullptr && row < rows; ++row) std::copy_n(p.bias + j, columns, c + row * p.n);
  gemm(CblasRowMajor, p.a.transposed ? CblasTrans : CblasNoTrans, p.b.transposed ? CblasTrans : CblasNoTrans,
       blasint(rows), blasint(columns), blasint(p.k), 1, p.a.data + i * p.a.row_step(), blasint(p.a.stride),
       p.b.data + j * p.b.column_step(), blasint(p.b.stride), p.bias != nullptr ? 1 : 0, c, blasint(p.n));
}

template <class T, class Gemm>
void multiply_on_blas(const Product<T>& p, Gemm gemm) {
  require(std::max({p.m, p.n, p.k, p.a.stride, p.b.stride}) <= std::numeric_limits<blasint>::max(),
          "matmul: a side is too long for BLAS");
  constexpr Index work_per_thread = 1 << 19;
  const Index grain = std::max<Index>(16, work_per_thread / (std::min(p.m, p.n) * p.k));
  parallel_for(std::max(p.m, p.n), grain, [&](Index begin, Index end) {
    p.m >= p.n ? multiply_block(p, gemm, begin, end - begin, 0, p.n)
               : multiply_block(p, gemm, 0, p.m, begin, end - begin);
  });
}

}  // namespace

void multiply(const Product<float>& product) {
  if (reference_kernels() || !multiply_thin(product)) multiply_on_blas(product, cblas_sgemm);
}

void multiply(const Product<double>& product) { multiply_on_blas(product, cblas_dgemm); }

}  // namespace milgrad::kernels

std::string milgrad::blas_kernel() { return openblas_get_corename(); }

std::string milgrad::blas_advice() {
  const std::string best = instruction_sets().front(), kernel = blas_kernel();
  const std::string_view before_avx2 =
      "Prescott Core2 Penryn Dunnington Nehalem Sandybridge Atom Opteron Barcelona";
  if (!best.starts_with("avx") || before_avx2.find(kernel) == std::string_view::npos) return "";
  return fmt::format(
      "OpenBLAS picked its {} kernel on a CPU with {}, so large products are several times slower than they "
      "could be. Set OPENBLAS_CORETYPE={}, or install a newer OpenBLAS.",
      kernel, best, best == "avx512" ? "SkylakeX" : "Haswell");
}
