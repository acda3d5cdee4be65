#include <milgrad/tensor/matmul.hpp>

#include <milgrad/tensor/kernels/fast.hpp>
#include <milgrad/tensor/runtime/product.hpp>
#include <milgrad/tensor/views.hpp>

namespace milgrad {
namespace {

/// BLAS needs the rows, or else the columns, to be contiguous and not to overlap.
bool lies_by_rows(const Tensor& x) {
  const Index row_step = x.strides()[x.rank() - 2], column_step = x.strides()[x.rank() - 1];
  return (x.size(-1) == 1 || column_step == 1) && (x.size(-2) == 1 || row_step >= x.size(-1));
}

Tensor fit_for_blas(const Tensor& x) { return lies_by_rows(x) || lies_by_rows(transpose(x)) ? x : x.clone(); }

/// The matrix of x at a position of the batch. An axis that x lacks, or has at size 1, is broadcast.
template <class T>
detail::MatrixView<T> matrix_at(const Tensor& x, const Shape& position) {
  const T* data = x.data<T>();
  const Index lacking = position.rank() + 2 - x.rank();
  for (Index axis = 0; axis < x.rank() - 2; ++axis) {
    if (x.size(axis) > 1) data += position[lacking + axis] * x.strides()[axis];
  }
  const bool transposed = !lies_by_rows(x);
  const Index outer = x.rank() - (transposed ? 1 : 2), inner = x.rank() - (transposed ? 2 : 1);
  return {data, x.size(outer) == 1 ? x.size(inner) : x.strides()[outer], transposed};
}

/// a b, plus `bias` in each row if it is defined.
Tensor product(const Tensor& a, const Tensor& b, const Tensor& bias) {
  const Tensor left = fit_for_blas(a), right = fit_for_blas(b);
  const Shape batch =
      detail::broadcast_shapes(detail::batch_axes(a.shape()), detail::batch_axes(b.shape()), "matmul");
  const Index m = a.size(-2), n = b.size(-1), k = a.size(-1);
  Tensor c = Tensor::empty(batch.inserting(batch.rank(), m).inserting(batch.rank() + 1, n), a.dtype());
  with_dtype(a.dtype(), [&]<class T>(T) {
    std::vector<detail::Product<T>> products;
    for (Index i = 0; i < batch.count(); ++i) {
      const Shape position = unravel(i, batch);
      products.push_back({matrix_at<T>(left, position), matrix_at<T>(right, position),
                          c.mutable_data<T>() + i * m * n, n, m, n, k,
                          bias.defined() ? bias.data<T>() : nullptr});
    }
    // Many products are shared among the threads whole. A few are each cut up.
    detail::parallel_for(batch.count(), std::max<Index>(2, (1 << 18) / (m * n * k)),
                         [&](Index begin, Index end) {
                           for (Index i = begin; i < end; ++i) {
                             if (!fast::multiply(products[i])) detail::multiply_on_blas(products[i]);
                           }
                         });
  });
  return c;
}

}  // namespace

Shape detail::batch_axes(const Shape& shape) {
  return shape.without(shape.rank() - 1).without(shape.rank() - 2);
}

Tensor matmul(const Tensor& a, const Tensor& b) {
  require(a.rank() >= 2 && b.rank() >= 2, "matmul: both inputs need two axes or more: {} x {}", a.shape(),
          b.shape());
  require(a.size(-1) == b.size(-2), "matmul: inner dimensions differ: {} x {}", a.shape(), b.shape());
  detail::require_one_dtype("matmul", {a.dtype(), b.dtype()});
  if (b.rank() > 2) return product(a, b, {});
  return reshape(product(detail::as_rows(a), b, {}), a.shape().with(a.rank() - 1, b.size(1)));
}

Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias) {
  require(x.rank() >= 1 && weight.rank() == 2 && x.size(-1) == weight.size(1) &&
              (!bias.defined() || bias.shape() == Shape{weight.size(0)}),
          "linear: needs input [..., in], weight [out, in] and bias [out], not {}, {} and {}", x.shape(),
          weight.shape(), bias.shape());
  detail::require_one_dtype("linear", {x.dtype(), weight.dtype(), (bias.defined() ? bias : x).dtype()});
  const Tensor rows = product(detail::as_rows(x), transpose(weight), bias.contiguous());
  return reshape(rows, x.shape().with(x.rank() - 1, weight.size(0)));
}

}  // namespace milgrad
