// Users' bags from files: one table, or a folder with a file or a folder of images for each bag.
// docs/data.md describes the formats.
#pragma once

#include <filesystem>
#include <set>

#include <milgrad/datasets/readers/cohort/cohort.hpp>
#include <milgrad/datasets/readers/cohort/given_splits.hpp>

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

  /// Further sheets. Each is joined to `labels` on the column that they share.
  std::vector<std::filesystem::path> more_labels = {};
  /// Uses the bags that have both a file and a label, and lists the rest.
  bool skip_missing = false;
  /// Each "COLUMN=A,B" keeps the rows that have one of these values.
  std::vector<std::string> where = {};
  /// The patient is this part of a bag's id: the regular expression's first group, or else its whole match.
  std::string group_pattern = {};
  /// "patient" joins each patient's bags, as `by_patient` does. If empty, it is the level of `trained`.
  std::string level = "bag";
  /// These are classes, though they look like missing labels, slips or measured values.
  std::vector<std::string> keep_labels = {};

  /// Its Outcome says what is read: a class, a number, or the two columns below.
  std::string task = "classification";
  std::string time_column = {}, event_column = {};

  /// Columns that the caller will use from `Details::columns`. They are no features.
  std::vector<std::string> bag_columns = {};

  Imaging imaging = {};
  /// The array in each HDF5 file, where several might hold the features.
  std::string hdf5_key = {};
  /// Micrometres a pixel, at level 0, for files whose coordinates are in micrometres.
  double mpp = 0;

  /// In place of `event_column`, where 1 means censored.
  std::string censored_column = {};
  /// Each "NEW=A,B" makes these labels one class.
  std::vector<std::string> merged_classes = {};
  /// A trained model's. It stands in for the options that are not given, as far as the data allows.
  Schema trained = {};

  /// In a flat folder of images, the bag is this part of a file's name, found as by `group_pattern`.
  std::string bag_pattern = {};
  /// A sheet with a row for each image: its file, and its bag.
  std::filesystem::path instances = {};
  /// That sheet's column for `Details::instance_labels`. Without other labels, a bag is positive if it holds
  /// a 1.
  std::string instance_label = {};

  /// The names of the findings to override.
  std::set<std::string> allow = {};

  /// Grey and colour images with no side below this are for a pretrained encoder; 0 if none are. They may
  /// differ in size, and are not kept in memory. Those that are each a bag, and 448 pixels long, get tiles of
  /// 224.
  Index least_encoded_side = 0;
  /// No sheet is looked for, and no folder is a class.
  bool ignores_labels = false;
};

/// A cohort that is fit for use only if it has no problems.
struct DataCheck : Cohort {
  std::vector<std::string> problems;

  /// Throws an Error that lists the problems, if there are any.
  void require_usable() const;
};

/// Reads all the data once, and lists everything that is wrong with it.
DataCheck check_data(const std::filesystem::path& path, const ReadOptions& options = {});

/// The same, but any problem is an Error.
Dataset read_dataset(const std::filesystem::path& path, const ReadOptions& options = {});

/// A list of folds for each repeat, from a file of `write_splits`, CLAM's splits_0.csv or splits_0_bool.csv,
/// or a folder of those. A folder's files are one repeat, unless two test the same bag: then each is its own.
/// A file may name bags, their parts or their patients. A name that is not in `bags` is an Error, unless
/// there is a list for the `absent`. A bag that is not named is unused.
std::vector<std::vector<Fold>> read_splits(const std::filesystem::path& path, const Dataset& data,
                                           std::set<std::string>* absent = nullptr);

}  // namespace milgrad
