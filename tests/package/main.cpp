// A project outside milgrad, which trains a model with an op of its own.
#include <milgrad/milgrad.hpp>

using namespace milgrad;

/// y = x s,  dx = dy s (1 + x (1 - s)), with s = sigmoid(x)
Variable swish(const Variable& x) {
  return record_op("swish", x.value() * sigmoid(x.value()), {x}, [v = x.value()](auto& dy, auto& grads) {
    const auto input = grads.input(0, v), s = sigmoid(input);
    grads.add(0, dy * s * (1 + input * (1 - s)));
  });
}

struct Swish : Layer {
  Variable forward(const Variable& x) const override { return swish(x); }
};

int main() {
  gradgradcheck(swish, randn({3, 4}));

  Bags bags;
  for (int i = 0; i < 80; ++i)
    bags.emplace_back(std::to_string(i), concat({randn({5, 3}), randn({1, 3}) + 4 * (i % 2)}), i % 2);
  const Split split = hold_out(bags, 0.3, 1);
  MilModel model(Sequential(Linear(3, 16), Swish()), AttentionPooling(16, 8), 16);
  fit(model, split.kept, {.lr = 0.01});
  const double area = evaluate(predict(model, split.held_out), labels_of(split.held_out)).auc.value();
  fmt::print("held-out AUC: {:.3f}\n", area);
  return area > 0.9 ? 0 : 1;
}
