// A penalty on the logit's gradient to the instances makes a model less sensitive to small changes in them.
// Training on it takes a gradient of a gradient.
#include <milgrad/core.hpp>

using namespace milgrad;

int main() {
  for (const double strength : {0.0, 0.1}) {
    manual_seed(1);
    const MilModel model(Sequential(Linear(4, 16), Tanh()), AttentionPooling(16, 8), 16);
    Adam adam(model.parameters(), {.lr = 0.01});
    double right = 0, steepness = 0;
    for (int step = 0; step < 600; ++step) {
      const int label = step % 2;
      const Variable x = parameter(concat({randn({5, 4}), randn({1, 4}) + 3 * label}));
      const Output output = model(x);
      const Variable penalty = sum(pow(grad(output.logits, x), 2));
      adam.zero_grad();
      (binary_cross_entropy(output.logits, {label}) + strength * penalty).backward();
      adam.step();
      if (step < 400) continue;  // each bag is new, so the last ones serve as a test
      right += output.predictions()[0] == label ? 1 : 0;
      steepness += penalty.item();
    }
    fmt::print("strength {}: accuracy {:.2f}, squared gradient {:.2f}\n", strength, right / 200,
               steepness / 200);
  }
}
