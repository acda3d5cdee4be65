// Whether intervals cover and p-values hold, in made-up cohorts.   usage: coverage [COHORTS]
#include <numeric>

#include <milgrad/milgrad.hpp>

using namespace milgrad;

namespace {

constexpr int folds = 5, fresh_patients = 1000;

/// A patient has one bag of 4 instances. In a positive one, the first instance is shifted.
Dataset made_up(int patients, double signal, Random& random) {
  const UseGenerator numbers((Random(random.bits())));
  Dataset data;
  for (int i = 0; i < patients; ++i) {
    Tensor x = randn({4, 4});
    x.mutable_data<float>()[0] += float(signal * (i % 2));
    data.bags.emplace_back(std::to_string(i), x, i % 2);
  }
  return data;
}

/// The same bags, with times that have nothing to do with them.
Dataset with_follow_up(Dataset data, Random& random) {
  data.task = "survival";
  for (Bag& bag : data.bags) {
    const double time = -std::log(1 - random.uniform()), end = random.uniform(0, 2.5);
    bag.label = Bag::unlabelled;
    bag.target = {std::min(time, end), time < end ? 1.0 : 0.0};
  }
  return data;
}

struct Tested {
  std::vector<Prediction> predictions;
  std::vector<std::shared_ptr<Model>> models = {};
};

/// As `cv` does it, but narrow, in batches and with no baselines, to be quick. Calibration would change no
/// rank.
Tested cross_validated(const Dataset& data, std::uint64_t seed) {
  Recipe recipe = make_recipe(
      data, {{"embed", "16"}, {"hidden", "8"}, {"batch_size", "16"}, {"lr", "0.01"}, {"calibrate", "false"}});
  recipe.training.epochs = int(std::max<Index>(8, 900 / std::ssize(data.bags)));
  const std::vector<int> fold_of = stratified_folds(data.bags, folds, seed);
  Tested tested{std::vector<Prediction>(data.bags.size())};
  for (int fold = 0; fold < folds; ++fold) {
    recipe.training.seed = Random(seed, fold).bits();
    const auto training = app::positions_where(fold_of.size(), [&](Index i) { return fold_of[i] != fold; });
    tested.models.push_back(fit_recipe(data.subset(training), recipe).model.network);
    for (std::size_t i = 0; i < fold_of.size(); ++i) {
      if (fold_of[i] != fold) continue;
      tested.predictions[i] = predict(*tested.models.back(), data.bags[i]);
      tested.predictions[i].fold = fold;
    }
  }
  return tested;
}

/// Of the usual interval, from the quantiles of resamplings of the patients.
double bootstrap_width(const Dataset& data, const Tested& tested, Random& random) {
  const Scorer scorer = Classification().scorer(data.bags, tested.predictions);
  std::vector<double> aucs;
  while (aucs.size() < 400) {
    std::vector<double> times(data.bags.size());
    for (std::size_t draw = 0; draw < times.size(); ++draw) ++times[random.below(std::ssize(times))];
    if (const auto auc = Metrics::from(scorer(times)).auc) aucs.push_back(*auc);
  }
  std::ranges::sort(aucs);
  return aucs[389] - aucs[10];
}

/// One cohort's row: the numbers whose means the table has.
std::vector<double> try_cohort(int patients, double signal, std::uint64_t seed) {
  Random random(seed, patients + int(100 * signal));
  const Dataset data = made_up(patients, signal, random), fresh = made_up(fresh_patients, signal, random);
  const Tested tested = cross_validated(data, seed), twin = cross_validated(data, ~seed);
  const auto auc_of = [&](const std::shared_ptr<Model>& model) {
    return signal == 0 ? 0.5 : evaluate(predict(*model, fresh.bags), labels_of(fresh.bags))["auc"];
  };
  const std::vector<double> aucs = app::mapped(tested.models, auc_of);
  const double truth = std::accumulate(aucs.begin(), aucs.end(), 0.0) / folds;
  const auto covers = [](const Estimate& estimate, double value) {
    return double(estimate.low["auc"] <= value && value <= estimate.high["auc"]);
  };

  const Classification task;
  const Dataset outside = made_up(patients, signal, random), timed = with_follow_up(data, random);
  const Estimate cv = evaluate_with_intervals(task, data.bags, {tested.predictions});
  const Estimate test =
      evaluate_with_intervals(task, outside.bags, {predict(*tested.models[0], outside.bags)});
  const Estimate gap = evaluate_difference(task, data.bags, {tested.predictions}, {twin.predictions});
  const double p =
      signal > 0 ? 1
                 : evaluate(Survival(), timed.bags, cross_validated(timed, seed).predictions)["log_rank_p"];
  return {truth,
          covers(cv, truth),
          covers(test, aucs[0]),
          cv.high["auc"] - cv.low["auc"],
          bootstrap_width(data, tested, random),
          1 - covers(gap, 0),
          double(p < 0.05)};
}

}  // namespace

int main(int argc, char** argv) {
  const Index cohorts = argc > 1 ? std::stoi(argv[1]) : 200;
  fmt::print(
      "| patients | true AUC | `cv` covers it | `predict` covers it | width | equal models differ | log-rank "
      "p < .05 |\n");
  for (const double signal : {0.0, 2.3}) {
    for (const int patients : {30, 60, 200}) {
      std::vector<Tensor> rows(cohorts);
      parallel_jobs(cohorts,
                    [&](Index seed) { rows[seed] = Tensor::from({7}, try_cohort(patients, signal, seed)); });
      const std::vector<double> m = mean(stack(rows), 0).to_vector();
      fmt::print("| {} | {:.2f} | {:.1f}% | {:.1f}% | {:.2f} | {:.1f}% | {} |\n", patients, m[0], 100 * m[1],
                 100 * m[2], m[3] / m[4], 100 * m[5], signal > 0 ? "" : fmt::format("{:.1f}%", 100 * m[6]));
      std::fflush(stdout);
    }
  }
}
