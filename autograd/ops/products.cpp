#include <milgrad/autograd/ops/products.hpp>

#include <milgrad/autograd/ops/rearrange.hpp>
#include <milgrad/autograd/ops/reductions.hpp>
#include <milgrad/tensor/kernels/fast.hpp>
#include <milgrad/tensor/matmul.hpp>
#include <milgrad/tensor/views.hpp>

namespace milgrad {

using detail::as_rows;

/// da = dy b',  db = a' dy. Where the whole batch shares one b, a product over all its rows adds up db.
Variable matmul(const Variable& a, const Variable& b) {
  return record_op("matmul", matmul(a.value(), b.value()), {a, b},
                   [a = a.value(), b = b.value()](const auto& dy, auto& grads) {
                     const auto &left = grads.input(0, a), &right = grads.input(1, b);
                     if (grads.wants(0)) grads.add(0, sum_to(matmul(dy, transpose(right)), a.shape()));
                     if (!grads.wants(1)) return;
                     grads.add(1, b.rank() == 2 ? matmul(transpose(as_rows(left)), as_rows(dy))
                                                : sum_to(matmul(transpose(left), dy), b.shape()));
                   });
}

/// dx = dy weight,  dweight = dy' x,  dbias = the sum of dy's rows
Variable linear(const Variable& x, const Variable& weight, const Variable& bias) {
  const auto packed =
      weight.requires_grad() ? std::nullopt : fast::frozen_linear(x.value(), weight.value(), bias.value());
  const Tensor y = packed ? *packed : linear(x.value(), weight.value(), bias.value());
  return record_op("linear", y, {x, weight, bias},
                   [x = x.value(), w = weight.value()](const auto& dy, auto& grads) {
                     const auto rows = as_rows(dy);
                     if (grads.wants(0)) grads.add(0, reshape(matmul(rows, grads.input(1, w)), x.shape()));
                     if (grads.wants(1)) grads.add(1, matmul(transpose(rows), as_rows(grads.input(0, x))));
                     if (grads.wants(2)) grads.add(2, sum(rows, 0));
                   });
}

}  // namespace milgrad
