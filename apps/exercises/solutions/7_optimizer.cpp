// A solution of exercise 7.
#include <milgrad/apps/exercises/checks.hpp>

using namespace course;

struct RmsProp : Optimizer {
  using Optimizer::Optimizer;

  void update(Tensor& w, const Tensor& g, Slot& slot) override {
    Tensor& v = slot.square;
    if (slot.steps == 1) v = Tensor::zeros(w.shape(), w.dtype());
    v = 0.99 * v + 0.01 * g * g;
    w -= learning_rate * g / (sqrt(v) + 1e-8);
  }
};

int main() {
  return check_rmsprop([](const std::vector<Variable>& all) { return std::make_unique<RmsProp>(all, 0.01); });
}
