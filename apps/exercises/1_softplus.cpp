// Exercise 1: the derivative of softplus. Replace fill_this_in(...), then run `./run exercise 1`.
#include <milgrad/apps/exercises/checks.hpp>

using namespace course;

/// y = log(1 + exp(x)),  dx = ?
Variable my_softplus(const Variable& x) {
  const Tensor y = maximum(x.value(), 0) + log(1 + exp(-abs(x.value())));  // the same, with no overflow
  return make_op("my_softplus", y, {x}, [x = x.value()](const Tensor& dy, InputGrads& grads) {
    // x and dy are Tensors, which have + - * /, exp, log, tanh and sigmoid.
    grads.add(0, fill_this_in(x, dy));
  });
}

int main() { return check_softplus(my_softplus); }
