// Users' bags from files: one table, or a folder with a file or a folder of images for each bag.
// docs/data.md describes the formats.
#pragma once

#include <filesystem>

#include <milgrad/datasets/bag.hpp>

namespace milgrad {

struct ReadOptions {
  /// A sheet with a row for each bag.
  std::filesystem::path labels = {};
  /// Each a name, or a position from 1. If empty, the column is found by its usual names.
  std::string bag_column = {}, label_column = {}, group_column = {};
  std::vector<std::string> ignore_columns = {};
  bool no_header = false;
  /// The positive one of two classes. If empty, the natural one.
  std::string positive = {};

  // For data that goes into a trained model.
  std::vector<std::string> classes = {}, feature_names = {};
  bool labels_required = true;
};

struct DataCheck {
  /// Fit for use only if there are no problems.
  Dataset data;
  std::vector<std::string> problems;
  /// Bags that repeat another. They have been put in its group, so they do not stop a run.
  std::vector<std::string> copies;
  /// What was decided: skipped lines, columns left out.
  std::vector<std::string> notes;
  /// Of the ids, labels, groups and every number.
  std::uint64_t fingerprint = 0;

  /// Throws an Error that lists the problems, if there are any.
  void require_usable() const;
};

/// Reads all the data once, and lists everything that is wrong with it.
DataCheck check_data(const std::filesystem::path& path, const ReadOptions& options = {});

/// The same, but any problem is an Error.
Dataset read_dataset(const std::filesystem::path& path, const ReadOptions& options = {});

}  // namespace milgrad
