// Lists that are made from other lists, since Clang 14 has no std::views.
#pragma once

#include <milgrad/core.hpp>
#include <milgrad/datasets/readers/cohort/given_splits.hpp>
#include <milgrad/datasets/readers/cohort/option_name.hpp>
#include <milgrad/datasets/readers/cohort/words.hpp>

namespace milgrad::app {

/// `f` of each item. It may be a pointer to a member.
template <class T, class F>
auto mapped(const std::vector<T>& items, const F& f) {
  std::vector<std::decay_t<std::invoke_result_t<F, const T&>>> results;
  results.reserve(items.size());
  for (const T& item : items) results.push_back(std::invoke(f, item));
  return results;
}

/// The positions below `count` that pass the test.
std::vector<Index> positions_where(std::size_t count, const auto& test) {
  std::vector<Index> positions;
  for (Index i = 0; i < Index(count); ++i) {
    if (test(i)) positions.push_back(i);
  }
  return positions;
}

template <class T>
std::vector<T> picked(const std::vector<T>& all, const std::vector<Index>& positions) {
  return mapped(positions, [&](Index i) { return all[i]; });
}

/// Fold f tests the bags whose number is f, and trains on the rest.
inline std::vector<Fold> as_folds(const std::vector<int>& fold_of_bag, int count) {
  std::vector<Fold> folds(count);
  for (int f = 0; f < count; ++f)
    folds[f] = {std::to_string(f + 1),
                mapped(fold_of_bag, [f](int own) { return own == f ? Role::test : Role::train; })};
  return folds;
}

inline std::vector<Index> positions_with(const Fold& fold, Role role) {
  return positions_where(fold.roles.size(), [&](Index i) { return fold.roles[i] == role; });
}

template <class T>
std::vector<T> with_role(const std::vector<T>& all, const Fold& fold, Role role) {
  return picked(all, positions_with(fold, role));
}

}  // namespace milgrad::app
