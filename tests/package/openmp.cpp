// With OpenBLAS's OpenMP build, a product must leave the program's own thread count as it was.
#include <milgrad/tensor/matmul.hpp>

extern "C" int omp_get_max_threads();
extern "C" void omp_set_num_threads(int);

int main() {
  omp_set_num_threads(3);
  const milgrad::Tensor x = milgrad::Tensor::ones({600, 600});
  return matmul(x, x).at({0, 0}) == 600 && omp_get_max_threads() == 3 ? 0 : 1;
}
