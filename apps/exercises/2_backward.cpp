// Exercise 2: reverse mode on single numbers. Replace fill_this_in(...), then run `./run exercise 2`.
#include <milgrad/apps/exercises/checks.hpp>

using namespace course;

/// The derivative of the tape's last number with respect to each of its numbers. `tape[i].inputs` lists what
/// number i was made from: each has the index `step` of an earlier number, and the `slope` d i / d step.
std::vector<double> gradients(const std::vector<Step>& tape) {
  std::vector<double> grad(tape.size(), 0);
  grad.back() = 1;
  fill_this_in(tape, grad);
  return grad;
}

int main() { return check_backward(gradients); }
