// Prints the thread counts of a program's own OpenMP loop and, with OWN_BLAS, of its own OpenBLAS. They must
// be the same with WITH_MILGRAD as without.
#include <cstdio>

#ifdef WITH_MILGRAD
#include <milgrad/tensor/matmul.hpp>
#endif

extern "C" int openblas_get_num_threads();
extern "C" void cblas_sgemm(int, int, int, int, int, int, float, const float*, int, const float*, int, float,
                            float*, int);

int main() {
#ifdef WITH_MILGRAD
  const milgrad::Tensor x = milgrad::Tensor::ones({600, 600}, milgrad::DType::float64);
  if (matmul(x, x).at({0, 0}) != 600) return 1;
#endif
  int threads = 0;
#pragma omp parallel reduction(+ : threads)
  ++threads;
  std::printf("OpenMP: %d\n", threads);
#ifdef OWN_BLAS
  constexpr int side = 300, by_rows = 101, as_it_is = 111;
  static float a[side * side], c[side * side];
  cblas_sgemm(by_rows, as_it_is, as_it_is, side, side, side, 1, a, side, a, side, 0, c, side);
  std::printf("OpenBLAS: %d\n", openblas_get_num_threads());
#endif
}
