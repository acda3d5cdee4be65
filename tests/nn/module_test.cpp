#include <milgrad/tests/catch.hpp>

namespace {

struct TiedLayers : Layer {
  Linear& a = add_module("a", Linear(2, 2));
  Linear& b = add_module("b", a);
  Variable forward(const Variable& x) const override { return b(a(x)); }
};

struct CountingLayer : Layer {
  Tensor& calls = add_buffer("calls", Tensor::zeros({}));
  Variable forward(const Variable& x) const override { return x * (calls += scalar_like(calls, 1)).item(); }
  std::shared_ptr<Module> rebuild() const override { return std::make_shared<CountingLayer>(); }
};

struct WrongForItsWeight : Layer {
  Variable& weight = add_parameter("weight", Tensor::ones({2}));
  Variable forward(const Variable& x) const override { return x * weight + weight.detach(); }
};

template <class Argument>
constexpr bool passes_as_axes = requires(Tensor x, Argument argument) {
  max(x, argument);
};

}  // namespace

TEST_CASE("a tied parameter is stepped once, also if it is listed twice") {
  const TiedLayers tied;
  sum(tied(randn({3, 2}))).backward();
  const Tensor expected = tied.a.weight.value() - 0.1 * tied.a.weight.grad();
  std::vector<Variable> listed = tied.parameters();
  CHECK(listed.size() == 2);
  listed.push_back(tied.b.weight);
  Sgd(listed, {.lr = 0.1}).step();
  CHECK(distance(tied.a.weight.value(), expected) < 1e-6);
}

TEST_CASE("a clone has the values, ties, mode and frozen parts of its original, and shares nothing") {
  const Linear twice(4, 4);
  Sequential net(Conv2d(1, 1, 3, 2, 1), Flatten(), twice, Dropout(0.5), twice, CountingLayer());
  net.at(0).freeze();
  net.eval();
  const Tensor x = randn({2, 1, 4, 4});
  net(x);
  const auto copy = clone(net);
  CHECK(distance((*copy)(x).value(), net(x).value()) == 0);
  CHECK(copy->parameters().size() == 4);
  CHECK_FALSE(copy->at<Conv2d>(0).weight.requires_grad());

  const NamedTensors before = net.state();
  copy->train();
  sum((*copy)(x)).backward();
  Sgd(copy->parameters()).step();
  CHECK(distance(net.state(), before) == 0);
  CHECK(distance(copy->state().at("2.weight"), before.at("2.weight")) > 0);
  CHECK(distance(copy->state().at("0.weight"), before.at("0.weight")) == 0);
  CHECK(copy->state().at("5.calls").item() == 3);
  CHECK_FALSE(net.at(3).is_training());
  CHECK_THROWS_WITH(clone(TiedLayers()), Says("TiedLayers must say how it is constructed"));
  CHECK_THROWS_WITH(net.at<Linear>(-1), Says("another type"));
}

TEST_CASE("a copied layer follows eval") {
  const Dropout original(0.5);
  Sequential net(original);
  net.eval();
  CHECK(distance(original(Tensor::ones({50})).value(), Tensor::ones({50})) == 0);
}

TEST_CASE("an optimiser goes on after its module changes dtype") {
  Linear layer(2, 1);
  Adam adam(layer.parameters(), {.lr = 0.1});
  const double start = layer.bias.item();
  for (const DType dtype : {DType::float32, DType::float64, DType::float32}) {
    layer.to(dtype);
    adam.zero_grad();
    sum(layer(Tensor::ones({1, 2}, dtype))).backward();
    adam.step();
  }
  CHECK(std::abs(layer.bias.item() - (start - 0.3)) < 1e-5);
}

TEST_CASE("gradcheck takes a module, names a wrong parameter, and leaves the module as it was") {
  const Sequential net(Linear(3, 4), Tanh(), Dropout(0.3), Linear(4, 2));
  const NamedTensors before = net.state();
  CHECK_NOTHROW(gradcheck(net, randn({2, 3})));
  CHECK(distance(net.state(), before) == 0);
  CHECK(net.parameters()[0].value().dtype() == DType::float32);
  CHECK_NOTHROW(gradcheck(GatedAttentionPooling(3, 2), randn({4, 3})));
  CHECK_THROWS_WITH(gradcheck(Sequential(WrongForItsWeight()), randn({2})), Says("0.weight, element [0]"));
}

TEST_CASE("variables and modules print") {
  CHECK(fmt::format("{}", parameter(vector_of({1, 2})) * 2) == "[2, 4] (multiply)");
  CHECK(fmt::format("{}", Sequential(Linear(3, 4), ReLU())) ==
        "Sequential\n  0: Linear(weight [4, 3], bias [4])\n  1: ReLU");
}

TEST_CASE("an intermediate value keeps its gradient on request, and can be recomputed from") {
  const Variable x = parameter(vector_of({1, 2})), h = x * 3;
  h.retain_grad();
  sum(recompute([h] { return h * h; }, {h}) + h).backward();
  CHECK(h.grad().to_vector() == Values{7, 13});
  CHECK(x.grad().to_vector() == Values{21, 39});
  CHECK_THROWS_WITH((x * 2).grad(), Says("retain_grad"));
  STATIC_REQUIRE((passes_as_axes<int> && !passes_as_axes<double>));
}

TEST_CASE("a handle of a parameter outlasts a change of dtype, and a gradcheck of its module") {
  Linear layer(2, 1);
  const std::vector<Variable> handles = layer.parameters();
  gradcheck(layer, randn({3, 2}));
  sum(100 * layer(Tensor::ones({1, 2}))).backward();
  CHECK(std::abs(clip_grad_norm(handles, 1000) - 100 * std::sqrt(3)) < 0.01);
  layer.to(DType::float64);
  CHECK(handles[1].value().dtype() == DType::float64);
  (handles[1] * layer.bias).backward();
  CHECK(std::abs(handles[1].grad().item() - (100 + 2 * layer.bias.item())) < 1e-12);
  layer.zero_grad();
  CHECK_FALSE(handles[1].grad().defined());
}

TEST_CASE("a frozen part in eval mode stays so until its own train, or until it is thawed") {
  Sequential encoder(Linear(2, 2), BatchNorm(2), Dropout(0.5)), net(encoder, Dropout(0.5), Linear(2, 1));
  const auto modes = [](const Sequential& whole) {
    return std::vector{whole.at<Sequential>(0).at(1).is_training(), whole.at(1).is_training()};
  };
  encoder.freeze();
  const auto restore = detail::ModuleInternals::save_modes(net);
  net.eval();
  net.train();
  CHECK(modes(net) == std::vector{false, true});
  const auto copy = clone(net);
  copy->train();
  CHECK(modes(*copy) == std::vector{false, true});
  restore();
  CHECK(modes(net) == std::vector{true, true});

  net.eval();
  encoder.train();
  CHECK(modes(net) == std::vector{true, false});
  net.eval();
  net.freeze();
  net.at(2).freeze(false);
  net.train();
  CHECK_FALSE(encoder.at(1).is_training());
  net.freeze(false);
  net.train();
  CHECK(modes(net) == std::vector{true, true});
}

TEST_CASE("load_state lists missing, misshapen and extra names, and then changes nothing") {
  Sequential net(Linear(2, 2), Linear(2, 1));
  const NamedTensors before = net.state();
  const NamedTensors other = {
      {"0.weight", randn({2, 2})}, {"0.bias", randn({3})}, {"a", randn({1})}, {"b", randn({1})}};
  CHECK_THROWS_WITH(net.load_state(other),
                    Says("no '1.bias', '1.weight'") && Says("'0.bias' is [3]") && Says("place for 'a', 'b'"));
  CHECK(distance(net.state(), before) == 0);
}

TEST_CASE("layers declare whether they treat instances apart, and a subclass inherits no declaration") {
  struct Centred : ReLU {
    Variable forward(const Variable& x) const override { return x - mean(x, 0); }
  };
  Sequential net(Conv2d(1, 2, 3), ReLU(), MaxPool2d(2), AvgPool2d(2), AdaptiveMaxPool2d(2),
                 AdaptiveAvgPool2d(1), GroupNorm(1, 2), Flatten(), Linear(2, 2), LayerNorm(2), Tanh(),
                 Sigmoid(), Dropout(0.1), GELU(), SiLU(), LeakyReLU(), Softplus());
  CHECK(net.treats_instances_apart());
  net.add(BatchNorm(2));
  CHECK_FALSE(net.treats_instances_apart());
  net.eval();
  CHECK(net.treats_instances_apart());
  CHECK_FALSE(Sequential(Centred()).treats_instances_apart());
  CHECK_FALSE(MultiheadAttention(4, 2).treats_instances_apart());
}
