#include <milgrad/nn/tasks/task.hpp>

#include <set>

#include <milgrad/datasets/splits.hpp>
#include <milgrad/nn/tasks/classification.hpp>
#include <milgrad/nn/tasks/regression.hpp>
#include <milgrad/nn/tasks/survival.hpp>
#include <milgrad/tensor/elementwise.hpp>

namespace milgrad {
namespace {

std::map<std::string, TaskMaker>& task_makers() {
  static std::map<std::string, TaskMaker> makers = {
      {"classification", [](const auto& classes) { return std::make_shared<Classification>(classes); }},
      {"regression", [](const auto&) { return std::make_shared<Regression>(); }},
      {"survival", [](const auto&) { return std::make_shared<Survival>(); }}};
  return makers;
}

/// Scores the bags at these positions alone.
Scorer scorer_at(const std::vector<std::size_t>& positions, const Task& task, const Bags& bags,
                 const std::vector<Prediction>& predictions) {
  Bags own_bags;
  std::vector<Prediction> own_predictions;
  for (const std::size_t i : positions) {
    own_bags.push_back(bags[i]);
    own_predictions.push_back(predictions[i]);
  }
  return [positions, scorer = task.scorer(own_bags, own_predictions)](const std::vector<double>& times) {
    std::vector<double> own(positions.size());
    for (std::size_t i = 0; i < own.size(); ++i) own[i] = times[positions[i]];
    return scorer(own);
  };
}

}  // namespace

double Objective::loss_of(const Bags& bags, const std::vector<Prediction>& predictions) const {
  Tensor logits = logits_of(predictions);
  if (!units.intercepts.empty()) logits -= Tensor::from({logits.size(1)}, units.intercepts, DType::float64);
  return loss(logits / units.slope, bags).reported;
}

void register_task(const TaskMaker& make) {
  const std::shared_ptr<const Task> task = make({"0", "1"});
  require(task_makers().emplace(task->name(), make).second, "a task '{}' is registered already",
          task->name());
}

std::vector<std::string> registered_tasks() {
  std::vector<std::string> names;
  for (const auto& entry : task_makers()) names.push_back(entry.first);
  return names;
}

std::shared_ptr<const Task> make_task(const std::string& name, const std::vector<std::string>& classes) {
  require(task_makers().contains(name), "there is no task '{}' in this program; those registered are: {}",
          name, fmt::join(registered_tasks(), ", "));
  return task_makers().at(name)(classes);
}

Outcome outcome_of(const std::string& task) {
  return task_makers().contains(task) ? make_task(task, {"0", "1"})->outcome() : Outcome::value;
}

Metrics evaluate(const Task& task, const Bags& bags, const std::vector<Prediction>& predictions) {
  return Metrics::from(scorer_of_tested(task, bags, predictions)(std::vector<double>(bags.size(), 1)));
}

Scorer scorer_of_tested(const Task& task, const Bags& bags, const std::vector<Prediction>& predictions) {
  require(bags.size() == predictions.size(), "evaluate: {} predictions for {} bags", predictions.size(),
          bags.size());
  std::vector<std::size_t> tested;
  std::map<int, std::vector<std::size_t>> strata;
  for (std::size_t i = 0; i < bags.size(); ++i) {
    if (predictions[i].logits.empty() || !task.is_labelled(bags[i])) continue;
    tested.push_back(i);
    strata[predictions[i].stratum].push_back(i);
  }
  if (tested.empty()) return [](const std::vector<double>&) { return Scores(); };
  if (strata.size() == 1) return scorer_at(tested, task, bags, predictions);

  std::vector<std::pair<double, Scorer>> within;  // a stratum counts by its number of bags
  within.reserve(strata.size());
  for (const auto& stratum : strata)
    within.emplace_back(stratum.second.size(), scorer_at(stratum.second, task, bags, predictions));
  return [within, pooled = scorer_at(tested, task, bags, predictions),
          names = task.ranking_scores()](const std::vector<double>& times) {
    Scores scores = pooled(times);
    std::vector<double> totals(scores.size()), sizes(scores.size());
    for (const auto& [size, scorer] : within) {
      const Scores own = scorer(times);
      for (std::size_t s = 0; s < scores.size(); ++s) {
        if (std::isnan(own[s].second)) continue;
        totals[s] += size * own[s].second;
        sizes[s] += size;
      }
    }
    for (std::size_t s = 0; s < scores.size(); ++s) {
      if (std::ranges::count(names, scores[s].first) > 0) scores[s].second = totals[s] / sizes[s];
    }
    return scores;
  };
}

bool are_cross_validated(const std::vector<Prediction>& predictions) {
  std::set<int> folds;
  for (const Prediction& one : predictions) {
    if (!one.logits.empty()) folds.insert(one.fold);
  }
  return folds.size() > 1;
}

double detail::count_groups(const Bags& bags, const std::function<bool(Index)>& test) {
  const auto passes = [&](const std::vector<Index>& group) { return std::ranges::any_of(group, test); };
  return double(std::ranges::count_if(groups_of(bags), passes));
}

std::vector<double> targets_of(std::span<const Bag> bags, std::size_t i) {
  std::vector<double> values;
  for (const Bag& bag : bags) {
    require(i < bag.target.size() && std::isfinite(bag.target[i]),
            "bag '{}' has no target, or one that is not finite", bag.id);
    values.push_back(bag.target[i]);
  }
  return values;
}

std::vector<double> detail::first_logits(const std::vector<Prediction>& predictions) {
  return slice(logits_of(predictions), 1, 0, 1).to_vector();
}

Tensor logits_of(const std::vector<Prediction>& predictions) {
  std::vector<double> all;
  for (const Prediction& one : predictions) all.insert(all.end(), one.logits.begin(), one.logits.end());
  return Tensor::from({std::ssize(predictions), std::ssize(predictions.at(0).logits)}, all, DType::float64);
}

}  // namespace milgrad
