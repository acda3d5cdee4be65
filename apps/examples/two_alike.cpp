// A bag is positive if two of its instances are alike: of the same one of ten kinds. Each kind is as common
// in both classes, so an instance on its own says nothing. The transformer can compare them.
#include <milgrad/core.hpp>

using namespace milgrad;

/// Bags of four noisy rows of `kinds`.
Bags make_bags(const Tensor& kinds, int count) {
  std::vector<Index> order = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9};
  Bags bags;
  for (int i = 0; i < count; ++i) {
    generator().shuffle(order);
    const bool positive = i % 2 == 1;
    const Tensor x = index_select(kinds, 0, {order[0], order[1], order[2], positive ? order[0] : order[3]});
    bags.emplace_back(std::to_string(i), x + 0.1 * randn(x.shape()), positive ? 1 : 0);
  }
  return bags;
}

int main() {
  const Tensor kinds = randn({10, 16});
  const Bags train = make_bags(kinds, 1000), test = make_bags(kinds, 500);
  for (const char* name : {"gated_attention", "transformer"}) {
    const auto model = build_model({.model = name, .input = {16}, .embed = 64, .hidden = 64});
    fit(*model, train, {.epochs = 10, .lr = 1e-3, .batch_size = 8});
    fmt::print("{}: {:.3f}\n", name, evaluate(predict(*model, test), labels_of(test)).auc.value());
  }
}
