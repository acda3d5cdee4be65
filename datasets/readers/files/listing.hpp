// What each file below the data's folder is, and which files make a bag. No id is ever made into a path.
#pragma once

#include <milgrad/datasets/readers/files/bag_files.hpp>

namespace milgrad::app {

/// The data's files, in natural order. All the others are in the cohort's account already.
struct Listing {
  std::filesystem::path root;
  /// Each of the `files` is a bag: an array, a volume or a table.
  Paths images = {}, files = {}, masks = {}, empty_folders = {};

  /// The names of those between the root and the file.
  std::vector<std::string> folders_of(const std::filesystem::path& file) const;
};

/// `path` may also be one file.
Listing list_files(const std::filesystem::path& path, const ReadOptions& options, Reading& reading);
/// Drawn masks among the images and files, by their names and their pixels.
std::set<std::filesystem::path> find_masks(const Listing& listing);

void account_for(const Paths& files, const std::string& kind, Reading& reading);
/// Refuses to go on without these files. `why` follows "2 files".
void leave_unread(const Paths& files, const std::string& why, Reading& reading);
/// Leaves the files that are in no bag unread.
void leave_the_rest_unread(const Listing& listing, const std::vector<BagFiles>& bags, const std::string& why,
                           Reading& reading);

/// It may settle that each image is a bag, and of which tiles.
std::vector<BagFiles> lay_out(const Listing& listing, const Sheet* sheet, ReadOptions& options,
                              Reading& reading);
std::vector<BagFiles> bags_by_pattern(const Listing& listing, const ReadOptions& options, Reading& reading);

/// A file's name without its extension.
std::string id_of(const std::filesystem::path& file);
/// In lower case: "labelsTr_01" has "labels" and "tr".
std::vector<std::string> words_of_name(std::string_view name);
/// The part of a split that a folder is named for, as are test, train_images and imagesTr.
std::optional<Role> role_of_folder(const std::string& name);

/// More folders than this are more likely patients.
constexpr std::size_t most_class_folders = 10;

}  // namespace milgrad::app
