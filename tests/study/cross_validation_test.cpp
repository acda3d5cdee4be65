#include <milgrad/tests/application.hpp>

namespace {

std::unique_ptr<Model> toy_model() {
  return build_model({.model = "gated_attention", .input = {4}, .embed = 16, .hidden = 8, .dropout = 0.1});
}

CvResult toy_cv(const Bags& bags, const CvOptions& options) {
  return cross_validate(
      bags, [] { return toy_model(); }, {.epochs = 4, .lr = 0.01, .validation = 0.25}, options);
}

Values logits_of(const CvResult& result, int fold = -1) {
  Values logits;
  for (const CvResult::Repeat& repeat : result.repeats) {
    for (std::size_t i = 0; i < repeat.folds.size(); ++i) {
      if (fold < 0 || repeat.folds[i] == fold) logits.push_back(repeat.predictions[i].logits.at(0));
    }
  }
  return logits;
}

}  // namespace

TEST_CASE("nothing of a test fold reaches its model") {
  Bags bags = toy_bags(20);
  const CvOptions options{.splits = app::random_splits(bags, 5, 1, 1)};
  const CvResult before = toy_cv(bags, options);
  std::size_t last = 0;
  for (std::size_t i = 0; i < bags.size(); ++i) {
    if (options.splits[0][0].roles[i] == Role::test) bags[last = i].label ^= 1;
  }
  CHECK(logits_of(toy_cv(bags, options), 0) == logits_of(before, 0));
  CHECK(logits_of(toy_cv(bags, options), 1) != logits_of(before, 1));
  bags[last].instances().assign(Tensor::full({}, 1000));
  CHECK(logits_of(toy_cv(bags, options), 0)[0] == logits_of(before, 0)[0]);
}

TEST_CASE("cross-validation gives the same results on any threads and shards") {
  const Scratch folder;
  const Bags bags = toy_bags(20);
  set_threads(1);
  const CvResult serial = toy_cv(bags, {.folds = 5, .repeats = 2});
  set_threads(3);
  CHECK(logits_of(serial).size() == 40);
  CHECK(serial.repeats[0].folds != serial.repeats[1].folds);
  CHECK(logits_of(toy_cv(bags, {.folds = 5, .repeats = 2})) == logits_of(serial));
  for (int shard = 1; shard <= 3; ++shard)
    CHECK(toy_cv(bags, {.folds = 5, .repeats = 2, .jobs = {folder.path(), shard, 3}}).repeats.empty());
  const TrainOptions no_training{.epochs = 4, .lr = 0.01, .validation = 0.25, .on_step = [](double) {
                                   throw std::logic_error("a fold ran again");
                                 }};
  CHECK(logits_of(cross_validate(bags, [] { return toy_model(); }, no_training,
                                 {.folds = 5, .repeats = 2, .jobs = {folder.path()}})) == logits_of(serial));
  set_threads(0);
}

TEST_CASE("the interval is by patient, and the baseline finds a label that the size gives away") {
  Bags bags;
  RepeatedPredictions predictions(1);
  for (int i = 0; i < 200; ++i) {
    const int patient = i / 10, label = patient % 2;
    bags.emplace_back("", Tensor::ones({label == 1 ? 20 + i % 3 : 3 + i % 3, 4}), label);
    predictions[0].push_back({Values{(patient < 14) == (label == 1) ? 1.0 : -1.0}});
  }
  const Estimate by_bag = evaluate_with_intervals(Classification(), bags, predictions);
  CHECK(by_bag.mean.accuracy == 0.7);
  CHECK(std::abs(by_bag.high.accuracy - by_bag.low.accuracy - 3.92 * std::sqrt(0.21 / 200)) < 0.02);
  for (int i = 0; i < 200; ++i) bags[i].group = std::to_string(i / 10);
  const Estimate by_patient = evaluate_with_intervals(Classification(), bags, predictions);
  CHECK(std::abs(by_patient.high.accuracy - by_patient.low.accuracy - 3.92 * std::sqrt(0.21 / 20)) < 0.03);
  bags.resize(80);
  CHECK(toy_cv(bags, {.folds = 2}).size_baseline.auc == 1);
}

TEST_CASE("folds that share an encoder and a pooling stay at chance on noise") {
  manual_seed(801);
  const Sequential encoder(Linear(40, 32), ReLU(), Linear(32, 8));
  const GatedAttentionPooling pooling(8, 8);
  const NamedTensors before = encoder.state();
  const auto make = [&] { return std::make_unique<MilModel>(encoder, pooling, 8); };
  CHECK(cross_validate(noise_bags(80, 3, 40), make, {.epochs = 8, .lr = 0.01}, {.folds = 4}).mean.auc < 0.66);
  CHECK(distance(encoder.state(), before) == 0);
}

TEST_CASE("stored folds of other data, another model or other options are refused") {
  const Scratch folder;
  const Bags bags = noise_bags(12, 3, 5), other = noise_bags(12, 3, 5);
  const auto make = [] {
    return std::make_unique<MilModel>(Sequential(Linear(5, 6), Tanh()), MeanPooling(), 6);
  };
  const auto another = [] {
    return std::make_unique<MilModel>(Sequential(Linear(5, 6), Sigmoid()), MeanPooling(), 6);
  };
  const CvOptions stored{.folds = 2, .jobs = {.folder = folder / "folds"}};
  const double loss = cross_validate(bags, make, {.epochs = 2}, stored).mean.loss;
  CHECK_THROWS_WITH(cross_validate(other, make, {.epochs = 2}, stored), Says("differs in its data"));
  CHECK_THROWS_WITH(cross_validate(bags, make, {.epochs = 3}, stored), Says("its epochs: 2, not 3"));
  CHECK_THROWS_WITH(cross_validate(bags, another, {.epochs = 2}, stored), Says("differs in its model"));
  CHECK(cross_validate(bags, make, {.epochs = 2}, stored).mean.loss == loss);
}

TEST_CASE("constant features give a cross-validated AUC of a half") {
  Bags bags;
  for (int i = 0; i < 20; ++i) bags.emplace_back("", Tensor::full({1 + i % 7, 4}, 3), i % 2);
  CHECK(toy_cv(bags, {.folds = 3}).mean.auc == 0.5);
}
