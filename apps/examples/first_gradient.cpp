// A first gradient: y = sum(x^2), so dy/dx = 2x.
#include <milgrad/core.hpp>

using namespace milgrad;

int main() {
  const Variable x = parameter(Tensor::from({3}, {1, 2, 3}));
  const Variable y = sum(x * x);
  y.backward();
  fmt::print("y = {}, dy/dx = {}\n", y.value(), x.grad());
}
