#pragma once

#include <set>
#include <unordered_map>

#include <milgrad/datasets/readers/cohort/dataset.hpp>

namespace milgrad::app {

/// The last part of a path, without an extension such as .svs or .nii.gz, and folded.
std::string bare_id(std::string_view cell);

/// Finds the bag that a cell names. No cell is ever made into a path.
class BagIndex {
 public:
  using Positions = std::set<std::size_t>;
  /// A joined bag is also found by the ids of its parts.
  explicit BagIndex(const Specimens& bags);

  /// By its id as it is, or else in another letter case, or as a path, or with an extension. At most one.
  Positions bag(std::string_view cell) const;
  Positions bags_of_patient(std::string_view cell) const;
  /// For the message about a cell that names no bag: a question, or nothing.
  std::string hint(std::string_view cell) const;

 private:
  std::unordered_map<std::string, Positions> exact_, folded_, bare_, patients_;
  std::unordered_map<std::string, std::string> without_zeros_;
};

}  // namespace milgrad::app
