// A bag is positive if two of its instances are alike. Every instance, seen alone, is a random direction in
// both classes, so no score for single instances can find the pair. Self-attention compares them.
#include <milgrad/milgrad.hpp>

using namespace milgrad;

constexpr Index instances = 6, features = 8;

Bags make_bags(int count) {
  Bags bags;
  for (int i = 0; i < count; ++i) {
    const Tensor x = randn({instances, features});  // no model sees the order, so the pair may come first
    if (i % 2 == 1) slice(x, 0, 1, 2).assign(0.99 * slice(x, 0, 0, 1) + 0.14 * randn({features}));
    bags.emplace_back(std::to_string(i), x / sqrt(mean(x * x, 1, true)), i % 2);
  }
  return bags;
}

int main() {
  const Bags train = make_bags(3000), test = make_bags(500);
  for (const char* name : {"gated_attention", "transformer"}) {
    const auto model = build_model({.model = name, .input = {features}, .embed = 64, .hidden = 64});
    fit(*model, train, {.epochs = 6, .lr = 1e-3, .batch_size = 8});
    fmt::print("{}: {:.3f}\n", name, evaluate(predict(*model, test), labels_of(test)).auc.value());
  }
}
