// When two ids are the same. Within a file they are text, so 7, 7.0 and 007 are three. Across files, letter
// case does not count, and 58.0 is 58 where nothing matches exactly: pandas and spreadsheets rewrite numbers
// so.
#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include <milgrad/datasets/readers/cohort/dataset.hpp>

namespace milgrad::app {

/// The last part of a path, without an extension such as .svs or .nii.gz, and folded.
std::string bare_id(std::string_view cell);

/// Two ids with the same key may be one, by that rule.
std::string id_key(std::string_view cell);
/// For those of one file's `ids` that only the key finds among another's: the other's spelling.
std::map<std::string, std::string> respellings(const std::set<std::string>& ids,
                                               const std::set<std::string>& others);

/// Finds the bag that a cell names. No cell is ever made into a path.
class BagIndex {
 public:
  using Positions = std::set<std::size_t>;
  /// A joined bag is also found by the ids of its parts.
  explicit BagIndex(const Specimens& bags);

  /// By its id as it is, or else in another letter case, or as a path, or with an extension. At most one.
  /// Unless `as_written`, its key is tried last.
  Positions bag(std::string_view cell, bool as_written = false) const;
  Positions bags_of_patient(std::string_view cell, bool as_written = false) const;
  /// For the message about a cell that names no bag: a question, or nothing.
  std::string hint(std::string_view cell) const;

 private:
  std::unordered_map<std::string, Positions> exact_, folded_, bare_, keyed_, patients_;
  std::unordered_map<std::string, std::set<std::string>> patients_by_key_;
  std::unordered_map<std::string, std::string> without_zeros_;
};

}  // namespace milgrad::app
