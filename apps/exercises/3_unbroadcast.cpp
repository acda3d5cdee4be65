// Exercise 3: the derivative of a broadcast. Replace fill_this_in(...), then run `./run exercise 3`.
#include <milgrad/apps/exercises/checks.hpp>

using namespace course;

/// The gradient of an input of this `shape`, which was broadcast to dy's. Do without `sum_to`: use
/// sum(x, axis, keep), x.rank(), shape.rank() and shape[axis].
Tensor unbroadcast(const Tensor& dy, const Shape& shape) {
  Tensor dx = dy;
  dx = fill_this_in(dx, shape);
  return dx;
}

int main() { return check_unbroadcast(unbroadcast); }
