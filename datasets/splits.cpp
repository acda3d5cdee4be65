#include <milgrad/datasets/splits.hpp>

#include <cmath>

#include <milgrad/tensor/random.hpp>

namespace milgrad {
namespace {

using ClassCounts = std::map<int, double>;

/// What a split balances: the label, the event of a {time, event}, or the quantile of a {value}.
std::vector<int> strata_of(const Bags& bags, std::size_t quantiles) {
  std::vector<double> values;
  for (const Bag& bag : bags) {
    if (bag.target.size() == 1) values.push_back(bag.target[0]);
  }
  std::sort(values.begin(), values.end());
  std::vector<int> strata = labels_of(bags);
  for (std::size_t i = 0; i < bags.size(); ++i) {
    const std::vector<double>& target = bags[i].target;
    if (target.size() == 2) strata[i] = target[1] != 0 ? 1 : 0;
    if (target.size() != 1) continue;
    const std::size_t rank = std::lower_bound(values.begin(), values.end(), target[0]) - values.begin();
    strata[i] = int(rank * quantiles / values.size());
  }
  return strata;
}

ClassCounts count_classes(const std::vector<int>& strata) {
  ClassCounts counts;
  for (const int stratum : strata) ++counts[stratum];
  return counts;
}

std::vector<std::vector<Index>> shuffled_groups(const Bags& bags, std::uint64_t seed) {
  std::vector<std::vector<Index>> groups = groups_of(bags);
  Random(seed).shuffle(groups);
  return groups;
}

}  // namespace

std::vector<std::vector<Index>> groups_of(const Bags& bags) {
  std::vector<std::vector<Index>> groups;
  std::map<std::string_view, std::size_t> known;
  for (Index i = 0; i < std::ssize(bags); ++i) {
    const std::size_t group =
        bags[i].group.empty() ? groups.size() : known.emplace(bags[i].group, groups.size()).first->second;
    if (group == groups.size()) groups.emplace_back();
    groups[group].push_back(i);
  }
  return groups;
}

/// The largest groups go first, each to the fold with the least of its classes; on a tie, to the smallest.
std::vector<int> stratified_folds(const Bags& bags, int folds, std::uint64_t seed) {
  std::vector<std::vector<Index>> groups = shuffled_groups(bags, seed);
  require(folds >= 2, "cross-validation needs at least 2 folds");
  require(folds <= std::ssize(groups), "{} folds need at least as many {}, and there are {}: use fewer folds",
          folds, groups.size() == bags.size() ? "bags" : "groups (patients, sites or duplicates)",
          groups.size());
  std::stable_sort(groups.begin(), groups.end(),
                   [](const auto& a, const auto& b) { return a.size() > b.size(); });

  const std::vector<int> strata = strata_of(bags, 4);
  const ClassCounts totals = count_classes(strata);
  std::vector<ClassCounts> counts(folds);
  std::vector<Index> sizes(folds);
  std::vector<int> fold_of(bags.size());
  for (const std::vector<Index>& group : groups) {
    std::vector<std::pair<double, Index>> loads(folds);
    for (int fold = 0; fold < folds; ++fold) {
      for (const Index i : group) loads[fold].first += counts[fold][strata[i]] / totals.at(strata[i]);
      loads[fold].second = sizes[fold];
    }
    const int fold = int(std::min_element(loads.begin(), loads.end()) - loads.begin());
    for (const Index i : group) {
      fold_of[i] = fold;
      ++counts[fold][strata[i]];
      ++sizes[fold];
    }
  }
  return fold_of;
}

Split hold_out(const Bags& bags, double fraction, std::uint64_t seed) {
  require(fraction >= 0 && fraction < 1, "the validation fraction must be in [0, 1), not {}", fraction);
  if (fraction == 0) return {bags, {}};
  // Each stratum gives at least one bag, so there must not be more of them than bags to hold out.
  const std::vector<int> strata =
      strata_of(bags, std::clamp<std::size_t>(std::lround(fraction * double(bags.size())), 1, 4));
  const ClassCounts totals = count_classes(strata);
  ClassCounts taken;
  std::vector<bool> is_held_out(bags.size());
  for (const std::vector<Index>& group : shuffled_groups(bags, seed)) {
    ClassCounts own;
    for (const Index i : group) ++own[strata[i]];
    bool wanted = false, affordable = true;
    for (const auto& [label, count] : own) {
      wanted = wanted || taken[label] < std::max(1.0, std::round(fraction * totals.at(label)));
      affordable = affordable && taken[label] + count < totals.at(label);
    }
    if (!wanted || !affordable) continue;
    for (const Index i : group) {
      is_held_out[i] = true;
      ++taken[strata[i]];
    }
  }
  Split split;
  for (std::size_t i = 0; i < bags.size(); ++i)
    (is_held_out[i] ? split.held_out : split.kept).push_back(bags[i]);
  require(!split.held_out.empty(),
          "there are too few bags, or groups of bags, to hold any out for validation");
  return split;
}

}  // namespace milgrad
