// Which image files make a bag, where no folder says so: by their names, or by a sheet.
#include <milgrad/datasets/readers/files/image_file.hpp>
#include <milgrad/datasets/readers/files/listing.hpp>
#include <milgrad/datasets/readers/labels/cells.hpp>
#include <milgrad/datasets/readers/labels/label_words.hpp>
#include <milgrad/datasets/readers/sources/text.hpp>
#include <milgrad/datasets/readers/tables/column_clues.hpp>
#include <milgrad/tensor/io/files.hpp>

namespace milgrad::app {
namespace {

constexpr std::string_view file_names = "file filename image imageid imagename path";

/// It stops the run, unless `skip_missing` is set.
void report_strays(const std::vector<std::string>& names, std::string_view what, const ReadOptions& options,
                   Reading& reading) {
  if (names.empty()) return;
  const std::string text =
      fmt::format("{} {}: {}", counted(names.size(), "image"), what, in_quotes(names, 5));
  require(options.skip_missing, "{}. {} leaves them out", text, option::skip_missing);
  reading.audit.add("skipped", "left out " + text);
}

/// The one whose cells are images' names, or else the one with a usual name: any numbers might fit 1.png.
Index find_file_column(const Sheet& sheet, const ReadOptions& options) {
  const Columns& columns = sheet.columns;
  std::vector<Index> by_cell, by_name;
  for (Index i = 0; i < std::ssize(columns.names); ++i) {
    const auto is_this = [&](const std::string& name) { return find_column(columns.names, name) == i; };
    if (std::ranges::any_of(options.ignore_columns, is_this)) continue;
    if (is_image(sheet.table.cell(columns.first_row, i))) by_cell.push_back(i);
    if (is_one_of(plain_name(columns.names[i]), file_names)) by_name.push_back(i);
  }
  const std::vector<Index>& found = by_cell.empty() ? by_name : by_cell;
  require(found.size() == 1, "one column must name the image files, but {} do; {} leaves one out. {}",
          found.size(), option::ignore_columns, columns.listing());
  return found[0];
}

/// Finds an image by its name or, where names repeat, by its path in the folder.
BagIndex index_of(const Paths& images, const std::filesystem::path& folder) {
  std::map<std::filesystem::path, int> uses;
  for (const std::filesystem::path& image : images) ++uses[image.filename()];
  Specimens named(images.size());
  for (std::size_t i = 0; i < images.size(); ++i)
    named[i].id =
        (uses[images[i].filename()] == 1 ? images[i].filename() : images[i].lexically_relative(folder))
            .string();
  return BagIndex(named);
}

/// The bag's column, and the other roles as in any sheet. A column of labels is the bags' only if nothing
/// else gives theirs.
void infer_roles(Sheet& sheet, Index file_column, ReadOptions options, Reading& reading) {
  Columns& columns = sheet.columns;
  const bool has_other_labels = !options.labels.empty() || !options.instance_label.empty();
  for (Index i = 0; i < std::ssize(columns.names); ++i) {
    const std::string name = plain_name(columns.names[i]);
    const bool is_of_images = i == file_column || is_one_of(name, file_names) || name.starts_with("sample") ||
                              i == find_column(columns.names, options.instance_label) ||
                              (has_other_labels && (name == "y" || is_among(name, label_names)));
    if (is_of_images && i != find_column(columns.names, options.bag_column) &&
        i != find_column(columns.names, options.label_column))
      options.ignore_columns.push_back(std::to_string(i + 1));
  }
  options.labels_required = options.labels_required && !has_other_labels;
  Specimens cells(columns.names.size());  // whichever column it is, it names bags, and not their patients
  for (Index i = 0; i < std::ssize(cells); ++i) cells[i].id = sheet.table.cell(columns.first_row, i);
  const BagIndex index(cells);
  infer_schema(sheet.table, sheet.file, options, &index, {}, columns, reading);
}

/// 1, 0, or -1 for a cell that is empty.
int instance_label_in(const TextTable& table, Index row, Index column) {
  const std::string_view cell = table.cell(row, column);
  if (is_missing_label(cell)) return -1;
  const int sign = polarity(class_key(cell));
  require(sign != 0, "line {}: {} takes labels of 0 and 1, not {}", table.line(row), option::instance_label,
          in_quotes(cell));
  return sign > 0 ? 1 : 0;
}

}  // namespace

std::vector<BagFiles> bags_by_pattern(const Listing& listing, const ReadOptions& options, Reading& reading) {
  const Paths& images = listing.images;
  std::vector<BagFiles> bags;
  std::vector<std::string> names, strays;
  for (const std::filesystem::path& image : images) names.push_back(image.filename().string());
  const std::vector<std::string> ids = matches_in(names, options.bag_pattern, option::bag_pattern);
  std::map<std::pair<std::filesystem::path, std::string>, std::size_t> places;
  for (std::size_t i = 0; i < images.size(); ++i) {
    const auto [place, is_new] = places.try_emplace({images[i].parent_path(), ids[i]}, bags.size());
    if (is_new) bags.push_back({ids[i], images[i].parent_path() / "", listing.folders_of(images[i])});
    bags[place->second].images.push_back(images[i]);
    if (!ids[i].empty()) continue;
    strays.push_back(names[i]);
    account_for({images[i]}, "unread", reading);
  }
  std::erase_if(bags, [](const BagFiles& bag) { return bag.id.empty(); });
  require(!bags.empty(), "{} matches the name of none of the {}", option::bag_pattern,
          counted(names.size(), "image"));
  report_strays(strays, fmt::format("that {} does not match", option::bag_pattern), options, reading);
  leave_unread(listing.files, "beside the images", reading);
  account_for(listing.empty_folders, "litter", reading);
  return bags;
}

void read_listed_images(const std::filesystem::path& path, const ReadOptions& options, Reading& reading) {
  const Listing listing = list_files(path, options, reading);
  leave_unread(listing.files, "beside the images", reading);
  account_for(listing.empty_folders, "litter", reading);
  Paths images = listing.images;  // and then the masks, whose rows are passed over
  images.insert(images.end(), listing.masks.begin(), listing.masks.end());
  Sheet sheet{TextTable::from_file(options.instances), {}, options.instances.string()};
  Columns& columns = sheet.columns = require_header(sheet.table, options, reading);
  const TextTable& table = sheet.table;
  std::optional<Index> label;
  if (!options.instance_label.empty())
    label = columns.require_column(options.instance_label, option::instance_label);
  const Index file_column = find_file_column(sheet, options);
  infer_roles(sheet, file_column, options, reading);
  pick_rows(options.where, columns, sheet.table);

  const BagIndex index = index_of(images, path);
  std::set<std::size_t> listed;
  std::map<std::string, std::map<std::size_t, Index>> by_bag;  // each image's row, in natural order
  std::vector<std::string> strays;
  for (Index row = columns.first_row; row < table.rows(); ++row) {
    const std::string id = composed(table.cell(row, *columns.bag));
    const std::string where = fmt::format("line {}: {}", table.line(row), table.cell(row, file_column));
    const BagIndex::Positions found = index.bag(table.cell(row, file_column));
    if (id.empty() || found.empty()) {
      strays.push_back(where);
    } else if (*found.begin() < listing.images.size()) {
      require(listed.insert(*found.begin()).second, "{}: an earlier row has that image too",
              in_quotes(where));
      by_bag[natural_key(id) + '\0' + id][*found.begin()] = row;
    }
  }
  report_strays(strays, fmt::format("with no bag, or no file in {}", path.string()), options, reading);
  for (std::size_t i = 0; i < listing.images.size(); ++i) {
    if (!listed.contains(i)) account_for({images[i]}, "unread", reading);
  }
  if (options.where.empty() && listed.size() < listing.images.size())
    reading.audit.add("skipped",
                      "left out " + counted(listing.images.size() - listed.size(), "image") + " with no row");

  std::vector<BagFiles> files;
  for (const auto& [key, rows] : by_bag) {
    files.push_back({key.substr(key.rfind('\0') + 1), path / ""});
    for (const auto& entry : rows) files.back().images.push_back(images[entry.first]);
    const std::vector<std::string> first = listing.folders_of(files.back().images[0]);
    if (first == listing.folders_of(files.back().images.back())) files.back().folders = first;
  }
  read_bag_files(files, options, reading);
  const bool labels_bags = label && options.labels.empty() && !columns.has_outcome() && columns.has_classes;
  auto own = by_bag.begin();
  for (std::size_t i = 0; i < files.size(); ++i, ++own) {
    Specimen& bag = reading.bags[i];
    std::vector<Index> rows;
    for (const auto& entry : own->second) rows.push_back(entry.second);
    load_cells(table, columns, rows, bag, reading.records[i], reading.problems);
    for (std::size_t k = 0; label && k < rows.size(); ++k)
      bag.instance_labels.push_back(instance_label_in(table, rows[k], *label));
    const auto holds = [&](int value) { return std::ranges::count(bag.instance_labels, value) > 0; };
    if (labels_bags) reading.records[i].label = holds(1) ? "1" : holds(-1) ? "" : "0";
  }
  if (!label && columns.label && !reading.problems.empty())
    reading.problems.push_back(
        fmt::format("if the labels are the images' own, give {}", option::instance_label));
  if (labels_bags)
    reading.data.schema.columns.push_back({"label", "any " + columns.names[*label], sheet.file});
  reading.has_labels = reading.has_labels || labels_bags;
}

}  // namespace milgrad::app
