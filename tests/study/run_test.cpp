// A run through the library: true probabilities, intervals that cover, and nothing seen in a test figure.
#include <milgrad/tests/application.hpp>

namespace {

/// Bags of 5 instances. The first one of a positive bag is shifted in feature 0.
Dataset shifted_bags(int count, int one_in, double signal, std::uint64_t seed, Index width = 4) {
  manual_seed(seed);
  Dataset data;
  for (int i = 0; i < count; ++i) {
    Tensor x = randn({5, width});
    if (i % one_in == 0) x.mutable_data<float>()[0] += float(signal);
    data.bags.emplace_back(fmt::format("{} of {}", i, seed), x, i % one_in == 0 ? 1 : 0);
  }
  return data;
}

Recipe narrow(const Dataset& data, Settings more = {}) {
  more.insert({{"embed", "8"}, {"hidden", "4"}, {"epochs", "8"}, {"batch_size", "16"}, {"lr", "0.02"}});
  return make_recipe(data, more);
}

Results predicted_by(const std::vector<Trained<Model>>& models, const Dataset& data) {
  return run({.goal = Plan::Goal::predict, .models = models}, {data});
}

}  // namespace

TEST_CASE("probabilities are true by default, with the decisions and ranks of the uncalibrated model") {
  const Dataset train = shifted_bags(240, 8, 4, 1), test = shifted_bags(480, 8, 4, 2);
  const auto scores_with = [&](const Settings& settings) {
    return predicted_by({fit_recipe(train, narrow(train, settings)).model}, test).test.value().estimate.mean;
  };
  const Metrics usual = scores_with({}), raw = scores_with({{"calibrate", "false"}});
  CHECK((usual["calibration_error"] < 0.05 && raw["calibration_error"] > 0.1));
  for (const char* key : {"auc", "sensitivity", "specificity"}) CHECK(usual[key] == raw[key]);
  CHECK_FALSE(make_recipe(train, {{"recipe", "plain"}}).calibrate);
  CHECK(make_recipe({Bags{Bag("", Tensor::zeros({1, 1, 28, 28}), 0)}}).calibrate);
}

TEST_CASE("calibration changes no rank and no decision of a cross-validation, or of its models' mean") {
  const int classes = GENERATE(2, 3);
  Dataset data{toy_bags(36, classes)}, other{toy_bags(12, classes, 2)};
  data.classes.resize(classes, "2");
  other.classes = data.classes;
  Values found;
  for (const char* calibrates : {"true", "false"}) {
    Store store;
    const Results results = run(
        {.recipe = narrow(data, {{"calibrate", calibrates}, {"epochs", "2"}}), .folds = 3}, {data}, store);
    const Metrics outside = predicted_by(store.models(), other).test.value().estimate.mean;
    found.insert(found.end(), {results.tested.mean["auc"], results.tested.mean["accuracy"], outside["auc"],
                               outside["accuracy"]});
  }
  CHECK(Values(found.begin(), found.begin() + 4) == Values(found.begin() + 4, found.end()));
}

TEST_CASE("one wild feature gives no bag a certainty, and its contributions still add up") {
  const Dataset data = shifted_bags(60, 2, 5, 1);
  const Trained<Model> model = fit_recipe(data, narrow(data)).model;
  Tensor x = randn({5, 4});
  x.mutable_data<float>()[0] = 1e4;
  const Results results = predicted_by({model}, {Bags{Bag("wild", x, 0)}});
  const Prediction& wild = results.predictions[0];
  CHECK((std::abs(wild.logits[0]) > 20 && std::ranges::max(wild.probabilities()) < 0.995));
  CHECK(std::abs(sum(wild.contributions).item() + wild.bias - wild.logits[0]) <
        1e-3 * std::abs(wild.logits[0]));
  CHECK_THAT(results.familiarity[0].oddity, Says("feature 0"));
}

TEST_CASE("a perfect score on few bags has a wide interval, and a wider one over folds") {
  Bags bags(30);
  RepeatedPredictions predictions(1);
  for (int i = 0; i < 30; ++i) {
    bags[i].label = i % 2;
    predictions[0].push_back({Values{i % 2 - 0.5}});
  }
  const Metrics low = evaluate_with_intervals(Classification(), bags, predictions).low;
  CHECK(distance(Values{low["accuracy"], low["sensitivity"], low["auc"]},
                 {30 / 33.8416, 15 / 18.8416, 45 / 48.8416}) < 1e-9);
  for (int i = 0; i < 30; ++i) predictions[0][i].fold = i % 5;
  CHECK(std::abs(evaluate_with_intervals(Classification(), bags, predictions).low["accuracy"] -
                 15 / 18.8416) < 1e-9);
}

TEST_CASE("more slides of the same patients are no more evidence for the log-rank test") {
  Random random(1);
  Bags bags, slides;
  std::vector<Prediction> risks, slides_risks;
  for (int i = 0; i < 30; ++i) {
    Bag& bag = bags.emplace_back();
    bag.group = std::to_string(i);
    risks.push_back({Values{random.normal()}});
    bag.target = {-std::log(random.uniform()) / std::exp(risks.back().logits[0]), 1};
    slides.insert(slides.end(), 1 + i % 4, bag);
    slides_risks.insert(slides_risks.end(), 1 + i % 4, risks.back());
  }
  const double p = evaluate(Survival(), bags, risks)["log_rank_p"];
  CHECK(evaluate(Survival(), slides, slides_risks)["log_rank_p"] == p);
  for (int i = 0; i < 30; ++i) risks[i].fold = i % 3;
  CHECK(evaluate(Survival(), bags, risks)["log_rank_p"] > p);
  for (Prediction& risk : risks) risk.logits[0] *= -1;  // over folds, a wrong order is no finding
  CHECK(evaluate(Survival(), bags, risks)["log_rank_p"] > 0.9);
}

TEST_CASE("bags and patients that trained a model are in no test figure, unless that is allowed") {
  Dataset old = shifted_bags(12, 2, 0, 1), all = shifted_bags(8, 2, 0, 2);
  old.details["0 of 1"].patient = all.details["0 of 2"].patient = "Ann";
  all.bags.insert(all.bags.end(), old.bags.begin() + 2, old.bags.end());
  const Trained<Model> model = fit_recipe(old, narrow(old)).model;
  const Results results = predicted_by({model}, all);
  CHECK((results.test.value().count == 7 && !results.predictions.back().logits.empty()));
  CHECK_FALSE(predicted_by({model}, old).test.has_value());
  const Results allowed =
      run({.goal = Plan::Goal::predict, .models = {model}, .allow = {"seen-bags"}}, {all});
  CHECK((allowed.test.value().count == 17 &&
         allowed.audit.overridden() == std::vector<std::string>{"seen-bags"}));
  CHECK_THROWS_WITH(run({.recipe = make_recipe(all, {}, model), .folds = 2}, {all}), Says("seen-by-init"));
}

TEST_CASE("the kernel baseline sees what a linear one cannot, and joins the auto recipe without its bags") {
  manual_seed(1);
  Dataset data;
  for (int i = 0; i < 60; ++i) {  // a positive bag lies far out, on either side
    const double place = (i % 2) * (i % 4 == 1 ? 3 : -3);
    data.bags.emplace_back(std::to_string(i), randn({3, 2}) + place, i % 2);
  }
  const CvResult result = cross_validate_recipe(data, narrow(data, {{"epochs", "1"}}), {.folds = 3});
  CHECK((result.kernel_baseline["auc"] > 0.95 && result.linear_baseline["auc"] < 0.8));

  const Scratch folder;
  const Recipe recipe = narrow(data, {{"recipe", "auto"}, {"epochs", "1"}});
  const Fitted fitted = fit_recipe(data, recipe, {}, folder / "model");
  CHECK((recipe.candidates.back().name == app::kernel_model && fitted.shares.back() > 0.5));
  CHECK(predict(*load_trained(folder / "model").network, data.bags[0]).logits ==
        predict(*fitted.model.network, data.bags[0]).logits);
  for (const auto& [name, tensor] : load_safetensors(folder / "model").tensors)
    CHECK(std::ranges::count(tensor.shape(), 48) == 0);
}

TEST_CASE("few bags get enough steps to find their key instances") {
  CHECK(make_recipe(shifted_bags(30, 2, 0, 1)).training.epochs == 60);
  CHECK(make_recipe(shifted_bags(200, 2, 0, 1)).training.epochs == 20);
}
