#include <milgrad/tests/catch.hpp>

#include <milgrad/nn/training/chunks.hpp>
#include <milgrad/nn/training/step.hpp>

namespace {

std::unique_ptr<MilModel> small_model(const std::string& name, Index classes = 2) {
  manual_seed(2);
  return build_mil_model({.model = name,
                          .input = {4},
                          .classes = classes,
                          .embed = 12,
                          .hidden = 5,
                          .branches = name.ends_with("attention") ? classes - 1 : 1});
}

/// With every shortcut.
detail::Tally add_gradients_of(const MilModel& model, const Bags& batch, Index chunk) {
  const Objective objective =
      Classification().objective(batch, model.classes() == 2 ? 1 : model.classes(), {});
  return detail::add_gradients(
      model, batch, objective,
      {.packs = true, .most_whole = detail::instances_at_once(batch[0], chunk), .chunk = chunk});
}

Bags one(const Tensor& x, int label) { return {Bag("", x, label)}; }

/// A pooling of a user's, which has no summaries of its own.
struct PlainMean : Pooling {
  Pooled forward(const Variable& h, const Segments& bags) const override {
    return MeanPooling().forward(h, bags);
  }
  bool treats_instances_apart() const override { return true; }
};

}  // namespace

TEST_CASE("both networks match PyTorch: outputs, gradients, and 5 Adam steps") {
  const bool gated = GENERATE(false, true), reference = GENERATE(false, true);
  set_reference_kernels(reference);
  const NamedTensors torch =
      load_safetensors(fixture(gated ? "steps_gated.safetensors" : "steps_attention.safetensors")).tensors;
  const Sequential encoder(Conv2d(1, 4, 5), ReLU(), MaxPool2d(2), Conv2d(4, 6, 5), ReLU(), MaxPool2d(2),
                           Flatten(), Linear(96, 24), ReLU());
  const MilModel model = gated ? MilModel(encoder, GatedAttentionPooling(24, 16), 24)
                               : MilModel(encoder, AttentionPooling(24, 16), 24);
  const std::vector<Variable> parameters = model.parameters();
  const auto expected = [&](const char* what, std::size_t i) {
    return torch.at(fmt::format("{}.{}", what, i));
  };
  for (std::size_t i = 0; i < parameters.size(); ++i)
    Tensor(parameters[i].value()).assign(expected("start", i));
  Adam adam(parameters, {.lr = 5e-4, .weight_decay = 1e-4});
  for (int step = 0; step < 5; ++step) {
    adam.zero_grad();
    const Output output = model(expected("bag", step));
    const Variable loss = binary_cross_entropy(output.logits, {step % 2});
    loss.backward();
    if (step == 0) {
      CHECK(distance(Values{output.probabilities().at({0, 1}), loss.item()},
                     {torch.at("probability").item(), torch.at("loss").item()}) < 1e-6);
      CHECK(output.predictions()[0] == int(torch.at("probability").item() >= 0.5));
      CHECK(distance(output.weights(), torch.at("weights")) < 1e-6);
      for (std::size_t i = 0; i < parameters.size(); ++i) {
        const double scale = std::sqrt(max(expected("grad", i) * expected("grad", i)).item());
        CHECK(distance(parameters[i].grad(), expected("grad", i)) < 1e-4 * scale + 1e-8);
      }
    }
    adam.step();
  }
  for (std::size_t i = 0; i < parameters.size(); ++i)
    CHECK(distance(parameters[i].value(), expected("end", i)) < 2e-6);
  set_reference_kernels(false);
}

TEST_CASE("SGD with momentum and AdamW follow their formulas") {
  const Variable w = parameter(Tensor::ones({})), v = parameter(Tensor::ones({}));
  Sgd sgd({w}, {.lr = 0.1, .momentum = 0.5, .weight_decay = 1});
  (w * 2 + v * 3).backward();
  sgd.step();  // velocity 3
  sgd.step();  // velocity 1.5 + 2.7
  AdamW({v}, {.lr = 0.1, .weight_decay = 0.5}).step();
  CHECK(distance(Values{w.item(), v.item()}, {0.28, 0.85}) < 1e-6);
}

TEST_CASE("modules name their parameters, and check a state before they load it") {
  Sequential net(Linear(100, 3), Tanh(), Dropout(0.5), Sequential(Linear(3, 1), Sigmoid()));
  CHECK(net.named_parameters()[2].first == "3.0.weight");
  const double largest = max(net.parameters()[0].value()).item();
  CHECK((largest > 0.09 && largest <= 0.1));
  const NamedTensors before = net.state();
  NamedTensors wrong = Sequential(Linear(100, 3), Tanh(), Dropout(0), Sequential(Linear(3, 2))).state();
  CHECK_THROWS_WITH(net.load_state(wrong), Says("'3.0.weight' is [2, 3], but the model's is [1, 3]"));
  CHECK(distance(net.state(), before) == 0);
  const Tensor x = randn({8, 100});
  CHECK(distance(net(x).value(), net(x).value()) > 0);
  net.eval();
  CHECK(distance(net(x).value(), net(x).value()) == 0);
  net.to(DType::float64);
  CHECK_NOTHROW(gradcheck(std::cref(net), x));
}

TEST_CASE("the encoder is sized to fit the images") {
  for (const Shape& input : {Shape{1, 30, 30}, Shape{3, 20, 45}, Shape{1, 8, 8}, Shape{3, 128, 128}}) {
    CHECK((*build_mil_model({.input = input, .embed = 8, .hidden = 4}))(randn(input.inserting(0, 2)))
              .weights()
              .count() == 2);
  }
}

TEST_CASE("permuted instances give the same output, and permuted weights") {
  for (const std::string& name : papers_six) {
    INFO(name);
    const auto model = small_model(name);
    const auto rotated = [](const Tensor& x) { return concat({slice(x, 0, 2, 5), slice(x, 0, 0, 2)}); };
    const Tensor x = randn({5, 4});
    const Output a = (*model)(x), b = (*model)(rotated(x));
    CHECK(distance(a.logits.value(), b.logits.value()) < 1e-6);
    CHECK(distance(rotated(a.weights()), b.weights()) < 1e-6);
    CHECK(std::abs(sum(a.weights()).item() - 1) < 1e-6);
  }
}

TEST_CASE("a batch of ragged bags gives the mean gradient of the bags taken singly") {
  const int classes = GENERATE(2, 3);
  for (const std::string& name : papers_six) {
    INFO(name);
    const auto model = small_model(name, classes);
    const Bags batch = {{"", randn({1, 4}), 0}, {"", randn({3, 4}), 1}, {"", randn({7, 4}), classes - 1}};
    double loss = 0;
    for (const Bag& bag : batch) loss += add_gradients_of(*model, {bag}, 0).loss;
    NamedTensors singly = gradients_of(*model);
    for (auto& entry : singly) entry.second = entry.second / 3;
    for (const Index room : {0, 4}) {
      CHECK(std::abs(add_gradients_of(*model, batch, room).loss - loss) < 1e-5);
      CHECK(distance(gradients_of(*model), singly) < 1e-6);
    }
  }
}

TEST_CASE("a bag of one instance has weight 1, and gives the attention no gradient") {
  const auto model = small_model("gated_attention");
  const Bags bag = one(randn({1, 4}), 1);
  CHECK(predict(*model, bag[0]).weights.item() == 1);
  add_gradients_of(*model, bag, 0);
  CHECK(distance(gradients_of(*model).at("pooling.V.weight"), Tensor::zeros({5, 12})) == 0);
}

TEST_CASE("a bag in chunks of 7 gives the outputs, explanations and gradients of the whole bag") {
  const int classes = GENERATE(2, 3);
  std::vector<std::unique_ptr<MilModel>> models;
  models.reserve(papers_six.size() + 1);
  for (const std::string& name : papers_six) models.push_back(small_model(name, classes));
  models.push_back(std::make_unique<MilModel>(Linear(4, 6), PlainMean(), 6, classes));
  for (const auto& model : models) {
    Bags bag = one(randn({22, 4}), 1);
    add_gradients_of(*model, bag, 0);
    const NamedTensors whole_gradients = gradients_of(*model);
    const Prediction whole = predict(*model, bag[0]);
    bag[0].read = [read = bag[0].read](Index begin, Index end) {
      REQUIRE(end - begin <= 7);
      return read(begin, end);
    };
    model->train();
    add_gradients_of(*model, bag, 7);
    CHECK(distance(gradients_of(*model), whole_gradients) < 1e-6);
    const Prediction chunked = predict(*model, bag[0], 7);
    CHECK(distance(chunked.logits, whole.logits) < 1e-6);
    CHECK(distance(chunked.weights, whole.weights) < 1e-6);
    CHECK(distance(chunked.contributions, whole.contributions) < 1e-6);
  }
}

TEST_CASE("chunks switch on for a huge bag, and not for an ordinary slide") {
  Bag bag;
  bag.shape = {10'000, 1024};
  CHECK(detail::chunks_of(bag, 0).size() == 1);
  bag.shape = {200'000, 1024};
  CHECK(detail::chunks_of(bag, 0).size() > 50);
}

TEST_CASE("contributions and the bias add up") {
  const int classes = GENERATE(2, 3);
  for (const std::string& name : papers_six) {
    INFO(name);
    const Prediction p = predict(*small_model(name, classes), one(randn({6, 4}), 0)[0]);
    const double whole = name == "instance_mean" ? p.probabilities()[classes == 2 ? 1 : p.predicted()]
                                                 : p.logits[classes == 2 ? 0 : p.predicted()];
    CHECK(std::abs(sum(p.contributions).item() + p.bias - whole) < 1e-6);
  }
  MilModel model(Sequential(), MeanPooling(), 1);
  model.load_state({{"head.weight", Tensor::ones({1, 1})}, {"head.bias", Tensor::zeros({1})}});
  CHECK(distance(model.contributions(Tensor::from({2, 1}, {-1, 20}), Tensor::from({2, 1, 1}, {0.9, 0.1}), 0),
                 {-0.9, 2}) < 1e-6);
}

TEST_CASE("the instance models pool the instances' own probabilities") {
  const Tensor x = randn({3, 4});
  for (const std::string& name : std::vector<std::string>{"instance_max", "instance_mean"}) {
    const auto model = small_model(name);
    const Tensor singly = slice(model->forward(x, Segments({1, 1, 1})).probabilities(), 1, 1, 2);
    CHECK(std::abs((*model)(x).probabilities().at({0, 1}) -
                   (name == "instance_max" ? max(singly) : mean(singly)).item()) < 1e-6);
  }
}
