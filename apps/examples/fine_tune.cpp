// Trains attention on a pretrained encoder: first while it is frozen, then together with its last block.
// The argument is a folder or a name on the Hugging Face hub.
#include <milgrad/milgrad.hpp>
#include <milgrad/readers.hpp>

using namespace milgrad;

/// Dim images. In a positive bag, one is bright.
Bags dim_and_bright(int count) {
  Bags bags;
  for (int i = 0; i < count; ++i) {
    const Tensor first = uniform({1, 3, 32, 32}, 0, i % 2 == 1 ? 255 : 100);
    bags.emplace_back(std::to_string(i), concat({first, uniform({2, 3, 32, 32}, 0, 100)}), i % 2);
  }
  return bags;
}

/// The names of the tensors that differ.
std::vector<std::string> changed(const NamedTensors& before, const NamedTensors& after) {
  std::vector<std::string> names;
  for (const auto& [name, value] : before) {
    if (max(abs(after.at(name) - value)).item() > 0) names.push_back(name);
  }
  return names;
}

int main(int argc, char** argv) {
  const Bags bags = dim_and_bright(8);
  const PretrainedEncoder encoder = load_encoder(argc > 1 ? argv[1] : "timm/resnet18.a1_in1k");
  const NamedTensors published = encoder.network.state();

  MilModel model(encoder, GatedAttentionPooling(encoder.width, 128), encoder.width);
  fit(model, bags, {.epochs = 2});
  fmt::print("frozen, training changed {}\n", changed(published, encoder.network.state()));

  encoder.thaw_last_block();
  fit(model, bags, {.epochs = 2, .lr = 1e-4});
  fmt::print("thawed, training changed {}\n", changed(published, encoder.network.state()));
  return 0;
}
