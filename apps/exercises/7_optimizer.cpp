// Exercise 7: an optimiser. Replace fill_this_in(...), then run `./run exercise 7`.
#include <milgrad/apps/exercises/checks.hpp>

using namespace course;

/// v = 0.99 v + 0.01 g^2,  w = w - learning_rate g / (sqrt(v) + 1e-8)
struct RmsProp : Optimizer {
  using Optimizer::Optimizer;

  /// Called for each parameter w, with its gradient g. The slot is that parameter's memory between steps.
  void update(Tensor& w, const Tensor& g, Slot& slot) override {
    Tensor& v = slot.square;
    if (slot.steps == 1) v = Tensor::zeros(w.shape(), w.dtype());
    fill_this_in(w, g, v);
  }
};

int main() {
  return check_rmsprop([](const std::vector<Variable>& all) { return std::make_unique<RmsProp>(all, 0.01); });
}
