// Packing and chunking are declared, and tried only for a bag that is too large to hold.
#include <milgrad/tests/catch.hpp>

#include <milgrad/nn/training/step.hpp>

namespace {

/// It keeps the 64 strongest instances, so a smaller bag does not show that they see each other.
struct TopRows : Layer {
  Variable forward(const Variable& x) const override {
    const Tensor score = sum(x.value(), 1);
    return x * reshape(score >= min(topk(score, std::min<Index>(64, x.size(0)), 0).values, 0), {-1, 1});
  }
};

/// It notes how many instances it is given at most.
struct Counting : Layer {
  explicit Counting(bool declares) : says(declares) {}
  Variable forward(const Variable& x) const override {
    *most = std::max(*most, x.size(0));
    return is_training() ? dropout(x, 0.1) : x;
  }
  bool treats_instances_apart() const override { return says; }
  bool says;
  std::shared_ptr<Index> most = std::make_shared<Index>(0);
};

}  // namespace

TEST_CASE("every built-in model declares the shortcuts, and passes their check") {
  manual_seed(3);
  for (const std::string& name : registered_models()) {
    for (const char* encoder : {"features", "lenet", "resnet"}) {
      INFO(name << " " << encoder);
      const bool images = encoder != std::string("features");
      if (images && name != "attention") continue;
      const Shape input = images ? Shape{1, 8, 8} : Shape{4};
      const auto model = build_model({.model = name,
                                      .input = input,
                                      .embed = 8,
                                      .hidden = 8,
                                      .dropout = 0.5,
                                      .encoder = images ? encoder : "lenet",
                                      .squash = 3});
      const NamedTensors before = model->state();
      CHECK(model->allows_shortcuts() == true);
      CHECK_NOTHROW(check_shortcuts(
          *model, {{"a", randn(input.inserting(0, 9)), 0}, {"b", randn(input.inserting(0, 5)), 1}}));
      CHECK(distance(model->state(), before) == 0);
    }
  }
}

TEST_CASE("a layer that shows its ways only on a large bag is not cut into chunks") {
  MilModel model(Sequential(Linear(4, 6), ReLU(), TopRows()), MeanPooling(), 6);
  const Bag bag("large", randn({30'000, 4}), 1);
  CHECK(distance(predict(model, bag).logits, model(bag.instances()).logits.value().to_vector()) < 1e-5);
}

TEST_CASE("a layer that declares it gets chunks, and one that does not runs whole, with a warning") {
  const Counting layer(GENERATE(false, true));
  MilModel model(layer, MeanPooling(), 5);
  std::string told;
  fit(model, noise_bags(2, 12, 5),
      {.epochs = 1, .batch_size = 2, .chunk = 4, .on_warning = [&](const std::string& text) {
         told += text;
       }});
  CHECK(*layer.most == (layer.says ? 4 : 12));
  CHECK(told.empty() == layer.says);
}

TEST_CASE("a bag that is too large to hold gets a trial, whose decision is told") {
  Bag huge("huge", randn({1, 4}), 1);
  huge.shape = {Index{1} << 36, 4};
  huge.read = [](Index begin, Index end) { return randn({end - begin, 4}); };
  std::string told;
  const TrainOptions options{.normalize = false, .on_warning = [&](const std::string& text) { told = text; }};
  struct Plain : Tanh {};
  MilModel apart(Plain(), MeanPooling(), 4), together(TopRows(), MeanPooling(), 4);
  const Objective objective = Classification().objective({huge}, 1, {});
  CHECK(detail::shortcuts_for(apart, {huge}, objective, options).most_whole < huge.size());
  CHECK_THAT(told, Says("chunks are used"));
  CHECK(detail::shortcuts_for(together, {huge}, objective, options).most_whole > huge.size());
  CHECK_THAT(told, Says("another result"));
}

TEST_CASE("load_state takes away a scaling that the state does not have") {
  const Bags bags = toy_bags(8);
  const auto model = build_model({.input = {4}, .embed = 8, .hidden = 4});
  const NamedTensors state = model->state();
  const Values before = predict(*model, bags[0]).logits;
  fit(*model, bags, {.epochs = 1});
  model->calibration.slope = 2;
  model->load_state(state);
  CHECK(predict(*model, bags[0]).logits == before);
}

TEST_CASE("check_shortcuts gives each part its own mode back") {
  Sequential encoder(Linear(5, 6), Dropout(0.5), Dropout(0.5));
  encoder.freeze();
  encoder.at(2).eval();
  MilModel model(encoder, MeanPooling(), 6);
  check_shortcuts(model, noise_bags(6, 5, 5));
  CHECK(encoder.at(1).is_training());
  CHECK_FALSE(encoder.at(2).is_training());
}

TEST_CASE("fit leaves a frozen encoder in eval mode as it is") {
  Sequential encoder(Linear(5, 6), BatchNorm(6));
  encoder.freeze();
  encoder.eval();
  const NamedTensors before = encoder.state();
  MilModel model(encoder, MeanPooling(), 6);
  fit(model, noise_bags(6, 5, 5), {.epochs = 2});
  CHECK(distance(encoder.state(), before) == 0);
}
