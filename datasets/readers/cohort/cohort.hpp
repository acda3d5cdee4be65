// What the readers give to a run.
#pragma once

#include <milgrad/datasets/readers/cohort/dataset.hpp>
#include <milgrad/datasets/readers/cohort/findings.hpp>

namespace milgrad {

struct Cohort {
  Dataset data;
  Audit audit = {};
  /// What was decided: skipped lines, columns left out.
  std::vector<std::string> notes = {};
  /// Each bag that was left out for lack of a file or a label, with the reason.
  std::vector<std::string> skipped = {};
  /// Each file below the data's folder, by what it was taken for: "bags", "instances", "sheets", "masks",
  /// "companions", "litter" or "unread".
  std::map<std::string, std::vector<std::string>> account = {};
};

}  // namespace milgrad
