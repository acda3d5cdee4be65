// Which pixels of a bag's heaviest instance mattered? Sundararajan, Taly and Yan, "Axiomatic Attribution for
// Deep Networks", ICML 2017: fade the instance in from black, and average the logit's gradient on the way.
#include <milgrad/core.hpp>

using namespace milgrad;

int main() {
  const Tensor spot = pad(pad(Tensor::ones({1, 1, 2, 2}), 2, 1, 3), 3, 3, 1);  // 6 x 6, and only in class 1
  Bags bags;
  for (int i = 0; i < 60; ++i)
    bags.emplace_back(std::to_string(i), 0.2 * randn({4, 1, 6, 6}) + pad(spot, 0, 2, 1) * (i % 2), i % 2);
  MilModel model(Sequential(Conv2d(1, 4, 3), ReLU(), Flatten()), AttentionPooling(64, 8), 64);
  fit(model, bags, {.epochs = 10, .lr = 0.005});
  model.eval();

  const Tensor x = bags[1].instances(), weights = model(x).weights();
  const Tensor heaviest = x * reshape(max_mask(weights), {-1, 1, 1, 1});  // the others are 0 here
  const int steps = 50;
  Tensor total = Tensor::zeros(x.shape());
  for (int step = 0; step < steps; ++step) {
    const Variable faded = parameter(x - heaviest * ((step + 0.5) / steps));
    // Unlike backward, grad leaves the weights' gradients alone.
    total += grad(model(faded).logits, faded).value();
  }
  const Tensor parts = sum(heaviest * total / steps, {0, 1});
  fmt::print("each pixel's part in the logit:\n{:5.2f}\n", parts);
  fmt::print("they add up to {:.0f}% of what the instance adds; the spot has {:.0f}% of their sizes\n",
             100 * sum(parts).item() / (model(x).logits - model(x - heaviest).logits).item(),
             100 * (sum(parts * spot) / sum(abs(parts))).item());
}
