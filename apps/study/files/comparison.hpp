#pragma once

#include <milgrad/apps/study/report/outputs.hpp>

namespace milgrad {

struct Comparison {
  struct Run {
    std::filesystem::path folder;
    RepeatedPredictions predictions;
    Estimate estimate = {};
    /// This run minus the first, on the same resamplings. The first has none.
    Estimate difference = {};
  };
  /// The bags that were tested: their ids, labels and groups, without instances.
  Dataset data;
  std::vector<Run> runs = {};
  /// The findings that any of the runs overrode.
  std::vector<std::string> allowed = {};
};

/// Of finished runs of cv, predict, or train with a test split, from each folder's predictions.csv and
/// metrics.json. They must have one task, and have tested the same bags with the same labels.
/// Bags that a run's model has seen are left out of all.
Comparison compare_runs(const std::vector<std::filesystem::path>& folders, std::uint64_t seed = 1);

/// Writes its page and its metrics.json.
Shown write_comparison(Store& store, const Comparison& comparison, std::uint64_t seed = 1);

}  // namespace milgrad
