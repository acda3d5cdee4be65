// Splits that the user gives, in a column.
#pragma once

#include <filesystem>

#include <milgrad/datasets/readers/cohort/dataset.hpp>
#include <milgrad/datasets/splits.hpp>

namespace milgrad {

enum class Role : std::uint8_t { train, validation, test, unused };

/// One given split.
struct Fold {
  std::string name;
  /// One for each bag.
  std::vector<Role> roles;
  bool operator==(const Fold&) const = default;
};

/// For each repeat, its folds.
using Splits = std::vector<std::vector<Fold>>;

/// Each bag's cell in one of `Details::columns`, named in any spelling. Values that differ only in letter
/// case come back in one spelling, and a bag without a value has an empty one.
std::vector<std::string> column_of(const Dataset& data, const std::string& name);

/// One Fold from a column of train, val and test; or, from a column of fold numbers, one for each.
std::vector<Fold> folds_from_column(const Dataset& data, const std::string& column);
/// A Fold for each value of the column, which tests the bags that have it.
std::vector<Fold> leave_out(const Dataset& data, const std::string& column);
/// Each fold that has no test bags is tested on its validation bags instead.
void test_on_validation(std::vector<Fold>& folds);
/// Throws, with the names, if a patient or a group has two roles. Call it on every Fold that a user gave.
void require_separate(const Dataset& data, const Fold& fold);

/// The columns are bag, repeat, fold and role. A bag trains in those folds of a repeat that do not list it.
/// The folds of one repeat need different names.
void write_splits(const std::filesystem::path& path, const Bags& bags, const Splits& repeats);

namespace app {

/// "train", "val", "test" or "unused"
std::string_view role_name(Role role);
/// In any usual spelling.
std::optional<Role> role_named(std::string_view word);
inline bool names_a_role(std::string_view word) { return role_named(word).has_value(); }

}  // namespace app
}  // namespace milgrad
