// Tasks, calibration, ensembles and provenance.
#include <milgrad/tests/application.hpp>

#include <milgrad/apps/study/runs/stored_file.hpp>
#include <milgrad/nn/training/scaling.hpp>

namespace {

/// Each bag's target follows the share of its 12 instances that are shifted.
Dataset share_cohort(const std::string& task, int count) {
  manual_seed(4);
  Dataset data{.bags = {}, .classes = {}, .task = task};
  for (int i = 0; i < count; ++i) {
    const Index shifted = 1 + generator().below(11);
    data.bags.emplace_back(std::to_string(i), concat({randn({shifted, 4}) + 3, randn({12 - shifted, 4})}),
                           Bag::unlabelled);
    const double time = -std::log(generator().uniform()) * std::exp(-0.4 * double(shifted)),
                 end = generator().uniform(0, 0.6);
    data.bags.back().target = task == "regression" ? Values{1e9 + double(shifted)}
                                                   : Values{std::min(time, end), time < end ? 1.0 : 0.0};
  }
  return data;
}

Recipe small(Recipe recipe) {
  recipe.architecture.embed = 8;
  recipe.architecture.hidden = 4;
  recipe.training.epochs = 4;
  recipe.training.lr = 0.02;
  recipe.training.batch_size = 8;
  for (Recipe& candidate : recipe.candidates) candidate = small(candidate);
  return recipe;
}

/// The rows of a table in study.safetensors, as bags and their predictions.
std::pair<Bags, std::vector<Prediction>> scored(const NamedTensors& file, const std::string& name,
                                                bool classes) {
  const Tensor &truth = file.at(name + ".truth"), &logits = file.at(name + ".logits");
  Bags bags(truth.size(0));
  for (Index i = 0; i < truth.size(0); ++i) {
    if (classes) bags[i].label = int(truth.at({i, 0}));
    if (!classes) bags[i].target = slice(truth, 0, i, i + 1).to_vector();
  }
  return {bags, app::as_predictions(logits)};
}

}  // namespace

TEST_CASE("the metrics equal scikit-learn's, SciPy's and lifelines', with ties") {
  const NamedTensors file = load_safetensors(fixture("study.safetensors")).tensors;
  const std::string name = GENERATE("two", "three", "regression", "survival");
  const bool classes = name == "two" || name == "three";
  const auto task = task_of({.bags = {}, .task = classes ? "classification" : name});
  const auto [bags, predictions] = scored(file, name, classes);
  const NamedTensors expected = app::named_under(name + ".score.", file);
  CHECK(expected.size() >= 2);
  for (const auto& entry : expected) {
    INFO(name << " " << entry.first);
    CHECK(std::abs(evaluate(*task, bags, predictions)[entry.first] - entry.second.item()) < 1e-9);
  }

  // A bag that counts twice in a resampling is as two bags.
  Bags doubled = bags;
  std::vector<Prediction> repeated = predictions;
  Values times(bags.size(), 1);
  for (std::size_t i = 0; i < bags.size(); i += 3) {
    doubled.push_back(bags[i]), repeated.push_back(predictions[i]);
    times[i] = 2;
  }
  for (const auto& score : task->scorer(bags, predictions)(times)) {
    if (score.first != "log_rank_p")
      CHECK(std::abs(evaluate(*task, doubled, repeated)[score.first] - score.second) < 1e-9);
  }
}

TEST_CASE("regression and survival learn a share of instances, and their contributions add up") {
  const std::string task = GENERATE("regression", "survival");
  const Dataset data = share_cohort(task, 120);
  const CvResult result = cross_validate_recipe(data, small(plain_recipe(data)), {.folds = 2});
  CHECK(result.mean[task == "regression" ? "r2" : "c_index"] > 0.7);
  const Prediction& first = result.repeats[0].predictions[0];
  CHECK(std::abs(sum(first.contributions).item() + first.bias - first.logits[0]) < 1e-4);
  const Prediction& same_fold =
      result.repeats[0].predictions[app::positions_with(result.parts[first.fold].fold, Role::test).back()];
  CHECK(std::abs(first.bias - same_fold.bias) < 1e-4);
}

TEST_CASE("a negative time, and a fold without events, are refused") {
  Dataset data = share_cohort("survival", 8);
  for (Bag& bag : data.bags) bag.target[1] = bag.id == "0" ? 1 : 0;
  CHECK_THROWS_WITH(cross_validate_recipe(data, plain_recipe(data), {.folds = 2}),
                    Says("fold") && Says("has an event"));
  data.bags[3].target[0] = -1;
  CHECK_THROWS_WITH(fit_recipe(data, plain_recipe(data)), Says("bag '3'"));
}

TEST_CASE("calibration undoes a slope and an intercept, and its threshold finds the wanted share") {
  Random random(1);
  Bags bags(3000);
  std::vector<Prediction> distorted;
  for (Bag& bag : bags) {
    const double odds = random.normal(-2, 2);
    bag.label = random.uniform() < 1 / (1 + std::exp(-odds)) ? 1 : 0;
    distorted.push_back({Values{odds / 4 + 1}});
  }
  const Calibration found = fit_calibration(bags, distorted, 0.9);
  CHECK(distance(Values{found.slope, found.intercepts[0]}, {4, -4}) < 0.08);
  std::vector<Prediction> calibrated = app::as_predictions(app::calibrated(logits_of(distorted), found));
  for (Prediction& one : calibrated) one.threshold = found.threshold;
  const Metrics metrics = evaluate(calibrated, labels_of(bags));
  CHECK((metrics["sensitivity"] >= 0.9 && metrics["sensitivity"] < 0.91));
  CHECK(metrics["calibration_error"] < 0.02);
}

TEST_CASE("an ensemble is one file, whose contributions add up, also in chunks") {
  const Scratch folder;
  const int classes = GENERATE(2, 3);
  const bool blend = GENERATE(false, true);
  Dataset data{toy_bags(24, classes)};
  data.classes.resize(classes, "2");
  Recipe recipe = small(blend ? auto_recipe(data) : augmented_recipe(data));
  recipe.members = blend ? 1 : 3;
  recipe.calibrate = true;
  const Fitted fitted = fit_recipe(data, recipe, {}, folder / "model");
  const Bag bag("", randn({9, 4}), 0);
  const Prediction whole = predict(*load_trained(folder / "model").network, bag),
                   cut = predict(*fitted.model.network, bag, 2);
  CHECK(whole.logits == predict(*fitted.model.network, bag).logits);
  CHECK(whole.members.size(0) >= 3);
  const Prediction other = predict(*fitted.model.network, data.bags[whole.predicted()]);
  CHECK((blend || (classes > 2 && other.predicted() != whole.predicted()) ||
         std::abs(other.bias - whole.bias) < 1e-4));
  CHECK(std::abs(sum(whole.contributions).item() + whole.bias -
                 whole.logits[classes == 2 ? 0 : whole.predicted()]) < 1e-4);
  CHECK(distance(cut.contributions, whole.contributions) < 1e-4);
  CHECK(std::abs(sum(cut.weights).item() - 1) < 1e-5);
}

TEST_CASE("a test fold's labels reach neither the blend, the calibration nor the threshold") {
  Dataset data{toy_bags(20)};
  Recipe recipe = small(auto_recipe(data));
  recipe.sensitivity = 0.8;
  Fold fold{"1", std::vector(20, Role::train)};
  std::fill_n(fold.roles.begin(), 4, Role::test);
  const auto first_test = [&] {
    return cross_validate_recipe(data, recipe, {.splits = {{fold}}}).repeats[0].predictions[0];
  };
  const Prediction before = first_test();
  for (int i = 0; i < 4; ++i) data.bags[i].label ^= 1;
  const Prediction after = first_test();
  CHECK((after.logits == before.logits && after.threshold == before.threshold));
  data.bags[9].label ^= 1;
  CHECK(first_test().logits != before.logits);
}

TEST_CASE("quartiles see past an outlier, and leave a sparse feature its usual scale") {
  const Bags bags = {{"", Tensor::from({5, 2}, {0, 0, 1, 0, 2, 0, 3, 0, 1e6, 1}), 0}};
  const Normalization scaling = detail::fit_quartiles(bags, fit_normalization(bags));
  CHECK(distance(scaling.mean, {2, 0.2}) < 1e-6);
  CHECK(distance(scaling.deviation, {2 / 1.349, 0.4}) < 1e-6);
}

TEST_CASE("a model knows its bags in any order, its patients, and what is unlike them") {
  manual_seed(1);
  Bags bags, others;
  for (int i = 0; i < 40; ++i) (i < 30 ? bags : others).emplace_back("", randn({5 + i % 7, 20}), 0);
  bags[3].id = others[0].id = "ann's";
  others[1] = Bag("", concat({bags[0].read(2, 5), bags[0].read(0, 2)}), 0);
  others[2].instances().mutable_data<float>()[27] = 9999;
  others[3] = Bag("", others[3].instances() / 255, 0);
  others[4] = Bag("", others[4].instances() + 2, 0);
  Dataset known{bags}, unknown{others};
  known.details["ann's"].patient = "Ann";
  unknown.details["ann's"].patient = "ANN";
  const std::vector<Familiarity> found = familiarity({provenance_of(known)}, unknown);
  for (std::size_t i = 0; i < found.size(); ++i) {
    CHECK(found[i].seen_patient == (i == 0));
    CHECK(found[i].seen_bag == (i == 1));
    CHECK(found[i].oddity.empty() == (i < 2 || i > 4));
  }
  CHECK_THAT(found[2].oddity, Says("feature 7 (from 0) reaches 9999"));
}

TEST_CASE("a site that gives the label away is found") {
  Bags bags(120);
  std::vector<std::string> telling, idle;
  for (int i = 0; i < 120; ++i) {
    bags[i].label = i % 2;
    telling.emplace_back((i % 2 == 1) == (i % 10 < 8) ? "A" : "B");
    idle.emplace_back(i % 4 < 2 ? "A" : "B");
  }
  CHECK(evaluate_column_alone(Classification(), {bags}, telling).low.auc > 0.6);
  CHECK(evaluate_column_alone(Classification(), {bags}, idle).low.auc < 0.5);
}
