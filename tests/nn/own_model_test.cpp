// A user's own model gets the right result, or an Error.
#include <milgrad/tests/catch.hpp>

#include <milgrad/nn/training/chunks.hpp>
#include <milgrad/nn/training/step.hpp>

namespace {

Sequential first_layer() { return Sequential(Linear(5, 6), ReLU()); }

struct Centre : Layer {
  Variable forward(const Variable& x) const override { return tanh(x - mean(x, 0, true)); }
};

/// Its instances see each other only once training has opened the gate.
struct GatedCentre : Layer {
  Variable& gate = add_parameter("gate", Tensor::zeros({}));
  Variable forward(const Variable& x) const override { return x + gate * mean(x, 0, true); }
};

struct ScoresAcross : SoftmaxPooling {
  Linear& w = add_module("w", Linear(6, 1));
  Variable scores(const Variable& h) const override { return 9 * w(h * max(h, 0, true)); }
};

struct OfSquares : MeanPooling {
  Pooled forward(const Variable& h, const Segments& bags) const override {
    return MeanPooling::forward(h * h, bags);
  }
};

/// It ignores the segments, and has neither weights nor contributions.
struct OneBagOnly : Model {
  Linear& head = add_module("head", Linear(5, 1));
  Output forward(const Variable& x, const Segments&) const override { return {head(max(x, 0, true))}; }
};

struct SummedPenalty : MilModel {
  SummedPenalty() : MilModel(first_layer(), MeanPooling(), 6) {}
  Variable loss(const Output& output, const Targets& targets) const override {
    return targets.loss(output.logits) + sum(output.pooled.embedding);
  }
};

using Maker = std::function<std::unique_ptr<Model>()>;

template <class Encoder, class Pool>
Maker of_parts() {
  return [] { return std::make_unique<MilModel>(Sequential(Linear(5, 6), Encoder(), ReLU()), Pool(), 6); };
}

struct BatchNormOfSix : BatchNorm {
  BatchNormOfSix() : BatchNorm(6) {}
};

const std::vector<Maker>& awkward_models() {
  static const std::vector<Maker> makers = {of_parts<Centre, MeanPooling>(),
                                            of_parts<GatedCentre, MeanPooling>(),
                                            of_parts<BatchNormOfSix, MeanPooling>(),
                                            of_parts<Tanh, ScoresAcross>(),
                                            of_parts<Tanh, OfSquares>(),
                                            [] { return std::make_unique<OneBagOnly>(); },
                                            [] { return std::make_unique<SummedPenalty>(); }};
  return makers;
}

}  // namespace

TEST_CASE("a model whose instances see each other is neither packed nor chunked") {
  const std::size_t which = GENERATE(range<std::size_t>(0, 7));
  const Index chunk = GENERATE(0, 3);
  manual_seed(1);
  Bags bags;
  for (int i = 0; i < 4; ++i) bags.emplace_back(std::to_string(i), randn({8, 5}) + 1.0 * i, i % 2);
  const auto fitted = awkward_models()[which](), by_hand = awkward_models()[which]();
  by_hand->load_state(fitted->state());
  fit(*fitted, bags,
      {.epochs = 1,
       .optimizer = "sgd",
       .lr = 1,
       .weight_decay = 0,
       .batch_size = 4,
       .normalize = false,
       .chunk = chunk,
       .on_warning = [](const std::string&) {}});
  for (const Bag& bag : bags) {
    const auto loss = [&](const Variable& logits) { return binary_cross_entropy(logits, {bag.label}); };
    (by_hand->loss((*by_hand)(bag.instances()), {Segments::single(8), {bag.label}, loss}) / 4).backward();
  }
  Sgd(by_hand->parameters(), {.lr = 1}).step();
  for (std::size_t i = 0; i < fitted->parameters().size(); ++i)
    CHECK(distance(fitted->parameters()[i].value(), by_hand->parameters()[i].value()) < 1e-4);
  const Bag bag("b", randn({50, 5}) * 3, 1);
  CHECK(distance(predict(*fitted, bag, 7).logits, (*fitted)(bag.instances()).logits.value().to_vector()) <
        1e-4);
}

TEST_CASE("check_shortcuts refuses each model whose instances see each other") {
  const auto model = awkward_models()[GENERATE(range<std::size_t>(0, 7))]();
  CHECK_FALSE(model->allows_shortcuts().has_value());
  CHECK_THROWS_AS(check_shortcuts(*model, noise_bags(3, 12, 5)), Error);
}

TEST_CASE("a bag that can be neither cut nor held is refused") {
  Bag huge;
  huge.id = "huge";
  huge.shape = {Index{1} << 36, 5};
  OneBagOnly model;
  CHECK_THROWS_WITH(predict(model, huge), Says("bag 'huge' cannot fit"));
}

TEST_CASE("a model's state and its clone have its scaling, and a frozen encoder stays") {
  const auto model = build_mil_model({.input = {4}, .embed = 6, .hidden = 3}),
             other = build_mil_model({.input = {4}, .embed = 6, .hidden = 3});
  const Bags bags = toy_bags(6);
  model->encoder().freeze();
  const NamedTensors encoder = model->encoder().state();
  fit(*model, bags, {.epochs = 1, .chunk = 2});
  CHECK(distance(model->encoder().state(), encoder) == 0);
  other->load_state(model->state());
  CHECK(predict(*other, bags[0]).logits == predict(*model, bags[0]).logits);
  CHECK(predict(*clone(*model), bags[0]).logits == predict(*model, bags[0]).logits);
  CHECK_NOTHROW(gradcheck(*other, randn({3, 4})));
  const Output output = (*model)(bags[0].instances());
  CHECK(output.logits.size(0) == output.pooled.embedding.size(0));
}

TEST_CASE("fit takes an optimiser, a schedule and a most of instances") {
  OneBagOnly model;
  TrainOptions options{.epochs = 2, .batch_size = 2, .max_instances = 3};
  options.make_optimizer = [](std::vector<Variable> all) {
    return std::make_unique<Sgd>(std::move(all), SgdOptions{.lr = 0.5});
  };
  options.schedule = [](double done) { return done < 0.5 ? 1 : 0.1; };
  const History history = fit(model, noise_bags(2, 9, 5), options);
  CHECK(Values{history.epochs[0].learning_rate, history.epochs[1].learning_rate} == Values{0.5, 0.05});

  const Bag bag("", Tensor::from({4, 1}, {0, 1, 2, 3}), 0);
  Values drawn(4);
  for (int draw = 0; draw < 2000; ++draw) {
    for (const double row : detail::draw_instances(bag, 3).instances().to_vector())
      drawn[Index(row)] += 1.0 / 2000;
  }
  CHECK(distance(drawn, Values(4, 0.75)) < 0.02);
}

TEST_CASE("large logits do not tie") {
  CHECK(evaluate({{Values{40}}, {Values{50}}, {Values{45}}, {Values{60}}}, {0, 1, 0, 1}).auc == 1);
  CHECK(evaluate({{{40, 0, 0}}, {{50, 0, 0}}, {{45, 0, 0}}, {{60, 0, 0}}}, {1, 0, 1, 0}).auc == 1);
}

TEST_CASE("the epoch is chosen on the loss as training weighs it") {
  Bags bags = toy_bags(40);
  for (int i = 0; i < 40; ++i) bags[i].label = i % 5 == 0 ? 1 : 0;
  MilModel model(Sequential(), MeanPooling(), 4);
  const History history = fit(model, bags, {.epochs = 1, .class_weights = true, .validation = 0.25});
  double loss = 0;
  for (const Bag& bag : hold_out(bags, 0.25, 1).held_out)
    loss -= predict(model, bag).log_probabilities()[bag.label] * (bag.label == 1 ? 2.5 : 0.625) / 10;
  CHECK(std::abs(history.epochs[0].validation->loss - loss) < 1e-9);
}

TEST_CASE("an averaging of 0.8 takes the last 16 of 20 epochs") {
  MilModel model(Sequential(), MeanPooling(), 4);
  std::vector<Tensor> heads;
  fit(model, toy_bags(2), {.epochs = 20, .lr = 0.1, .averaging = 0.8, .on_epoch = [&](const Epoch&) {
                             heads.push_back(model.state().at("head.weight"));
                           }});
  CHECK(distance(model.state().at("head.weight"), mean(slice(stack(heads), 0, 4, 20), 0)) < 1e-6);
}
