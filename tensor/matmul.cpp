#include <milgrad/tensor/matmul.hpp>

#include <milgrad/tensor/runtime/product.hpp>
#include <milgrad/tensor/views.hpp>

namespace milgrad {
namespace {

/// BLAS needs the rows, or else the columns, to be contiguous and not to overlap.
bool lies_by_rows(const Tensor& x) {
  return (x.size(1) == 1 || x.strides()[1] == 1) && (x.size(0) == 1 || x.strides()[0] >= x.size(1));
}

Tensor fit_for_blas(const Tensor& x) { return lies_by_rows(x) || lies_by_rows(transpose(x)) ? x : x.clone(); }

template <class T>
kernels::Matrix<T> as_matrix(const Tensor& x) {
  const bool transposed = !lies_by_rows(x);
  const Index outer = transposed ? 1 : 0;
  return {x.data<T>(), x.size(outer) == 1 ? x.size(1 - outer) : x.strides()[outer], transposed};
}

/// a b, plus `bias` in each row if it is defined.
Tensor product(const Tensor& a, const Tensor& b, const Tensor& bias) {
  const Tensor left = fit_for_blas(a), right = fit_for_blas(b);
  Tensor c = Tensor::empty({a.size(0), b.size(1)}, a.dtype());
  with_dtype(a.dtype(), [&]<class T>(T) {
    kernels::multiply(kernels::Product<T>{.a = as_matrix<T>(left),
                                          .b = as_matrix<T>(right),
                                          .bias = bias.defined() ? bias.data<T>() : nullptr,
                                          .c = c.mutable_data<T>(),
                                          .m = a.size(0),
                                          .n = b.size(1),
                                          .k = a.size(1)});
  });
  return c;
}

}  // namespace

Tensor matmul(const Tensor& a, const Tensor& b) {
  require(a.rank() == 2 && b.rank() == 2, "matmul: both inputs need two axes: {} x {}", a.shape(), b.shape());
  require(a.size(1) == b.size(0), "matmul: inner dimensions differ: {} x {}", a.shape(), b.shape());
  return product(a, b, {});
}

Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias) {
  require(x.rank() == 2 && weight.rank() == 2 && x.size(1) == weight.size(1) &&
              bias.shape() == Shape{weight.size(0)},
          "linear: needs input [rows, in], weight [out, in] and bias [out], not {}, {} and {}", x.shape(),
          weight.shape(), bias.shape());
  return product(x, transpose(weight), bias.contiguous());
}

}  // namespace milgrad
