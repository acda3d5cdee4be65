// Which files make a bag, and what it is called. A sheet settles that where it can, and otherwise the
// folders.
#include <milgrad/datasets/readers/files/image_file.hpp>
#include <milgrad/datasets/readers/files/listing.hpp>
#include <milgrad/datasets/readers/labels/cells.hpp>
#include <milgrad/datasets/readers/labels/label_words.hpp>
#include <milgrad/datasets/readers/sources/text.hpp>
#include <milgrad/datasets/readers/tables/column_clues.hpp>

namespace milgrad::app {
namespace {

using Layout = std::vector<BagFiles>;
using FolderNames = std::vector<std::string>;

constexpr Index usual_tile = 224;

Layout bag_for_each(const Paths& files, const Listing& listing) {
  Layout bags;
  for (const std::filesystem::path& file : files)
    bags.push_back({id_of(file), file, listing.folders_of(file)});
  return bags;
}

bool has_repeated_ids(const Layout& bags) {
  std::set<std::string> ids;
  return !std::ranges::all_of(bags, [&](const BagFiles& bag) { return ids.insert(bag.id).second; });
}

/// The same bags under their folders' names, if each is alone in one.
std::optional<Layout> named_by_folders(Layout bags) {
  std::set<FolderNames> folders;
  for (BagFiles& bag : bags) {
    if (bag.folders.empty() || !folders.insert(bag.folders).second) return std::nullopt;
    bag.id = bag.folders.back();
    bag.folders.pop_back();
  }
  return bags;
}

/// Each folder at this depth is a bag of its images or, if it has none and `joins`, of those further down.
Layout image_folders_at(std::size_t depth, bool joins, const Listing& listing) {
  std::set<FolderNames> with_images;
  for (const std::filesystem::path& image : listing.images) with_images.insert(listing.folders_of(image));
  Layout bags;
  for (const std::filesystem::path& image : listing.images) {
    FolderNames folders = listing.folders_of(image);
    const std::size_t own_depth = folders.size();
    folders.resize(depth);
    if (own_depth < depth || (own_depth > depth && (!joins || with_images.contains(folders)))) continue;
    std::filesystem::path folder = image.parent_path();
    for (std::size_t i = depth; i < own_depth; ++i) folder = folder.parent_path();
    if (depth > 0) folders.pop_back();
    if (bags.empty() || bags.back().path != folder)
      bags.push_back({folder.filename().string(), folder, folders});
    bags.back().images.push_back(image);
  }
  return bags;
}

std::size_t usual_depth_of_images(const Listing& listing) {
  std::vector<std::size_t> counts(1);
  for (const std::filesystem::path& image : listing.images) {
    const std::size_t depth = listing.folders_of(image).size();
    counts.resize(std::max(counts.size(), depth + 1));
    ++counts[depth];
  }
  return std::ranges::max_element(counts) - counts.begin();
}

/// Without a sheet, a few folders that hold these bags can only be their classes.
bool lie_in_classes(const Layout& bags, const Sheet* sheet, const ReadOptions& options) {
  std::set<std::string> names;
  for (BagFiles bag : bags) {
    std::erase_if(bag.folders, [](const std::string& name) { return role_of_folder(name).has_value(); });
    if (bag.folders.size() != 1) return false;
    names.insert(bag.folders[0]);
  }
  const auto is_known = [&](const std::string& name) {
    return std::ranges::count(options.classes, name) > 0;
  };
  return sheet == nullptr && !options.ignores_labels && outcome_of(options.task) == Outcome::classes &&
         names.size() <= most_class_folders &&
         (options.labels_required || std::ranges::all_of(names, is_known));
}

/// The most that one column names. Unless its own name says so, numbers and repeated words are no ids.
std::size_t count_named(const Layout& bags, const Sheet& sheet, const ReadOptions& options) {
  Specimens named(bags.size());
  for (std::size_t i = 0; i < bags.size(); ++i) named[i].id = bags[i].id;
  const BagIndex index(named);
  const Columns& columns = sheet.columns;
  const std::optional<Index> given = find_column(columns.names, options.bag_column);
  std::size_t most = 0;
  for (Index column = 0; column < std::ssize(columns.names); ++column) {
    const std::string& name = columns.names[column];
    const bool has_ids = column == given || is_among(plain_name(name), bag_names) || names_a_patient(name);
    if (!options.bag_column.empty() && given && column != given) continue;
    if (!has_ids && typical_word(sheet.table, columns, column).empty()) continue;
    std::vector<std::size_t> found;
    for (Index row = columns.first_row; row < sheet.table.rows(); ++row) {
      for (const std::size_t i : index.bag(sheet.table.cell(row, column))) found.push_back(i);
    }
    const std::size_t count = std::set(found.begin(), found.end()).size();
    if (has_ids || 2 * count > found.size()) most = std::max(most, count);
  }
  return most;
}

/// The first, unless the sheet names more bags of another.
Layout best_named(std::vector<Layout> choices, const Sheet* sheet, const ReadOptions& options) {
  std::vector<std::size_t> counts(choices.size());
  for (std::size_t i = 0; sheet != nullptr && choices.size() > 1 && i < choices.size(); ++i)
    counts[i] = count_named(choices[i], *sheet, options);
  return std::move(choices[std::ranges::max_element(counts) - counts.begin()]);
}

/// Names that repeat, as in case_1/imaging.nii and case_2/imaging.nii, give way to their folders'.
Layout with_distinct_ids(Layout bags, const Sheet* sheet, const ReadOptions& options) {
  while (has_repeated_ids(bags) && !lie_in_classes(bags, sheet, options)) {
    std::optional<Layout> renamed = named_by_folders(bags);
    if (!renamed) break;
    bags = std::move(*renamed);
  }
  return bags;
}

Layout file_bags(const Listing& listing, const Sheet* sheet, const ReadOptions& options) {
  std::vector<Layout> choices = {bag_for_each(listing.files, listing)};
  if (listing.files.empty()) return {};
  while (std::optional<Layout> renamed = named_by_folders(choices.back()))
    choices.push_back(std::move(*renamed));
  const auto is_its_folder = [](const BagFiles& bag) {
    return extension_of(bag.path) == ".nii" || bag.id == bag.folders.back();
  };
  const bool by_folder = choices.size() > 1 && std::ranges::all_of(choices[0], is_its_folder) &&
                         !lie_in_classes(choices[0], sheet, options);
  Layout usual = with_distinct_ids(choices[by_folder ? 1 : 0], sheet, options);
  if (choices.size() == 1) return usual;
  choices.insert(choices.begin(), std::move(usual));
  return best_named(std::move(choices), sheet, options);
}

Layout image_bags(const Listing& listing, const Sheet* sheet, const ReadOptions& options) {
  Layout each = bag_for_each(listing.images, listing);
  if (each.empty() || each[0].path == listing.root) return each;
  const std::size_t depth = usual_depth_of_images(listing);
  const bool is_each = options.imaging.each_image_is_a_bag || options.imaging.tile > 0 ||
                       (options.labels_required && lie_in_classes(each, sheet, options));
  std::vector<Layout> choices = {
      with_distinct_ids(is_each ? each : image_folders_at(depth, false, listing), sheet, options)};
  if (sheet == nullptr) return choices[0];
  if (std::optional<Layout> renamed = named_by_folders(each); renamed && is_each)
    choices.push_back(std::move(*renamed));
  choices.push_back(std::move(each));
  // With a pattern, the sheet may name the patients of the bags below.
  const std::size_t highest = options.group_pattern.empty() ? 1 : std::max<std::size_t>(depth, 1);
  for (std::size_t own = depth; options.imaging.tile == 0 && own >= highest; --own)
    choices.push_back(image_folders_at(own, true, listing));
  return best_named(std::move(choices), sheet, options);
}

/// Most of them are two tiles long, and one wide.
bool are_large(const Layout& bags, const Imaging& imaging) {
  const auto is_large = [&](const BagFiles& bag) {
    try {
      const Raster image = read_image_header(bag.path, imaging);
      return std::max(image.width, image.height) >= 2 * usual_tile &&
             std::min(image.width, image.height) >= usual_tile;
    } catch (const Error&) {
      return false;  // its bag will tell why
    }
  };
  return 2 * std::ranges::count_if(bags, is_large) >= std::ssize(bags);
}

void settle_tiles(const Layout& bags, ReadOptions& options, Reading& reading) {
  Imaging& imaging = options.imaging;
  if (imaging.tile > 0) return;
  imaging.each_image_is_a_bag = true;
  if (imaging.is_of_model || options.ignores_labels) return;
  if (options.least_encoded_side == 0 || !are_large(bags, imaging))
    return reading.notes.push_back(
        fmt::format("each image is a bag; {} cuts it into tiles. If the folders are the bags, give {}, or "
                    "give them to predict",
                    option::tile, option::labels));
  imaging.tile = usual_tile;
  reading.notes.push_back(
      fmt::format("each image is a bag of tiles, as with {} {}", option::tile, usual_tile));
}

/// A folder holds images or bags' files. What it has less of is out of place.
Listing without_strays(Listing listing) {
  std::map<std::filesystem::path, Index> surplus;  // of images
  for (const std::filesystem::path& file : listing.files) --surplus[file.parent_path()];
  if (surplus.empty()) return listing;
  for (const std::filesystem::path& image : listing.images) ++surplus[image.parent_path()];
  std::erase_if(listing.files,
                [&](const std::filesystem::path& file) { return surplus[file.parent_path()] > 0; });
  std::erase_if(listing.images,
                [&](const std::filesystem::path& image) { return surplus[image.parent_path()] <= 0; });
  return listing;
}

}  // namespace

std::vector<BagFiles> lay_out(const Listing& listing, const Sheet* sheet, ReadOptions& options,
                              Reading& reading) {
  const Listing tidy = without_strays(listing);
  Layout bags = image_bags(tidy, sheet, options);
  const bool has_folders = !bags.empty() && !bags[0].images.empty();
  if (!bags.empty() && !has_folders) settle_tiles(bags, options, reading);
  require(!bags.empty() || options.imaging.tile == 0 || options.imaging.is_of_model,
          "{} cuts only image files, and there are none", option::tile);
  if (has_folders && bags.size() <= 3)
    reading.notes.push_back(fmt::format("a folder of images is one bag; for other layouts, see {}, {} and {}",
                                        option::tile, option::bag_pattern, option::instances));
  for (const std::filesystem::path& folder : listing.empty_folders) {
    const FolderNames folders = listing.folders_of(folder);
    if (has_folders && bags[0].path / "" != listing.root / "" && folders.size() == bags[0].folders.size()) {
      bags.push_back({folder.filename().string(), folder, folders});
    } else {
      account_for({folder}, "litter", reading);
    }
  }
  const Layout files = file_bags(tidy, sheet, options);
  bags.insert(bags.end(), files.begin(), files.end());
  if (!files.empty() && files.size() < bags.size())
    std::ranges::stable_sort(bags, natural_less, [](const BagFiles& bag) { return bag.path.string(); });
  leave_the_rest_unread(listing, bags, "beside the bags, or in a folder within one", reading);
  return bags;
}

}  // namespace milgrad::app
