// What a call may change and what it may not: parameters, modes, stored state and calibration.
#include <milgrad/tests/catch.hpp>

namespace {

struct Forgetful : Layer {
  Linear fc{4, 4};
  Index from_size = 0;
  Variable forward(const Variable& x) const override {
    return x.size(0) < from_size ? x : recompute([this, x] { return fc(x); });
  }
};

struct MadeAnew : Layer {
  Variable forward(const Variable& x) const override { return Linear(4, 4)(x); }
};

/// It makes a parameter only to take a gradient.
struct SlopeOfTanh : Layer {
  Variable forward(const Variable& x) const override {
    const Variable at = parameter(x.value());
    return grad(sum(tanh(at)), at);
  }
};

/// It masks each instance whose first feature is negative.
struct MaskedPooling : SoftmaxPooling {
  Variable scores(const Variable& h) const override {
    const Variable first = slice(h, 1, 0, 1);
    return masked_fill(first, first < 0, -HUGE_VAL);
  }
  bool treats_instances_apart() const override { return true; }
};

struct LogitOfTwo : Model {
  Output forward(const Variable&, const Segments&) const override { return {Tensor::full({1, 1}, 2)}; }
};

template <class T, class... Arguments>
constexpr bool takes_by_position = requires(Arguments... arguments) {
  T{arguments...};
};
template <class Second>
constexpr bool layer_norm_takes = requires(Variable x, Second second) {
  layer_norm(x, second);
};
template <class... Rest>
constexpr bool var_takes = requires(Tensor x, Rest... rest) {
  var(x, rest...);
};

}  // namespace

TEST_CASE("fit refuses a parameter that the model has not registered, whichever bag meets it") {
  Bags bags = noise_bags(4, 3, 4);
  bags.emplace_back("large", randn({9, 4}), 1);
  Forgetful encoder;
  encoder.from_size = GENERATE(0, 9);
  MilModel model(encoder, MeanPooling(), 4), anew(MadeAnew(), MeanPooling(), 4),
      slope(SlopeOfTanh(), MeanPooling(), 4);
  CHECK_THROWS_WITH(fit(model, bags, {.epochs = 1}), Says("has not registered") && Says("[4, 4]"));
  CHECK_THROWS_WITH(gradcheck(encoder, randn({9, 4})), Says("add_module"));
  CHECK_THROWS_WITH(fit(anew, bags, {.epochs = 1}), Says("has not registered"));
  CHECK_NOTHROW(fit(slope, bags, {.epochs = 1}));
  encoder.fc.freeze();
  CHECK_NOTHROW(fit(model, bags, {.epochs = 1}));
}

TEST_CASE("a layer that is frozen between forward and backward gets no gradient") {
  const Linear layer(1, 1);
  const Variable x = parameter(Tensor::ones({1, 1})), loss = sum(layer(x));
  layer.freeze();
  loss.backward();
  CHECK_FALSE(layer.weight.grad().defined());
  CHECK(x.grad().item() == layer.weight.item());
}

TEST_CASE("fit scales the input unless a part of the encoder is frozen") {
  const std::string frozen = GENERATE("encoder", "encoder.0", "head");
  MilModel model(Sequential(Linear(4, 4), Linear(4, 4)), MeanPooling(), 4);
  for (const auto& [name, part] : model.named_modules()) {
    if (name == frozen) part->freeze();
  }
  fit(model, toy_bags(4), {.epochs = 1});
  model.freeze(false);  // a second stage keeps the scaling of the first
  fit(model, toy_bags(4), {.epochs = 1});
  const Tensor x = randn({3, 4});
  CHECK(allclose(model.embed(x), model.encoder()(x)) == (frozen != "head"));
}

TEST_CASE("an optimiser's state is a copy, and has its rate") {
  const Variable w = parameter(Tensor::ones({1}));
  Adam first({w}), second({w});
  sum(w).backward();
  first.step();
  first.learning_rate = 1e-5;
  const NamedTensors kept = first.state();
  first.step();
  CHECK(distance(kept.at("0.mean"), Values{0.1}) < 1e-6);
  second.load_state(kept);
  CHECK(second.learning_rate == 1e-5);
}

TEST_CASE("predict runs as in eval mode, and leaves every mode as it was") {
  Sequential frozen(Linear(4, 16), Dropout(0.5));
  frozen.freeze();
  MilModel model(frozen, MeanPooling(), 16);
  const Bag bag = toy_bags(1)[0];
  const Values logits = predict(model, bag).logits;
  for (const auto& named : model.named_modules()) CHECK(named.second->is_training());
  model.eval();
  CHECK(model(bag.instances()).logits.value().to_vector() == logits);
}

TEST_CASE("a call of a model gives what predict gives") {
  const Index classes = GENERATE(2, 3);
  const auto model = build_model({.input = {4}, .classes = classes, .embed = 6, .hidden = 3});
  const Bags bags = toy_bags(12, int(classes));
  fit(*model, bags, {.epochs = 2, .lr = 0.05});
  model->calibration = {
      .slope = 3, .intercepts = classes == 2 ? Values{-1} : Values{5, 0, -1}, .threshold = -2};
  if (GENERATE(false, true)) model->calibration.range = {0.2, 0.7};
  for (const Bag& bag : bags) {
    const Output output = (*model)(bag.instances());
    const Prediction prediction = predict(*model, bag);
    CHECK(output.logits.value().to_vector() == prediction.logits);
    CHECK(distance(output.probabilities(), prediction.probabilities()) < 1e-12);
    CHECK(output.predictions()[0] == prediction.predicted());
    const Output raw = model->uncalibrated(bag.instances(), Segments::single(bag.size()));
    CHECK(std::abs(3 * raw.logits.value().at({0, 0}) + model->calibration.intercepts[0] -
                   prediction.logits[0]) < 1e-9);
    if (prediction.range) CHECK(prediction.raw_logits == raw.logits.value().to_vector());
  }
}

TEST_CASE("an ensemble explains a bag by those members that can") {
  const std::shared_ptr<Model> network = build_model({.input = {4}, .embed = 6, .hidden = 3});
  const std::shared_ptr<Model> silent = std::make_shared<LogitOfTwo>();
  const Bag bag("", randn({5, 4}), 0);
  const Prediction alone = predict(*network, bag),
                   both = predict(Ensemble({silent, network}, {0.75, 0.25}), bag);
  CHECK(distance(both.weights, alone.weights) < 1e-6);
  CHECK(distance(both.embedding, alone.embedding) == 0);
  CHECK(distance(both.contributions, alone.contributions / 4) < 1e-6);
  CHECK(std::abs(both.bias - (1.5 + alone.bias / 4)) < 1e-6);
  const Prediction none = predict(Ensemble({silent}), bag);
  CHECK_FALSE((none.weights.defined() || none.contributions.defined() || none.embedding.defined()));
}

TEST_CASE("masked instances change nothing, also if they fill a chunk") {
  const MilModel model(Identity(), MaskedPooling(), 2);
  const Bag bag("", Tensor::from({4, 2}, {-1, 5, -2, 6, 1, 7, 2, 8}), 0);
  const Prediction whole = predict(model, bag), cut = predict(model, bag, 2);
  CHECK(all_finite(cut.contributions));
  CHECK(distance(cut.logits, whole.logits) < 1e-6);
  CHECK(distance(cut.weights, whole.weights) < 1e-6);

  const Bag masked("", Tensor::from({2, 2}, {-HUGE_VAL, -HUGE_VAL, 1, 2}), 0);
  CHECK(predict(MilModel(Identity(), MaxPooling(), 2), masked, 1).contributions.at({0}) == 0);
}

TEST_CASE("load_state takes PyTorch's state, passes over a head, and keeps its message short") {
  Sequential net(BatchNorm(2), MultiheadAttention(2, 1), Linear(2, 1));
  NamedTensors stored = Sequential(BatchNorm(2)).state();
  stored["0.num_batches_tracked"] = Tensor::ones({});
  stored["1.in_proj_weight"] = reshape(arange(12), {6, 2});
  stored["1.in_proj_bias"] = arange(6);
  stored["1.out_proj.weight"] = eye(2);
  stored["1.out_proj.bias"] = arange(2);
  stored["2.weight"] = stored["fc.weight"] = randn({9, 2});
  const NamedTensors head = net.at(2).state();
  CHECK_THROWS_WITH(net.load_state(stored, {.skip = {"2", "f"}}), "the model has no place for 'fc.weight'");
  net.load_state(stored, {.skip = {"2", "fc"}});
  CHECK(net.state().at("1.key.weight").to_vector() == Values{4, 5, 6, 7});
  CHECK(net.state().at("1.output.weight").to_vector() == Values{1, 0, 0, 1});
  CHECK(distance(net.at(2).state(), head) == 0);
  CHECK_THROWS_WITH(net.load_state({}),
                    "the weights have no '0.bias', '0.running_mean', '0.running_var', and 11 more");
}

TEST_CASE("options go by name, and a call that means something else in PyTorch does not compile") {
  const Conv2d conv(4, 8, 3, {.stride = 2, .padding = {1, 0}, .groups = 2, .bias = false});
  CHECK(conv(randn({1, 4, 7, 7})).shape() == Shape{1, 8, 4, 3});
  CHECK(conv.parameters().size() == 1);
  CHECK(Conv2d(1, 1, 3, {2, 1}).stride == Size2d(2, 1));
  CHECK(AvgPool2d(3, {.padding = 1}).stride == 3);
  CHECK(Linear(2, 2, {.bias = false}).parameters().size() == 1);
  CHECK(LayerNorm(2, {.eps = 0.5}).epsilon == 0.5);
  CHECK(clone(BatchNorm(2, {.eps = 0.5}))->momentum == 0.1);
  STATIC_REQUIRE((takes_by_position<BatchNorm, Index> && !takes_by_position<BatchNorm, Index, double>));
  STATIC_REQUIRE((takes_by_position<AdamOptions, double> && !takes_by_position<AdamOptions, double, double>));
  STATIC_REQUIRE((layer_norm_takes<double> && !layer_norm_takes<int> && !layer_norm_takes<Index>));
  STATIC_REQUIRE((var_takes<int, bool, int> && !var_takes<int, bool> && !var_takes<int, bool, bool> &&
                  !var_takes<bool>));
}

TEST_CASE("a module names its type, and knows whether it shares parameters") {
  const Linear layer(2, 2);
  CHECK(layer.type_name() == "Linear");
  CHECK(Sequential(ReLU(), layer).shares_parameters_with(layer));
  CHECK_FALSE(clone(layer)->shares_parameters_with(layer));
}
