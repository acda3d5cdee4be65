// Random splits keep each class's share, and never separate the bags of one group. For bags with a target,
// the event or the value's quarter stands for the class.
#pragma once

#include <optional>

#include <milgrad/datasets/bag.hpp>

namespace milgrad {

/// The fold of each bag, from 0 to folds - 1.
std::vector<int> stratified_folds(const Bags& bags, int folds, std::uint64_t seed);

struct Split {
  Bags kept, held_out;
};

/// Holds out about `fraction` of each class, and leaves some of each for training.
Split hold_out(const Bags& bags, double fraction, std::uint64_t seed);

enum class Role : std::uint8_t { train, validation, test, unused };

/// One given split.
struct Fold {
  std::string name;
  /// One for each bag.
  std::vector<Role> roles;
  bool operator==(const Fold&) const = default;
};

/// Each bag's cell in one of `Bag::columns`, named in any spelling. Values that differ only in letter case
/// come back in one spelling, and a bag without a value has an empty one.
std::vector<std::string> column_of(const Bags& bags, const std::string& name);

/// One Fold from a column of train, val and test; or, from a column of fold numbers, one for each.
std::vector<Fold> folds_from_column(const Bags& bags, const std::string& column);
/// A Fold for each value of the column, which tests the bags that have it.
std::vector<Fold> leave_out(const Bags& bags, const std::string& column);
/// Each fold that has no test bags is tested on its validation bags instead.
void test_on_validation(std::vector<Fold>& folds);
/// Throws, with the names, if a patient or a group has two roles. Call it on every Fold that a user gave.
void require_separate(const Bags& bags, const Fold& fold);

namespace detail {

/// "train", "val", "test" or "unused"
std::string_view role_name(Role role);
/// In any usual spelling.
std::optional<Role> role_named(std::string_view word);

/// The positions of each group's bags, in the order in which the groups first appear.
std::vector<std::vector<Index>> groups_of(const Bags& bags);

}  // namespace detail
}  // namespace milgrad
