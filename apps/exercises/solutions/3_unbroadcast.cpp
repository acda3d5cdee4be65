// A solution of exercise 3.
#include <milgrad/apps/exercises/checks.hpp>

using namespace course;

Tensor unbroadcast(const Tensor& dy, const Shape& shape) {
  Tensor dx = dy;
  while (dx.rank() > shape.rank()) dx = sum(dx, 0);
  for (Index axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] == 1) dx = sum(dx, axis, true);
  }
  return dx;
}

int main() { return check_unbroadcast(unbroadcast); }
