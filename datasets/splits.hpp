// Random splits keep each class's share, and never separate the bags of one group. For bags with a target,
// the event or the value's quarter stands for the class.
#pragma once

#include <milgrad/datasets/bag.hpp>

namespace milgrad {

/// The fold of each bag, from 0 to folds - 1.
std::vector<int> stratified_folds(const Bags& bags, int folds, std::uint64_t seed);

struct Split {
  Bags kept, held_out;
};

/// Holds out about `fraction` of each class, and leaves some of each for training.
Split hold_out(const Bags& bags, double fraction, std::uint64_t seed);

/// The positions of each group's bags, in the order in which the groups first appear.
std::vector<std::vector<Index>> groups_of(const Bags& bags);

}  // namespace milgrad
