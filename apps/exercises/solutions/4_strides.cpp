// A solution of exercise 4.
#include <milgrad/apps/exercises/checks.hpp>

using namespace course;

float element(const Tensor& x, Index n) {
  Index offset = 0;
  for (Index axis = x.rank() - 1; axis >= 0; --axis) {
    offset += n % x.size(axis) * x.strides()[axis];
    n /= x.size(axis);
  }
  return x.data<float>()[offset];
}

int main() { return check_element(element); }
