#include <milgrad/apps/study/folds.hpp>

#include <milgrad/tensor/random.hpp>

namespace milgrad::detail {

std::vector<Index> positions_with(const Fold& fold, Role role) {
  std::vector<Index> positions;
  for (Index i = 0; i < std::ssize(fold.roles); ++i) {
    if (fold.roles[i] == role) positions.push_back(i);
  }
  return positions;
}

std::vector<Fold> as_folds(const std::vector<int>& fold_of_bag, int count) {
  std::vector<Fold> folds;
  for (int fold = 0; fold < count; ++fold) {
    folds.push_back({std::to_string(fold + 1), {}});
    for (const int own : fold_of_bag) folds.back().roles.push_back(own == fold ? Role::test : Role::train);
  }
  return folds;
}

Splits random_splits(const Bags& bags, int folds, int repeats, std::uint64_t seed) {
  Splits splits(repeats);
  for (int r = 0; r < repeats; ++r)
    splits[r] = as_folds(stratified_folds(bags, folds, Random(seed, r).bits()), folds);
  return splits;
}

}  // namespace milgrad::detail
