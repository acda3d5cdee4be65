#include <milgrad/apps/study/intervals.hpp>

#include <set>

#include <milgrad/tensor/runtime/threads.hpp>

namespace milgrad {
namespace {

using detail::mapped;

constexpr int resamplings = 1000;
constexpr std::size_t fewest_groups = 20, fewest_of_a_kind = 10;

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
      mapped(repeats, [&](const auto& repeat) { return detail::scorer_of_tested(task, bags, repeat); });
  return [scorers](const std::vector<double>& times) {
    const std::vector<Scores> all = mapped(scorers, [&](const Scorer& scorer) { return scorer(times); });
    Scores means = reduce_each(all, average_of);
    for (std::size_t s = 0; s < all[0].size(); ++s) {  // a mean of p-values is no p-value
      if (means[s].first.ends_with("_p")) means[s] = all[0][s];
    }
    return means;
  };
}

/// The groups, with only those of their bags that are labelled and were tested.
std::vector<std::vector<Index>> tested_groups(const Task& task, const Bags& bags,
                                              const RepeatedPredictions& repeats) {
  std::vector<std::vector<Index>> groups = groups_of(bags);
  const std::vector<Index> scored = detail::scored_bags(task, bags, repeats);
  for (std::vector<Index>& group : groups)
    std::erase_if(group, [&](Index i) { return !std::ranges::binary_search(scored, i); });
  std::erase(groups, std::vector<Index>());
  return groups;
}

Estimate resample(const Scorer& scorer, const std::vector<std::vector<Index>>& groups, std::size_t bags,
                  std::uint64_t seed) {
  std::vector<Scores> samples(resamplings);
  parallel_jobs(resamplings, [&](Index sample) {
    Random random(seed);
    random.skip(sample * std::ssize(groups));
    std::vector<double> times(bags);
    for (std::size_t draw = 0; draw < groups.size(); ++draw) {
      for (const Index i : groups[random.below(std::ssize(groups))]) ++times[i];
    }
    samples[sample] = scorer(times);
  });
  const auto quantile = [&](double share) {
    return Metrics::from(reduce_each(samples, [share](const Tensor& values) -> double {
      if (values.count() < resamplings / 2) return NAN;  // undefined in most resamplings
      return sort(values).values.at({std::lround(share * double(values.count() - 1))});
    }));
  };
  return {Metrics::from(scorer(std::vector<double>(bags, 1))), quantile(0.025), quantile(0.975)};
}

}  // namespace

std::vector<Index> detail::scored_bags(const Task& task, const Bags& bags,
                                       const RepeatedPredictions& repeats) {
  return positions_where(bags.size(), [&](Index i) {
    const auto tested = [i](const auto& repeat) { return !repeat.at(i).logits.empty(); };
    return task.is_labelled(bags[i]) && std::ranges::any_of(repeats, tested);
  });
}

Bags detail::labels_by_patient(const Dataset& data) {
  const Bags& bags = data.bags;
  Bags labels = mapped(bags, label_only);
  for (std::size_t i = 0; i < bags.size(); ++i) labels[i].group = data.about(bags[i]).patient;
  return labels;
}

Metrics detail::mean_metrics(const Task& task, const Bags& bags, const RepeatedPredictions& repeats) {
  return Metrics::from(mean_scorer(task, bags, repeats)(std::vector<double>(bags.size(), 1)));
}

OverFolds evaluate_over_folds(const Task& task, const Bags& bags, const RepeatedPredictions& repeats) {
  std::vector<Scores> all;
  for (const std::vector<Prediction>& predictions : repeats) {
    std::map<int, std::pair<Bags, std::vector<Prediction>>> folds;
    for (std::size_t i = 0; i < bags.size(); ++i) {
      if (predictions[i].logits.empty()) continue;
      folds[predictions[i].fold].first.push_back(detail::label_only(bags[i]));
      folds[predictions[i].fold].second.push_back(predictions[i]);
    }
    for (const auto& fold : folds)
      all.push_back(evaluate(task, fold.second.first, fold.second.second).scores);
  }
  for (Scores& scores : all)
    std::erase_if(scores, [](const auto& score) { return score.first.ends_with("_p"); });
  return {Metrics::from(reduce_each(all, average_of)), Metrics::from(reduce_each(all, deviation_of))};
}

bool detail::rank_within_folds(const Task& task, const Bags& bags, RepeatedPredictions& repeats) {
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
  return resample(mean_scorer(task, bags, repeats), tested_groups(task, bags, repeats), bags.size(), seed);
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
  return resample(difference, groups, bags.size(), seed);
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

std::string too_few_for_intervals(const Task& task, const Bags& bags, const RepeatedPredictions& repeats,
                                  const std::string& group_noun) {
  const auto groups = tested_groups(task, bags, repeats);
  std::map<std::string, std::set<std::size_t>> groups_of_kind;
  bool grouped = false;
  for (std::size_t g = 0; g < groups.size(); ++g) {
    for (const Index i : groups[g]) groups_of_kind[task.kind_of(bags[i])].insert(g);
    grouped = grouped || groups[g].size() > 1;
  }
  const auto warning = [&](std::size_t count, const std::string& kind) {
    return fmt::format("There are too few {}s{} for sound intervals ({}): read them as too narrow.",
                       grouped ? group_noun : "bag", kind, count);
  };
  if (groups.size() < fewest_groups) return warning(groups.size(), "");
  for (const auto& [kind, members] : groups_of_kind) {
    if (!kind.empty() && members.size() < fewest_of_a_kind) return warning(members.size(), " " + kind);
  }
  return "";
}

std::pair<Bags, RepeatedPredictions> pool_by_patient(const Dataset& data,
                                                     const RepeatedPredictions& repeats) {
  const Specimens bags = data.specimens();
  Bags patients;
  RepeatedPredictions pooled(repeats.size());
  for (const std::vector<Index>& own : groups_of(detail::labels_by_patient(data))) {
    const Specimen& first = bags[own[0]];
    const auto differs = [&](Index i) {
      return bags[i].label != first.label || bags[i].target != first.target;
    };
    if (std::ranges::any_of(own, differs)) continue;
    patients.push_back(detail::label_only(first));
    patients.back().id = first.patient.empty() ? first.id : first.patient;
    patients.back().group = first.group;
    for (std::size_t r = 0; r < repeats.size(); ++r) {
      std::vector<Prediction> tested = detail::picked(repeats[r], own);
      std::erase_if(tested, [](const Prediction& one) { return one.logits.empty(); });
      pooled[r].push_back(tested.empty() ? Prediction()
                                         : Prediction{.logits = mean(logits_of(tested), 0).to_vector(),
                                                      .threshold = tested[0].threshold,
                                                      .fold = tested[0].fold,
                                                      .stratum = tested[0].stratum});
    }
  }
  return {patients, pooled};
}

}  // namespace milgrad
