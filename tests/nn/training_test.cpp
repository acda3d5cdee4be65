#include <milgrad/tests/catch.hpp>

#include <set>

namespace {

std::unique_ptr<MilModel> toy_model(Index classes = 2) {
  return build_mil_model({.model = "gated_attention",
                          .input = {4},
                          .classes = classes,
                          .embed = 16,
                          .hidden = 8,
                          .dropout = 0.1});
}

std::unique_ptr<MilModel> seeded_model() {
  manual_seed(9);
  return toy_model();
}

}  // namespace

TEST_CASE("AUC counts a tie as a half, and is undefined for one class") {
  CHECK(auc({0.1, 0.4, 0.35, 0.8}, {false, false, true, true}) == 0.75);
  CHECK(auc({0.5, 0.5, 0.9}, {false, true, true}) == 0.75);
  CHECK_FALSE(auc({0.1, 0.9}, {true, true}).has_value());
  CHECK_FALSE(auc({NAN, 0.9}, {false, true}).has_value());
  const Metrics m = evaluate({{Values{0}}, {Values{-2}}, {Values{3}}, {Values{-1}}}, {1, 1, 1, 0});
  CHECK(distance(Values{m.accuracy, m.balanced_accuracy, m.auc.value()}, {0.75, 5.0 / 6, 2.0 / 3}) < 1e-12);
}

TEST_CASE("every model learns toy bags of two and three classes") {
  const int classes = GENERATE(2, 3);
  const Bags train = toy_bags(90, classes), test = toy_bags(90, classes, 2);
  for (const std::string& name : papers_six) {
    INFO(name);
    const auto model =
        build_mil_model({.model = name, .input = {4}, .classes = classes, .embed = 16, .hidden = 8});
    fit(*model, train, {.epochs = 15, .lr = 0.01, .batch_size = 4, .class_weights = true});
    CHECK(evaluate(predict(*model, test), labels_of(test)).auc.value() >
          (name == "instance_mean" ? 0.8 : 0.9));
  }
}

TEST_CASE("class weights make a rare class count as much as a common one") {
  Bags bags(10, Bag("", Tensor::ones({1, 4}), 0));
  bags[0].label = 1;
  for (const bool weighted : {false, true}) {
    MilModel model(Sequential(), MeanPooling(), 4);
    fit(model, bags,
        {.epochs = 200, .optimizer = "sgd", .lr = 0.5, .batch_size = 10, .class_weights = weighted});
    CHECK(std::abs(predict(model, bags[0]).probabilities()[1] - (weighted ? 0.5 : 0.1)) < 0.01);
  }
}

TEST_CASE("label smoothing spreads its share evenly over the classes") {
  const int classes = GENERATE(2, 3);
  const bool weighted = GENERATE(false, true);
  Bags bags(10, Bag("", Tensor::ones({1, 4}), 0));
  for (int label = 1; label < classes; ++label) bags[label].label = label;
  MilModel model(Sequential(), MeanPooling(), 4, classes);
  fit(model, bags,
      {.epochs = 200,
       .optimizer = "sgd",
       .lr = 0.5,
       .batch_size = 10,
       .class_weights = weighted,
       .label_smoothing = 0.2});
  const double share = weighted ? 1.0 / classes : 0.1;
  CHECK(std::abs(predict(model, bags[0]).probabilities()[1] - (0.8 * share + 0.2 / classes)) < 0.002);
}

TEST_CASE("constant features give an AUC of a half") {
  Bags bags;
  for (int i = 0; i < 20; ++i) bags.emplace_back("", Tensor::full({1 + i % 7, 4}, 3), i % 2);
  const auto model = seeded_model();
  fit(*model, bags, {.epochs = 2});
  CHECK(evaluate(predict(*model, bags), labels_of(bags)).auc == 0.5);
}

TEST_CASE("validation keeps the best epoch, scales without it, and stops early") {
  Bags bags = toy_bags(40);
  for (Bag& bag : bags) bag.label = int(generator().below(2));
  const auto model = seeded_model();
  const History history = fit(*model, bags, {.epochs = 100, .lr = 0.02, .validation = 0.3, .patience = 3});
  CHECK(std::ssize(history.epochs) == history.kept_epoch + 3);
  const Split split = hold_out(bags, 0.3, 1);
  const double loss = evaluate(predict(*model, split.held_out), labels_of(split.held_out)).loss;
  for (const Epoch& epoch : history.epochs)
    CHECK((epoch.number == history.kept_epoch ? epoch.validation->loss == loss
                                              : epoch.validation->loss >= loss));
  std::vector<Tensor> instances;
  for (const Bag& bag : split.kept) instances.push_back(bag.instances());
  CHECK(distance(model->normalization->mean, mean(concat(instances), 0)) < 1e-6);
}

TEST_CASE("averaging gives the mean of the last epochs' weights") {
  const auto model = seeded_model();
  std::vector<Tensor> heads;
  fit(*model, toy_bags(10), {.epochs = 6, .lr = 0.01, .averaging = 0.5, .on_epoch = [&](const Epoch&) {
                               heads.push_back(model->state().at("head.weight"));
                             }});
  CHECK(distance(model->state().at("head.weight"), (heads[3] + heads[4] + heads[5]) / 3) < 1e-6);
}

TEST_CASE("a NaN loss stops training, and the weights from before stay") {
  const auto model = seeded_model();
  Bags bags = toy_bags(10);
  NamedTensors good;
  const auto spoil = [&](const Epoch&) {
    good = model->state();
    bags[3].instances().mutable_data<float>()[0] = NAN;
  };
  CHECK_THROWS_WITH(fit(*model, bags, {.on_epoch = spoil}), Says("stopped in epoch 2: the loss is NaN"));
  CHECK(distance(model->state(), good) == 0);
}

TEST_CASE("training that is broken off and resumed ends with the same weights") {
  const Bags bags = toy_bags(20);
  TrainOptions options{.epochs = 6,
                       .lr = 0.01,
                       .validation = GENERATE(0.0, 0.3),
                       .cosine_schedule = true,
                       .averaging = 0.9,
                       .augmentation = {.redraw_negatives = true}};
  options.optimizer = GENERATE("adam", "sgd");
  const auto unbroken = seeded_model();
  fit(*unbroken, bags, options);
  options.on_checkpoint = [&](const Checkpoint& checkpoint) {
    options.resume_from = checkpoint;
    throw std::runtime_error("killed");
  };
  for (int kill = 0; kill < 3; ++kill) CHECK_THROWS_WITH(fit(*seeded_model(), bags, options), "killed");
  options.on_checkpoint = nullptr;
  const auto resumed = seeded_model();
  CHECK(fit(*resumed, bags, options).epochs.size() == 6);
  CHECK(distance(resumed->state(), unbroken->state()) == 0);
}

TEST_CASE("folds are stratified, and no patient is in two of train, validation and test") {
  const std::vector<int> plain = stratified_folds(toy_bags(20), 5, 1);
  std::map<std::pair<int, int>, int> counts;
  for (int i = 0; i < 20; ++i) ++counts[{plain[i], i % 2}];
  for (const auto& entry : counts) CHECK(entry.second == 2);

  Bags bags = toy_bags(30);
  for (int i = 0; i < 30; ++i) bags[i].group = std::to_string(i % 10);
  const std::vector<int> folds = stratified_folds(bags, 5, 1);
  for (int i = 10; i < 30; ++i) CHECK(folds[i] == folds[i - 10]);
  const Split split = hold_out(bags, 0.2, 1);
  std::set<std::string> kept;
  for (const Bag& bag : split.kept) kept.insert(bag.group);
  CHECK(split.held_out.size() == 6);
  for (const Bag& bag : split.held_out) CHECK_FALSE(kept.contains(bag.group));
  CHECK_THROWS_WITH(stratified_folds(bags, 11, 1), Says("patients"));
}
