// What derivatives are made of: the basic ops, and the parts below. Each has two forms: `backward` runs that
// for Tensors, and `grad` that for Variables.
#pragma once

#include <milgrad/autograd/ops/arithmetic.hpp>
#include <milgrad/autograd/ops/pointwise.hpp>
#include <milgrad/autograd/ops/rearrange.hpp>
#include <milgrad/autograd/ops/reductions.hpp>

namespace milgrad::detail {

/// y = M x, for any linear M. Then dx = M' dy, which is such an op too, so one pair of functions gives the
/// derivatives of every order. `apply(x, false)` is M x, and `apply(dy, true)` is M' dy.
template <class Apply>
Tensor linear_op(const char*, const Tensor& x, const Apply& apply, bool back = false) {
  return apply(x, back);
}
template <class Apply>
Variable linear_op(const char* name, const Variable& x, Apply apply, bool back = false) {
  Tensor y = apply(x.value(), back);
  return record_op(name, std::move(y), {x}, [name, back, m = std::move(apply)](const auto& dy, auto& grads) {
    const auto dx = [&] {
      const ScopedValue as_it_was(has_read_saved(), has_read_saved());  // all that M has saved is constant
      return linear_op(name, dy, m, !back);
    };
    grads.add(0, dx());
  });
}

/// zip(dy, constant, f), where f multiplies its first argument by something that the second decides.
template <class T, class F>
T scale_by(const T& dy, const Tensor& constant, F f, const char* name = "scale_by") {
  return linear_op(name, dy, [=](const Tensor& d, bool) { return zip(d, constant, f, name); });
}

/// formula(a, b). On Tensors, `zip` makes one pass over memory for all its steps.
template <class Formula>
Tensor in_one_pass(const Tensor& a, const Tensor& b, Formula formula) {
  return zip(a, b, formula);
}
template <class Formula>
Variable in_one_pass(const Variable& a, const Variable& b, Formula formula) {
  return formula(a, b);
}

}  // namespace milgrad::detail
