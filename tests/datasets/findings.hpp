#pragma once

#include <milgrad/tests/datasets/cohort.hpp>

/// A line for each finding: its name, and its text.
inline std::string findings_in(const DataCheck& check) {
  std::string text;
  for (const Finding& finding : check.audit.findings) text += finding.name + ": " + finding.text + "\n";
  return text;
}

/// Each bag's id, group, label and numbers.
inline std::string bags_in(const DataCheck& check) {
  std::string text;
  for (const Bag& bag : check.data.bags)
    text += fmt::format("{} {} {} {}\n", bag.id, bag.group, bag.label, bag.instances().to_vector());
  return text;
}

inline std::string roles_in(const DataCheck& check) {
  std::string text;
  for (const Schema::Column& column : check.data.schema.columns)
    text += column.role + "=" + column.name + " ";
  return text;
}
