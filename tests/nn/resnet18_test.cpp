// The example's ResNet-18 against torchvision's, on the weights of tests/fixtures/make_resnet.py.
#include <milgrad/tests/catch.hpp>

#include <sstream>

namespace resnet_example {
#include <milgrad/apps/examples/resnet18.cpp>

Tensor scrambled(const Shape& shape, Index salt) {
  Tensor x = Tensor::empty(shape);
  float* values = x.mutable_data<float>();
  for (Index i = 0, count = x.count(); i < count; ++i)
    values[i] = float((i * i + salt * i) % 10007) / 10007 - 0.5F;
  return x;
}

TEST_CASE("the ResNet-18 example takes torchvision's names and shapes, and gives its features") {
  const Safetensors torch = load_safetensors(fixture("resnet18.safetensors"));
  NamedTensors state;
  for (const auto& [name, sizes] : torch.metadata) {
    Shape shape;
    std::istringstream words(sizes);
    for (Index size = 0; words >> size;) shape.push_back(size);
    const Tensor value = scrambled(shape, std::ssize(state));
    const bool is_scale = name.ends_with("weight") || name.ends_with("running_var");
    state[name] =
        shape.rank() > 1 ? value * std::sqrt(12.0 / double(value[0].count())) : value + (is_scale ? 1 : 0);
  }
  ResNet18 encoder;
  encoder.load_state(state);
  encoder.eval();
  CHECK(distance(encoder(4 * scrambled({2, 3, 33, 40}, 0)).value(), torch.tensors.at("features")) < 1e-4);
}

}  // namespace resnet_example
