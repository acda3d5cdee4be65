#include <milgrad/autograd/ops/products.hpp>

#include <milgrad/tensor/matmul.hpp>
#include <milgrad/tensor/reduce.hpp>
#include <milgrad/tensor/views.hpp>

namespace milgrad {

using detail::as_rows;

/// da = dy b',  db = a' dy. Where the whole batch shares one b, a product over all its rows adds up db.
Variable matmul(const Variable& a, const Variable& b) {
  return make_op("matmul", matmul(a.value(), b.value()), {a, b},
                 [a = a.value(), b = b.value()](const Tensor& dy, InputGrads& grads) {
                   if (grads.wants(0)) grads.add(0, sum_to(matmul(dy, transpose(b)), a.shape()));
                   if (!grads.wants(1)) return;
                   grads.add(1, b.rank() == 2 ? matmul(transpose(as_rows(a)), as_rows(dy))
                                              : sum_to(matmul(transpose(a), dy), b.shape()));
                 });
}

/// dx = dy weight,  dweight = dy' x,  dbias = the sum of dy's rows
Variable linear(const Variable& x, const Variable& weight, const Variable& bias) {
  const Tensor y = linear(x.value(), weight.value(), bias.value());
  return make_op("linear", y, {x, weight, bias},
                 [x = x.value(), w = weight.value()](const Tensor& dy, InputGrads& grads) {
                   const Tensor rows = as_rows(dy);
                   if (grads.wants(0)) grads.add(0, reshape(matmul(rows, w), x.shape()));
                   if (grads.wants(1)) grads.add(1, matmul(transpose(rows), as_rows(x)));
                   if (grads.wants(2)) grads.add(2, sum(rows, 0));
                 });
}

}  // namespace milgrad
