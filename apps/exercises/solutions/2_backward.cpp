// A solution of exercise 2.
#include <milgrad/apps/exercises/checks.hpp>

using namespace course;

std::vector<double> gradients(const std::vector<Step>& tape) {
  std::vector<double> grad(tape.size(), 0);
  grad.back() = 1;
  for (Index i = std::ssize(tape) - 1; i >= 0; --i) {
    for (const Step::Input& input : tape[i].inputs) grad[input.step] += input.slope * grad[i];
  }
  return grad;
}

int main() { return check_backward(gradients); }
