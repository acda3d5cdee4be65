#include <milgrad/autograd/ops/products.hpp>

#include <milgrad/tensor/matmul.hpp>
#include <milgrad/tensor/views.hpp>

namespace milgrad {

/// da = dy b',  db = a' dy
Variable matmul(const Variable& a, const Variable& b) {
  return make_op("matmul", matmul(a.value(), b.value()), {a, b},
                 [a = a.value(), b = b.value()](const Tensor& dy, InputGrads& grads) {
                   if (grads.wants(0)) grads.add(0, matmul(dy, transpose(b)));
                   if (grads.wants(1)) grads.add(1, matmul(transpose(a), dy));
                 });
}

/// dx = dy weight,  dweight = dy' x,  dbias = the sum of dy's rows = ones' dy
Variable linear(const Variable& x, const Variable& weight, const Variable& bias) {
  const Tensor y = linear(x.value(), weight.value(), bias.value());
  return make_op("linear", y, {x, weight, bias},
                 [x = x.value(), w = weight.value()](const Tensor& dy, InputGrads& grads) {
                   if (grads.wants(0)) grads.add(0, matmul(dy, w));
                   if (grads.wants(1)) grads.add(1, matmul(transpose(dy), x));
                   if (grads.wants(2))
                     grads.add(2, reshape(matmul(Tensor::ones({1, dy.size(0)}, dy.dtype()), dy), {-1}));
                 });
}

}  // namespace milgrad
