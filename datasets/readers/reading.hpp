// What the readers share: the work in progress, and the steps that add to it.
#pragma once

#include <milgrad/datasets/readers/read.hpp>

namespace milgrad::detail {

constexpr Index max_bag_size = 20'000'000, max_features = 65'536, max_image_side = 4096;

struct Reading : DataCheck {
  /// Each bag's label as it was written. A bag that cannot be used has no `read`, and a problem that says
  /// why.
  std::vector<std::string> labels;
  bool has_labels = false;
  int image_bits = 0;
};

class TextTable;

/// One table with a row for each instance.
void read_table(const TextTable& table, const std::string& file, const ReadOptions& options,
                Reading& reading);
/// A folder of bags, or a single bag.
void read_folder(const std::filesystem::path& path, const ReadOptions& options, Reading& reading);
/// Gives the bags their labels and groups from `options.labels`.
void join_label_sheet(const ReadOptions& options, Reading& reading);
/// Turns the labels' text into classes.
void assign_classes(const ReadOptions& options, Reading& reading);
/// Looks at every number, and keeps a small cohort in memory.
void check_contents(Reading& reading);

// One bag from one file. They throw an Error if it cannot be read. The shape may have a size of 0.
Bag read_npy_bag(const std::filesystem::path& path);
Bag read_hdf5_bag(const std::filesystem::path& path);
/// `bits` is the depth of the images so far (0 at first), which must not change.
Bag read_image_bag(const std::filesystem::path& folder, int& bits);
/// Its columns are put in the order of `names`, which the first file with a header fills.
Bag read_csv_bag(const std::filesystem::path& path, const ReadOptions& options,
                 std::vector<std::string>& names, std::vector<std::string>& notes);

/// The shape of a bag from that of an array: [K, H, W] gets a channel axis. Refuses what is past the limits.
Shape bag_shape(const Shape& array);

/// What a file that milgrad does not read is, and what to convert it to. Empty for an unknown kind.
std::string foreign_format_advice(const std::filesystem::path& path);

}  // namespace milgrad::detail
