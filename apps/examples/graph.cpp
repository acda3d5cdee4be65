// The gated model's graph for a bag of 10 images, as Graphviz DOT.
#include <milgrad/core.hpp>

using namespace milgrad;

int main() {
  const auto model = build_model({.model = "gated_attention"});
  const Variable loss = binary_cross_entropy((*model)(randn({10, 1, 28, 28})).logits, {1});
  fmt::print("{}", to_dot(loss, model->named_parameters()));
}
