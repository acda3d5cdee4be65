#pragma once

#include <milgrad/datasets/splits.hpp>

namespace milgrad::detail {

/// For each repeat, its folds.
using Splits = std::vector<std::vector<Fold>>;
Splits random_splits(const Bags& bags, int folds, int repeats, std::uint64_t seed);
std::vector<Fold> as_folds(const std::vector<int>& fold_of_bag, int count);

std::vector<Index> positions_with(const Fold& fold, Role role);

template <class T>
std::vector<T> with_role(const std::vector<T>& all, const Fold& fold, Role role) {
  std::vector<T> chosen;
  for (const Index i : positions_with(fold, role)) chosen.push_back(all[i]);
  return chosen;
}

}  // namespace milgrad::detail
