#pragma once

#include <milgrad/tensor/shape.hpp>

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

/// For products with one short side, where BLAS would spend its time packing. False if it does not apply.
bool multiply_thin(const Product<float>& product);

}  // namespace milgrad::kernels
