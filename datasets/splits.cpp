#include <milgrad/datasets/splits.hpp>

#include <cmath>

#include <milgrad/tensor/random.hpp>

namespace milgrad {
namespace {

using ClassCounts = std::map<int, double>;

ClassCounts count_classes(const Bags& bags) {
  ClassCounts counts;
  for (const Bag& bag : bags) ++counts[bag.label];
  return counts;
}

std::vector<std::vector<Index>> shuffled_groups(const Bags& bags, std::uint64_t seed) {
  std::vector<std::vector<Index>> groups = detail::groups_of(bags);
  Random(seed).shuffle(groups);
  return groups;
}

}  // namespace

std::vector<std::vector<Index>> detail::groups_of(const Bags& bags) {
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

/// The largest groups go first, each to the fold that has the least of its classes so far; then to the
/// smallest.
std::vector<int> stratified_folds(const Bags& bags, int folds, std::uint64_t seed) {
  std::vector<std::vector<Index>> groups = shuffled_groups(bags, seed);
  require(folds >= 2, "cross-validation needs at least 2 folds");
  require(folds <= std::ssize(groups),
          "{} folds need at least as many {}, and there are {}: use fewer --folds", folds,
          groups.size() == bags.size() ? "bags" : "patients (groups)", groups.size());
  std::stable_sort(groups.begin(), groups.end(),
                   [](const auto& a, const auto& b) { return a.size() > b.size(); });

  const ClassCounts totals = count_classes(bags);
  std::vector<ClassCounts> counts(folds);
  std::vector<Index> sizes(folds);
  std::vector<int> fold_of(bags.size());
  for (const std::vector<Index>& group : groups) {
    std::vector<std::pair<double, Index>> loads(folds);
    for (int fold = 0; fold < folds; ++fold) {
      for (const Index i : group) loads[fold].first += counts[fold][bags[i].label] / totals.at(bags[i].label);
      loads[fold].second = sizes[fold];
    }
    const int fold = int(std::min_element(loads.begin(), loads.end()) - loads.begin());
    for (const Index i : group) {
      fold_of[i] = fold;
      ++counts[fold][bags[i].label];
      ++sizes[fold];
    }
  }
  return fold_of;
}

Split hold_out(const Bags& bags, double fraction, std::uint64_t seed) {
  require(fraction >= 0 && fraction < 1, "the validation fraction must be in [0, 1), not {}", fraction);
  if (fraction == 0) return {bags, {}};
  const ClassCounts totals = count_classes(bags);
  ClassCounts taken;
  std::vector<bool> is_held_out(bags.size());
  for (const std::vector<Index>& group : shuffled_groups(bags, seed)) {
    ClassCounts own;
    for (const Index i : group) ++own[bags[i].label];
    bool wanted = false, affordable = true;
    for (const auto& [label, count] : own) {
      wanted = wanted || taken[label] < std::max(1.0, std::round(fraction * totals.at(label)));
      affordable = affordable && taken[label] + count < totals.at(label);
    }
    if (!wanted || !affordable) continue;
    for (const Index i : group) {
      is_held_out[i] = true;
      ++taken[bags[i].label];
    }
  }
  Split split;
  for (std::size_t i = 0; i < bags.size(); ++i)
    (is_held_out[i] ? split.held_out : split.kept).push_back(bags[i]);
  require(!split.held_out.empty(), "there are too few bags or patients to hold any out for validation");
  return split;
}

}  // namespace milgrad
