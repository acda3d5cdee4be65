// The models whose PyTorch twins are in tests/fixtures/make_models.py.
#include <milgrad/tests/catch.hpp>

namespace {

/// As in that script.
Tensor irregular(const Shape& shape, int phase) {
  Values values(shape.count());
  for (Index i = 0; i < std::ssize(values); ++i) values[i] = std::sin(0.37 * double(i * i) + phase);
  return Tensor::from(shape, values);
}

Targets class_targets(const Segments& bags, const std::vector<int>& labels) {
  return {bags, labels, [labels](const Variable& logits) {
            return logits.size(1) == 1 ? binary_cross_entropy(logits, labels) : cross_entropy(logits, labels);
          }};
}

void compare_with_twin(const std::string& key, const Architecture& architecture, const Tensor& x,
                       const Targets& targets) {
  INFO(key);
  const auto model = build_model(architecture);
  NamedTensors state = model->state();
  int phase = 0;
  for (auto& [name, weight] : state)
    weight = irregular(weight.shape(), phase++) * 2 / std::sqrt(weight.shape().without(0).count() + 3);
  model->load_state(state);
  const Output output = (*model)(x, targets.bags);
  const Variable loss = model->loss(output, targets);
  loss.backward();
  std::vector<Tensor> gradients;
  for (const auto& [name, gradient] : gradients_of(*model))
    gradients.push_back(slice(reshape(gradient, {-1}), 0, 0, std::min<Index>(150, gradient.count())));

  const NamedTensors twin = load_safetensors(fixture("models.safetensors")).tensors;
  CHECK(distance(output.logits.value(), twin.at(key + ".logits")) < 1e-5);
  REQUIRE(output.pooled.shares.defined() == twin.contains(key + ".weights"));
  if (output.pooled.shares.defined()) CHECK(distance(output.weights(), twin.at(key + ".weights")) < 1e-5);
  CHECK(distance(loss.value(), twin.at(key + ".loss")) < 1e-5);
  CHECK(distance(concat(gradients), twin.at(key + ".gradients")) < 1e-5);
}

}  // namespace

TEST_CASE("CLAM, DSMIL and the transformer agree with their PyTorch twins") {
  const std::string name = GENERATE("clam_sb", "clam_mb", "dsmil", "transformer");
  for (const Index classes : {2, 3}) {
    compare_with_twin(
        fmt::format("{}.{}", name, classes), {name, {4}, classes, 12, name == "transformer" ? 12 : 3},
        irregular({26, 4}, 0),
        class_targets(Segments({1, 20, 5}), classes == 2 ? std::vector{1, 0, 1} : std::vector{1, 2, 0}));
  }
}

TEST_CASE("the resnet encoder agrees with its PyTorch twin") {
  compare_with_twin("dsmil.resnet",
                    {.model = "dsmil", .input = {1, 18, 5}, .embed = 12, .hidden = 3, .encoder = "resnet"},
                    irregular({3, 1, 18, 5}, 0), class_targets(Segments({1, 2}), {0, 1}));
}

TEST_CASE("the resnet encoder takes images of any size, and only images") {
  for (const Shape& image : {Shape{3, 2, 2}, Shape{1, 3, 140}, Shape{1, 37, 20}}) {
    const Sequential encoder = make_encoder({.input = image, .embed = 5, .encoder = "resnet"});
    const Tensor x = randn(image.inserting(0, 2));
    CHECK(distance((*clone(encoder))(slice(x, 0, 1, 2)).value(), slice(encoder(x).value(), 0, 1, 2)) < 1e-5);
  }
  CHECK_THROWS_WITH(make_encoder({.input = {1, 1, 9}, .encoder = "resnet"}), Says("too small"));
  CHECK_THROWS_WITH(make_encoder({.input = {9}, .encoder = "resnet"}), Says("is for images"));
  CHECK_THROWS_WITH(make_encoder({.encoder = "vgg"}), Says("there are: lenet, lenet_max, resnet"));
}

TEST_CASE("the contributions of CLAM and DSMIL add up to each logit, and the transformer has none") {
  const std::string name = GENERATE("clam_sb", "clam_mb", "dsmil");
  for (const Index classes : {2, 3}) {
    const auto model = build_model({name, {4}, classes, 6, 3});
    const Output output = (*model)(randn({5, 4}));
    for (Index column = 0; column < output.logits.size(1); ++column) {
      const Contributions found = output.contributions(column);
      CHECK(found.parts.shape() == Shape{5});
      CHECK(std::abs(sum(found.parts).item() + found.bias - output.logits.value().at({0, column})) < 1e-5);
    }
  }
  CHECK_FALSE((*build_model({"transformer", {4}, 2, 6, 3}))(randn({5, 4})).contributions);
}

TEST_CASE("instance_max predicts from the top instance, and learns from all") {
  const auto model = build_mil_model({"instance_max", {4}, 2, 16, 3});
  const Variable x = parameter(randn({5, 4}));
  const Output output = (*model)(x);
  CHECK(output.logits.item() == max(model->embed(x)).item());
  model->loss(output, class_targets(Segments::single(5), {1})).backward();
  CHECK(min(sum(abs(x.grad()), 1)).item() > 0);
}
