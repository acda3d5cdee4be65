// What the exercises are checked by. Each check prints its cases up to the first that fails, says why that
// one does, and returns the exit status.
#pragma once

#include <milgrad/milgrad.hpp>

namespace course {

using namespace milgrad;

/// Marks a gap: it throws, and so fits wherever a value is needed.
template <class T = Tensor, class... Unused>
T fill_this_in(const Unused&...) {
  fail("the gap is not filled in yet: look for fill_this_in");
}

/// One number of a tape, and how it was made. Its inputs come before it.
struct Step {
  struct Input {
    std::size_t step;
    double slope;  // d this / d input
  };
  std::vector<Input> inputs;
};

int check_softplus(Variable (*yours)(const Variable&));
int check_backward(std::vector<double> (*yours)(const std::vector<Step>&));
int check_unbroadcast(Tensor (*yours)(const Tensor&, const Shape&));
int check_element(float (*yours)(const Tensor&, Index));
int check_unfold(Tensor (*yours)(const Tensor&, Index));
int check_pooling(const Pooling& yours);
int check_rmsprop(const std::function<std::unique_ptr<Optimizer>(const std::vector<Variable>&)>& make);
int check_kernel(void (*yours)(const float*, float*, Index));

}  // namespace course
