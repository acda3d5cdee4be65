#pragma once

#include <vector>

#include <milgrad/tensor/runtime/threads.hpp>

namespace milgrad::kernels {

/// Element (i, j) is data[i * stride + j], or data[j * stride + i] if transposed.
template <class T>
struct Matrix {
  const T* data;
  Index stride;
  bool transposed;

  Index row_step() const { return transposed ? 1 : stride; }
  Index column_step() const { return transposed ? stride : 1; }
};

/// c = a b + bias.  a: [m, k], b: [k, n], bias: [n] or null, c: [m, n], contiguous
template <class T>
struct Product {
  Matrix<T> a, b;
  const T* bias;
  T* c;
  Index m, n, k;
};

void multiply(const Product<float>& product);
void multiply(const Product<double>& product);

/// Products of one size. Many are shared among the threads whole, and a few are each split.
template <class T>
void multiply_all(const std::vector<Product<T>>& products) {
  const Index work = products[0].m * products[0].n * products[0].k;
  parallel_for(std::ssize(products), std::max<Index>(2, (1 << 18) / work), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) multiply(products[i]);
  });
}

/// For products with one short side, where BLAS would spend its time packing. False if it does not apply.
bool multiply_thin(const Product<float>& product);

}  // namespace milgrad::kernels
