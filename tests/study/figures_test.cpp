// Figures that hold: folds that differ by design, a promised sensitivity, and counts.
#include <milgrad/tests/apps/shell.hpp>

namespace {

/// Three sites of noise, with a tenth, a half and nine tenths of positive bags.
Dataset sites_of_noise() {
  manual_seed(2);
  Dataset data{noise_bags(150, 2, 3)};
  for (int i = 0; i < 150; ++i) {
    data.details[data.bags[i].id].columns["site"] = std::to_string(i % 3);
    data.bags[i].label = i / 3 % 10 < 1 + 4 * (i % 3) ? 1 : 0;
  }
  return data;
}

Settings small(Settings more = {}) {
  more.insert({{"embed", "8"}, {"hidden", "4"}, {"epochs", "3"}, {"batch_size", "16"}, {"lr", "0.02"}});
  return more;
}

}  // namespace

TEST_CASE("where a site is left out, bags are ranked only within it") {
  const Dataset data = sites_of_noise();
  const CvResult result =
      cross_validate_recipe(data, make_recipe(data, small()), {.splits = {leave_out(data, "site")}});
  CHECK(result.ranks_within_folds);
  for (const Metrics& metrics : {result.mean, result.linear_baseline, result.size_baseline})
    CHECK(std::abs(metrics["auc"] - 0.5) < 0.15);
  Values aucs;
  for (const CvResult::Part& part : result.parts) aucs.push_back(part.metrics["auc"]);
  const double mean_auc = (aucs[0] + aucs[1] + aucs[2]) / 3;
  const Tensor gaps = Tensor::from({3}, aucs, DType::float64) - mean_auc;
  CHECK(distance(Values{result.mean["auc"], result.over_folds.mean["auc"], result.over_folds.deviation["auc"],
                        evaluate_classes(data.bags, result.predictions())[1]["auc"]},
                 {mean_auc, mean_auc, std::sqrt(sum(gaps * gaps).item() / 2), mean_auc}) < 1e-9);
  CHECK_FALSE(cross_validate_recipe(data, make_recipe(data, small()), {.folds = 3}).ranks_within_folds);
}

TEST_CASE("folds of one bag cannot be ranked on their own, and are pooled") {
  Dataset data{toy_bags(6)};
  for (const Bag& bag : data.bags) data.details[bag.id].columns["own"] = bag.id;
  const CvResult result =
      cross_validate_recipe(data, make_recipe(data, small()), {.splits = {leave_out(data, "own")}});
  CHECK((!result.ranks_within_folds && result.mean.auc.has_value()));
}

TEST_CASE(
    "a stratum's offset changes neither the C-index nor the log-rank test, and p-values are not averaged") {
  manual_seed(5);
  Bags bags(40);
  RepeatedPredictions repeats(2);
  for (int i = 0; i < 40; ++i) {
    bags[i].target = {generator().uniform() + i % 2, 1};
    repeats[0].push_back({.logits = {generator().uniform()}, .stratum = i % 2});
    repeats[1].push_back({.logits = {generator().uniform()}});
  }
  std::vector<Prediction> shifted = repeats[0];
  for (Prediction& one : shifted) one.logits[0] -= 10 * one.stratum;
  const Metrics first = evaluate(Survival(), bags, repeats[0]);
  CHECK(evaluate(Survival(), bags, shifted).scores == first.scores);
  CHECK(evaluate_with_intervals(Survival(), bags, repeats).mean["log_rank_p"] == first["log_rank_p"]);
  CHECK(std::isnan(evaluate_difference(Survival(), bags, repeats, repeats).mean["log_rank_p"]));
}

TEST_CASE("a threshold counts patients, and says when there are too few") {
  Bags bags(100);
  std::vector<Prediction> predictions;
  for (int i = 0; i < 100; ++i) {
    bags[i].label = i / 50;
    bags[i].group = std::to_string(i / 5);
    predictions.push_back({Values{double(i)}});
  }
  const auto found = [&](double sensitivity) {
    const Calibration calibration = fit_calibration(bags, predictions, sensitivity);
    return 100 - std::round((calibration.threshold - calibration.intercepts[0]) / calibration.slope);
  };
  CHECK(found(0.8) == 40);  // 0.2 x 11 patients are 11 bags, and the last of those is the threshold
  CHECK(too_few_for_sensitivity(bags, 0.9).empty());
  CHECK_THAT(too_few_for_sensitivity(bags, 0.95), Says("too few positive patients (10)"));
}

TEST_CASE("a promised sensitivity holds in the mean, for a weak model too") {
  const Dataset data{toy_bags(100)};
  const Bags test = toy_bags(100, 2, 7);
  double found = 0;
  for (int seed = 0; seed < 5; ++seed) {
    const Recipe weak = make_recipe(data, small({{"wanted_sensitivity", "0.9"},
                                                 {"epochs", "1"},
                                                 {"lr", "0.001"},
                                                 {"seed", std::to_string(seed)}}));
    found +=
        evaluate(predict(*fit_recipe(data, weak).model.network, test), labels_of(test))["sensitivity"] / 5;
  }
  CHECK(found > 0.87);
}

TEST_CASE("an export keeps its threshold, and says what it is") {
  const Shell shell;
  CHECK_THAT(
      shell.json("milgrad train bags.csv --epochs 1 --embed 4 --sensitivity 0.95 --out b")["warnings"].dump(),
      Says("too few positive patients"));
  shell.json("milgrad export b/model.safetensors b.safetensors");
  CHECK(nlohmann::json::parse(shell.text("stdout"))["threshold_logit"] != 0);
  CHECK(load_trained(shell / "b.safetensors").network->calibration.threshold ==
        load_trained(shell / "b/model.safetensors").network->calibration.threshold);
}

TEST_CASE("train with a test part has the baselines, and compare ranks as cv did") {
  const Shell shell;
  std::string rows = "bag,label,site,part,a\n";
  for (const Bag& bag : sites_of_noise().bags)
    rows += fmt::format("{},{},s{},{},{}\n", bag.id, bag.label, std::stoi(bag.id) % 3,
                        std::stoi(bag.id) < 90 ? "train" : "test", bag.instances().at({0, 0}));
  shell.write("noise.csv", rows);
  const std::string flags = " noise.csv --epochs 1 --embed 4 --batch-size 16 ";
  const auto trained = shell.json("milgrad train" + flags + "--split-column part --ignore-column site");
  CHECK((trained["linear_baseline"]["auc"].is_number() && trained["size_baseline"]["auc"] == 0.5));
  CHECK_THAT(trained["warnings"].dump(), Says("chance"));
  const auto cv = shell.json("milgrad cv" + flags + "--leave-out site --ignore-column part --out a");
  CHECK(std::abs(shell.json("milgrad compare a a")["runs"][0]["auc"].get<double>() -
                 cv["cv"]["over_folds"]["mean"]["auc"].get<double>()) < 1e-3);
}

TEST_CASE("the sum learns a count, and its contributions add up, also in chunks") {
  manual_seed(1);
  Dataset data;
  for (int i = 0; i < 160; ++i) {  // every bag is half of each kind, so only the count tells
    const Index half = (i % 2 == 1 ? 5 : 1) + generator().below(4);
    data.bags.emplace_back(std::to_string(i), concat({randn({half, 3}) + 3, randn({half, 3})}), i % 2);
  }
  const Bags test(data.bags.begin() + 100, data.bags.end());
  data.bags.resize(100);
  const auto model =
      fit_recipe(data, make_recipe(data, small({{"model", "sum"}, {"epochs", "10"}}))).model.network;
  CHECK(evaluate(predict(*model, test), labels_of(test)).auc > 0.95);
  const Prediction whole = predict(*model, test[1]), cut = predict(*model, test[1], 3);
  CHECK(std::abs(sum(whole.contributions).item() + whole.bias - whole.logits[0]) < 1e-4);
  CHECK(distance(cut.contributions, whole.contributions) < 1e-5);
  CHECK(auto_recipe(data).candidates.back().architecture.model == "sum");
  CHECK_THROWS_WITH(make_recipe(data, {{"model", "sum"}, {"max_instances", "4"}}), Says("whole bags"));
}

TEST_CASE("the sum of the auto recipe learns a count that neither the size nor the share tells") {
  manual_seed(1);
  Dataset data;
  for (int i = 0; i < 250; ++i) {
    const Index size = 5 + generator().below(56);
    const Index keys = 1 + Index(double(size) * (0.1 + 0.5 * generator().uniform()));
    data.bags.emplace_back(std::to_string(i), concat({randn({keys, 4}) + 2, randn({size - keys, 4})}),
                           keys >= 10 ? 1 : 0);
  }
  const Bags test(data.bags.begin() + 130, data.bags.end());
  data.bags.resize(130);
  const auto model = fit_recipe(data, auto_recipe(data).candidates.back()).model.network;
  CHECK(evaluate(predict(*model, test), labels_of(test)).auc > 0.95);
}

TEST_CASE("instance_mean has no contributions to a value, also from its file and in chunks") {
  const Scratch folder;
  Dataset data{.bags = noise_bags(6, 4, 3), .classes = {}, .task = "regression"};
  for (Bag& bag : data.bags) bag.target = {double(std::exchange(bag.label, Bag::unlabelled))};
  fit_recipe(data, make_recipe(data, small({{"model", "instance_mean"}})), {}, folder / "model");
  CHECK_FALSE(
      predict(*load_trained(folder / "model").network, data.bags[0], GENERATE(0, 2)).contributions.defined());
}
