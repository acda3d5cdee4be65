// What the readers share: the work in progress, and the steps that add to it, in their order.
#pragma once

#include <milgrad/datasets/readers/cohort/option_name.hpp>
#include <milgrad/datasets/readers/read.hpp>

namespace milgrad::app {

constexpr Index max_bag_size = 20'000'000, max_features = 65'536, max_image_side = 4096;
constexpr std::string_view whole_slide_advice =
    "milgrad reads no whole slides: bring their tiles' features, as CLAM, TRIDENT or STAMP write them";

inline bool changes_pixels(const Imaging& imaging) { return imaging.resize > 0 || imaging.window_width > 0; }

/// instance: [C, H, W], or [features]
inline bool is_for_encoder(const Shape& instance, const ReadOptions& options) {
  return options.least_encoded_side > 0 && instance.rank() == 3 && (instance[0] == 1 || instance[0] == 3) &&
         std::min(instance[1], instance[2]) >= options.least_encoded_side;
}

/// The options that the readers' messages name.
namespace option {
constexpr OptionName labels{"ReadOptions::labels"}, bag_column{"ReadOptions::bag_column"},
    label_column{"ReadOptions::label_column"}, group_column{"ReadOptions::group_column"},
    group_pattern{"ReadOptions::group_pattern"}, ignore_columns{"ReadOptions::ignore_columns"},
    bag_columns{"ReadOptions::bag_columns"}, no_header{"ReadOptions::no_header"}, where{"ReadOptions::where"},
    skip_missing{"ReadOptions::skip_missing"}, level{"ReadOptions::level"}, task{"ReadOptions::task"},
    time_column{"ReadOptions::time_column"}, event_column{"ReadOptions::event_column"},
    positive{"ReadOptions::positive"}, keep_labels{"ReadOptions::keep_labels"},
    hdf5_key{"ReadOptions::hdf5_key"}, resize{"Imaging::resize"}, window{"Imaging::window_width"},
    censored_column{"ReadOptions::censored_column"}, merged_classes{"ReadOptions::merged_classes"},
    mpp{"ReadOptions::mpp"}, split_column{"folds_from_column"}, tile{"Imaging::tile"},
    bag_pattern{"ReadOptions::bag_pattern"}, instances{"ReadOptions::instances"},
    instance_label{"ReadOptions::instance_label"};
}  // namespace option

/// What is known of a bag, but has no place in it.
struct Record {
  /// Why its file cannot be used; the bag then has no `read`. It is a problem only if the bag is selected.
  std::string fault;
  bool is_empty = false;
  /// The names of those between the data's folder and the bag.
  std::vector<std::string> folders;
  /// As in `Imaging`.
  std::map<std::string, std::string> made_with;
  Index blank_tiles = 0, edge_tiles = 0;
  /// A volume that is far wider than the model's field of view.
  bool is_cropped = false;
  /// False if `ReadOptions::where` leaves it out.
  bool is_picked = true;
  /// Its cells, as they were written. `group` is from a column that ties bags, but is not the patient's.
  std::string label, patient, group;
  /// What `ReadOptions::group_pattern` takes from its id.
  std::string stem;
  bool lacks_group = false, has_wrong_target = false;
};

struct Reading : DataCheck {
  /// They become those of `data` when all the steps are done.
  Specimens bags;
  /// One for each bag.
  std::vector<Record> records;
  bool has_labels = false;
  /// The keys of the ids of a table before `ReadOptions::where` picked its rows: a sheet may still list them
  /// all.
  std::set<std::string> unpicked_ids;
  /// The features that have one value in all of a table's rows, as it is written.
  std::set<std::size_t> constant_features;
  /// Those of `ReadOptions::ignore_columns` that some file has.
  std::vector<std::string> used_columns;
  /// The bags are unpacked or resized, so that more memory is worth spending to do it only once.
  bool is_slow_to_read = false;
  bool has_used_mpp = false;
  /// Why some cells of a workbook are empty, though a spreadsheet shows values there.
  std::vector<std::string> gaps;

  void note_once(const std::string& note) {
    if (std::find(notes.begin(), notes.end(), note) == notes.end()) notes.push_back(note);
  }
};

class TextTable;
struct Sheet;

/// One table with a row for each instance. Columns with one of `other_uses` for a name are no features.
void read_table(TextTable table, const std::string& file, const ReadOptions& options, Reading& reading,
                const std::vector<std::string>& other_uses = {});
/// A folder of bags, or a single bag. The sheet, if there is one, tells which files or folders are the bags.
void read_folder(const std::filesystem::path& path, const Sheet* sheet, ReadOptions options,
                 Reading& reading);
/// Takes a split from the folders around the bags, and their classes too, or compares those with the sheet's.
void read_folder_names(const std::filesystem::path& path, const ReadOptions& options, Reading& reading);
/// Refuses files that were made in different ways, and counts the tiles.
void compare_files(Reading& reading);
/// As many bags as are worth it, and fit.
void keep_in_memory(const ReadOptions& options, Reading& reading);
/// The images in a folder that `ReadOptions::instances` lists.
void read_listed_images(const std::filesystem::path& path, const ReadOptions& options, Reading& reading);
/// Takes each bag's patient from its id.
void apply_group_pattern(const ReadOptions& options, Reading& reading);
/// Reports bags that lack a file, a label or their numbers: as skipped, as problems, or for predictions in a
/// note.
void report_lacking(const std::vector<std::string>& ids, const std::string& lack, const ReadOptions& options,
                    Reading& reading, const std::string& advice = "");
/// Merges classes, and drops the bags that are not wanted.
void select_bags(const ReadOptions& options, Reading& reading);
void assign_groups(const ReadOptions& options, Reading& reading);
/// Turns the labels' text into classes.
void assign_classes(const ReadOptions& options, Reading& reading);
/// Ties the bags that a stem or a column ties, and declares the columns of splits and sites.
void look_for_leaks(const ReadOptions& options, Reading& reading);

/// For each id, the first group of the regular expression, or else its whole match, or else nothing.
std::vector<std::string> matches_in(const std::vector<std::string>& ids, const std::string& pattern,
                                    OptionName option);
std::vector<std::string> stems_of(const Specimens& bags, const std::string& pattern);
/// Makes one group of the groups of each pair of bags.
void join_groups(Specimens& bags, const std::vector<std::pair<std::size_t, std::size_t>>& pairs);

/// The shape of a bag from that of an array: [K, H, W] gets a channel axis. Refuses what is past the limits.
Shape bag_shape(const Shape& array);

/// What a file that is no table is, and how to convert it. Empty for an unknown kind.
std::string foreign_format_advice(const std::filesystem::path& path);

}  // namespace milgrad::app
