// A solution of exercise 1.
#include <milgrad/apps/exercises/checks.hpp>

using namespace course;

Variable my_softplus(const Variable& x) {
  const Tensor y = maximum(x.value(), 0) + log(1 + exp(-abs(x.value())));  // the same, with no overflow
  return make_op("my_softplus", y, {x},
                 [x = x.value()](const Tensor& dy, InputGrads& grads) { grads.add(0, dy * sigmoid(x)); });
}

int main() { return check_softplus(my_softplus); }
