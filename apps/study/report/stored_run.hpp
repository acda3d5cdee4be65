// A finished run, read back from its folder.
#pragma once

#include <filesystem>

#include <milgrad/datasets/bag.hpp>
#include <milgrad/nn/tasks/prediction.hpp>

namespace milgrad::app {

struct StoredRun {
  struct Row {
    std::string label = {}, patient = {};
    std::vector<double> target = {};
    std::map<std::string, Prediction> by_repeat = {};
  };
  std::string task = "classification";
  std::vector<std::string> classes = {};
  /// What its own intervals resampled: "bag", "patient", "site" and so on.
  std::string unit = "bag";
  /// Whether its model was trained on some of these bags, or of their patients.
  bool has_seen_bags = false, has_given_folds = false;
  /// The labelled bags that it tested, by id.
  std::map<std::string, Row> rows = {};
  /// In the order of predictions.csv, on which a resampling depends.
  std::vector<std::string> ids = {};
};

/// If the run has the same classes as `order`, its logits are put in that order.
StoredRun read_stored_run(const std::filesystem::path& folder, const std::vector<std::string>& order = {});

}  // namespace milgrad::app
