#include <milgrad/apps/study/intervals.hpp>

#include <set>

namespace milgrad {
namespace {

using app::mapped;

constexpr int resamplings = 1000;
constexpr double z_95 = 1.96;

/// Each score is reduced on its own, over those values of it that are defined.
Scores reduce_each(const std::vector<Scores>& all, const std::function<double(const Tensor&)>& reduce) {
  Scores result = *std::ranges::max_element(all, {}, [](const Scores& one) { return one.size(); });
  for (std::size_t s = 0; s < result.size(); ++s) {
    std::vector<double> values;
    for (const Scores& one : all) {
      if (s < one.size() && !std::isnan(one[s].second)) values.push_back(one[s].second);
    }
    result[s].second =
        values.empty() ? NAN : reduce(Tensor::from({std::ssize(values)}, values, DType::float64));
  }
  return result;
}

double average_of(const Tensor& values) { return mean(values).item(); }
double deviation_of(const Tensor& values) { return values.count() > 1 ? sqrt(var(values)).item() : NAN; }

Scorer mean_scorer(const Task& task, const Bags& bags, const RepeatedPredictions& repeats) {
  require(!repeats.empty(), "there are no predictions");
  const auto scorers =
      mapped(repeats, [&](const auto& repeat) { return scorer_of_tested(task, bags, repeat); });
  return [scorers](const std::vector<double>& times) {
    const std::vector<Scores> all = mapped(scorers, [&](const Scorer& scorer) { return scorer(times); });
    Scores means = reduce_each(all, average_of);
    for (std::size_t s = 0; s < all[0].size(); ++s) {  // a mean of p-values is no p-value
      if (means[s].first.ends_with("_p")) means[s] = all[0][s];
    }
    return means;
  };
}

Prediction mean_prediction(std::vector<Prediction> all) {
  Prediction pooled{.logits = mean(logits_of(all), 0).to_vector(),
                    .threshold = all[0].threshold,
                    .fold = all[0].fold,
                    .stratum = all[0].stratum,
                    .range = all[0].range};
  for (Prediction& one : all) one.logits = one.ranked();
  pooled.raw_logits = mean(logits_of(all), 0).to_vector();
  return pooled;
}

/// The groups, with only those of their bags that are labelled and were tested.
std::vector<std::vector<Index>> tested_groups(const Task& task, const Bags& bags,
                                              const RepeatedPredictions& repeats) {
  std::vector<std::vector<Index>> groups = groups_of(bags);
  const std::vector<Index> scored = app::scored_bags(task, bags, repeats);
  for (std::vector<Index>& group : groups)
    std::erase_if(group, [&](Index i) { return !std::ranges::binary_search(scored, i); });
  std::erase(groups, std::vector<Index>());
  return groups;
}

/// A resampling leaves out the luck of training. Where the tested bags also trained the models, that about
/// doubles the variance.
double inflation_of(const RepeatedPredictions& repeats) {
  return repeats.size() > 1 || are_cross_validated(repeats.at(0)) ? 2 : 1;
}

/// Drawing half as many groups doubles the variance, and keeps each score within its own bounds. Drawing
/// three fewer widens a small sample's interval about as Student's t does.
std::vector<Scores> resample(const Scorer& scorer, const std::vector<std::vector<Index>>& groups,
                             std::size_t bags, double inflation, std::uint64_t seed) {
  const Index draws = std::max<Index>(2, std::lround(double(std::ssize(groups) - 3) / inflation));
  if (groups.size() < 2) return {};
  std::vector<Scores> samples(resamplings);
  parallel_jobs(resamplings, [&](Index sample) {
    Random random(seed, sample);
    std::vector<double> times(bags);
    for (Index draw = 0; draw < draws; ++draw) {
      for (const Index i : groups[random.below(std::ssize(groups))]) ++times[i];
    }
    samples[sample] = scorer(times);
  });
  return samples;
}

/// A score that is undefined in most resamplings has none, and neither has a p-value.
Estimate with_quantiles(const Scores& whole, const std::vector<Scores>& samples) {
  const auto quantile = [&](double share) {
    Scores ends = reduce_each(
        samples.empty() ? std::vector<Scores>{whole} : samples, [share](const Tensor& values) -> double {
          if (values.count() < resamplings / 4) return NAN;
          return sort(values).values.at({std::lround(share * double(values.count() - 1))});
        });
    for (auto& [key, end] : ends) {
      if (key.ends_with("_p")) end = NAN;
    }
    return Metrics::from(ends);
  };
  return {Metrics::from(whole), quantile(0.025), quantile(0.975)};
}

/// Wilson's interval for a share of so many cases.
std::pair<double, double> wilson(double share, double cases) {
  const double added = z_95 * z_95, centre = (share * cases + added / 2) / (cases + added);
  const double half = z_95 * std::sqrt(share * (1 - share) * cases + added / 4) / (cases + added);
  return {std::max(0.0, centre - half), std::min(1.0, centre + half)};
}

/// `task.cases` of the bags that are labelled and tested, each by its first prediction.
Scores cases_of(const Task& task, const Bags& bags, const RepeatedPredictions& repeats) {
  const std::vector<Index> scored = app::scored_bags(task, bags, repeats);
  if (scored.empty()) return {};
  return task.cases(app::picked(bags, scored), app::picked(app::first_of(repeats), scored));
}

}  // namespace

std::vector<Index> app::scored_bags(const Task& task, const Bags& bags, const RepeatedPredictions& repeats) {
  return positions_where(bags.size(), [&](Index i) {
    const auto tested = [i](const auto& repeat) { return !repeat.at(i).logits.empty(); };
    return task.is_labelled(bags[i]) && std::ranges::any_of(repeats, tested);
  });
}

std::vector<Prediction> app::first_of(const RepeatedPredictions& repeats) {
  std::vector<Prediction> first = repeats.at(0);
  for (const std::vector<Prediction>& repeat : repeats) {
    for (std::size_t i = 0; i < first.size(); ++i) {
      if (first[i].logits.empty()) first[i] = repeat[i];
    }
  }
  return first;
}

Bags app::labels_by_patient(const Dataset& data) {
  Bags labels = data.bags;
  for (Bag& bag : labels) {
    if (data.group_noun != "patient" || bag.group.empty()) bag.group = data.about(bag).patient;
  }
  return labels;
}

Metrics app::mean_metrics(const Task& task, const Bags& bags, const RepeatedPredictions& repeats) {
  return Metrics::from(mean_scorer(task, bags, repeats)(std::vector<double>(bags.size(), 1)));
}

OverFolds evaluate_over_folds(const Task& task, const Bags& bags, const RepeatedPredictions& repeats) {
  std::vector<Scores> all;
  for (const std::vector<Prediction>& predictions : repeats) {
    std::map<int, std::pair<Bags, std::vector<Prediction>>> folds;
    for (std::size_t i = 0; i < bags.size(); ++i) {
      if (predictions[i].logits.empty()) continue;
      folds[predictions[i].fold].first.push_back(bags[i]);
      folds[predictions[i].fold].second.push_back(predictions[i]);
    }
    for (const auto& fold : folds)
      all.push_back(evaluate(task, fold.second.first, fold.second.second).scores);
  }
  for (Scores& scores : all)
    std::erase_if(scores, [](const auto& score) { return score.first.ends_with("_p"); });
  return {Metrics::from(reduce_each(all, average_of)), Metrics::from(reduce_each(all, deviation_of))};
}

bool app::rank_within_folds(const Task& task, const Bags& bags, RepeatedPredictions& repeats) {
  RepeatedPredictions within = repeats;
  for (std::vector<Prediction>& predictions : within) {
    for (Prediction& one : predictions) one.stratum = one.fold;
  }
  const std::vector<std::string> names = task.ranking_scores();
  if (names.empty() || std::isnan(mean_metrics(task, bags, within)[names[0]])) return false;
  repeats = std::move(within);
  return true;
}

Estimate evaluate_with_intervals(const Task& task, const Bags& bags, const RepeatedPredictions& repeats,
                                 std::uint64_t seed) {
  const Scorer scorer = mean_scorer(task, bags, repeats);
  const double inflation = inflation_of(repeats);
  const std::vector<Scores> samples =
      resample(scorer, tested_groups(task, bags, repeats), bags.size(), inflation, seed);
  const Estimate estimate = with_quantiles(scorer(std::vector<double>(bags.size(), 1)), samples);

  // Near 0 and 1 the resamplings of a share hardly vary. So it gets Wilson's interval, for as many cases as
  // would give it that variance, but no more than there are.
  const Metrics most = Metrics::from(cases_of(task, bags, repeats));
  const Metrics deviation = samples.empty() ? Metrics() : Metrics::from(reduce_each(samples, deviation_of));
  Scores low = estimate.low.scores, high = estimate.high.scores;
  for (std::size_t s = 0; s < low.size(); ++s) {
    const std::string& key = low[s].first;
    const double share = estimate.mean[key];
    if (std::isnan(most[key]) || std::isnan(share)) continue;
    const double cases = std::fmin(most[key] / inflation, share * (1 - share) / std::pow(deviation[key], 2));
    const auto [least, greatest] = wilson(share, cases);
    low[s].second = least;
    high[s].second = greatest;
  }
  return {estimate.mean, Metrics::from(low), Metrics::from(high)};
}

Estimate evaluate_difference(const Task& task, const Bags& bags, const RepeatedPredictions& a,
                             const RepeatedPredictions& b, std::uint64_t seed) {
  const auto groups = tested_groups(task, bags, a);
  require(!groups.empty() && groups == tested_groups(task, bags, b),
          "a paired difference needs predictions for the same labelled bags");
  const auto difference = [of_a = mean_scorer(task, bags, a),
                           of_b = mean_scorer(task, bags, b)](const std::vector<double>& times) {
    Scores scores = of_a(times);
    const Scores other = of_b(times);
    for (std::size_t s = 0; s < scores.size(); ++s)
      scores[s].second -= scores[s].first.ends_with("_p") ? NAN : other.at(s).second;
    return scores;
  };
  const double inflation = std::max(inflation_of(a), inflation_of(b));
  return with_quantiles(difference(std::vector<double>(bags.size(), 1)),
                        resample(difference, groups, bags.size(), inflation, seed));
}

std::vector<Metrics> evaluate_classes(const Bags& bags, const RepeatedPredictions& repeats) {
  std::map<std::size_t, std::vector<Scores>> of_class;
  for (const std::vector<Prediction>& predictions : repeats) {
    const std::vector<Metrics> own = evaluate_by_class(bags, predictions);
    for (std::size_t c = 0; c < own.size(); ++c) of_class[c].push_back(own[c].scores);
  }
  std::vector<Metrics> means(of_class.size());
  for (const auto& [c, all] : of_class) means[c] = Metrics::from(reduce_each(all, average_of));
  return means;
}

std::pair<Bags, RepeatedPredictions> pool_by_patient(const Dataset& data,
                                                     const RepeatedPredictions& repeats) {
  const Specimens bags = data.specimens();
  Bags patients;
  RepeatedPredictions pooled(repeats.size());
  for (const std::vector<Index>& own : groups_of(app::labels_by_patient(data))) {
    const Specimen& first = bags[own[0]];
    const auto differs = [&](Index i) {
      return bags[i].label != first.label || bags[i].target != first.target;
    };
    if (std::ranges::any_of(own, differs)) continue;
    patients.push_back(first);
    patients.back().id = first.patient.empty() ? first.id : first.patient;
    for (std::size_t r = 0; r < repeats.size(); ++r) {
      std::vector<Prediction> tested = app::picked(repeats[r], own);
      std::erase_if(tested, [](const Prediction& one) { return one.logits.empty(); });
      pooled[r].push_back(tested.empty() ? Prediction() : mean_prediction(tested));
    }
  }
  return {patients, pooled};
}

}  // namespace milgrad
