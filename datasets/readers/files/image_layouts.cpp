// Which image files make a bag, where no folder says so: each on its own, by their names, or by a sheet.
#include <milgrad/datasets/readers/files/bag_files.hpp>
#include <milgrad/datasets/readers/files/image_file.hpp>
#include <milgrad/datasets/readers/labels/cells.hpp>
#include <milgrad/datasets/readers/labels/label_words.hpp>
#include <milgrad/datasets/readers/tables/column_clues.hpp>
#include <milgrad/datasets/readers/text.hpp>
#include <milgrad/tensor/io/files.hpp>

namespace milgrad::detail {
namespace {

using Paths = std::vector<std::filesystem::path>;

/// In natural order, from the folder and those in it. The depth's limit ends a loop of links.
void find_images(const std::filesystem::path& path, Paths& images, Reading& reading, int depth = 4) {
  if (is_image(path)) return images.push_back(path);
  if (depth > 0 && std::filesystem::is_directory(path)) {
    for (const std::filesystem::path& entry : entries_of(path))
      find_images(entry, images, reading, depth - 1);
  } else if (!is_one_of(extension_of(path), ".csv .tsv .xlsx .npy .h5 .hdf5 .nii")) {
    reading.note_once(fmt::format("files that end in {} are no images", in_quotes(extension_of(path))));
  }
}

/// It stops the run, unless `skip_missing` is set.
void report_strays(const std::vector<std::string>& names, std::string_view what, const ReadOptions& options,
                   Reading& reading) {
  if (names.empty()) return;
  const std::string text =
      fmt::format("{} {}: {}", counted(names.size(), "image"), what, in_quotes(names, 5));
  require(options.skip_missing, "{}. {} leaves them out", text, option::skip_missing);
  reading.warnings.push_back("left out " + text);
}

/// "a/b/c.png", "b/c.png" and "c.png"
std::vector<std::string> ends_of(std::string_view path) {
  std::vector<std::string> ends = {folded(path)};
  std::replace(ends[0].begin(), ends[0].end(), '\\', '/');
  while (ends.back().find('/') != std::string::npos)
    ends.push_back(ends.back().substr(ends.back().find('/') + 1));
  return ends;
}

/// The column that names the most images, and the rows of each image. A cell may be a path, of which the
/// longest end counts. It may lack the extension only under a name such as "image", since any numbers may
/// fit 1.png.
std::pair<Index, std::map<Index, Index>> find_files(const Sheet& sheet, const Paths& images,
                                                    const ReadOptions& options) {
  const Columns& columns = sheet.columns;
  for (const bool is_bare : {false, true}) {
    std::unordered_map<std::string, Index> known;  // -1 if several images end so
    for (Index i = 0; i < std::ssize(images); ++i) {
      for (const std::string& end :
           ends_of((is_bare ? images[i].parent_path() / images[i].stem() : images[i]).string()))
        known[end] = known.contains(end) ? -1 : i;
    }
    std::pair<Index, std::map<Index, Index>> best;
    for (Index column = 0; column < std::ssize(columns.names); ++column) {
      const auto is_this = [&](const std::string& name) {
        return find_column(columns.names, name) == column;
      };
      if (std::ranges::any_of(options.ignore_columns, is_this) ||
          (is_bare && !has_part(columns.names[column], "file image img slice tile patch instance path")))
        continue;
      std::map<Index, Index> named;
      for (Index row = columns.first_row; row < sheet.table.rows(); ++row) {
        const std::vector<std::string> ends = ends_of(sheet.table.cell(row, column));
        const auto end = std::ranges::find_if(ends, [&](const auto& own) { return known.contains(own); });
        if (end != ends.end() && known[*end] >= 0) named[row] = known[*end];
      }
      if (named.empty() || named == best.second) continue;
      require(best.second.empty(), "{} and {} both name images: leave one out with {}",
              columns.describe(best.first), columns.describe(column), option::ignore_columns);
      best = {column, named};
    }
    if (!best.second.empty()) return best;
  }
  fail("no column names the image files, such as {}; where names repeat, give their folders too. {}",
       in_quotes(images[0].string()), columns.listing());
}

/// The bag's column, and the other roles as in any sheet. A column of labels is the bags' only if nothing
/// else gives theirs.
void infer_roles(Sheet& sheet, Index file_column, ReadOptions options, Reading& reading) {
  Columns& columns = sheet.columns;
  const bool has_other_labels = !options.labels.empty() || !options.instance_label.empty();
  for (Index i = 0; i < std::ssize(columns.names); ++i) {
    const std::string name = plain_name(columns.names[i]);
    const bool is_of_images = i == file_column ||
                              is_one_of(name, "imageid image sampleid sample filename file") ||
                              i == find_column(columns.names, options.instance_label) ||
                              (has_other_labels && (name == "y" || is_among(name, label_names)));
    if (is_of_images && i != find_column(columns.names, options.bag_column) &&
        i != find_column(columns.names, options.label_column))
      options.ignore_columns.push_back(std::to_string(i + 1));
  }
  options.labels_required = options.labels_required && !has_other_labels;
  Bags cells(columns.names.size());  // whichever column it is, it names bags, and not their patients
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

std::vector<BagFiles> list_image_bags(const std::filesystem::path& path, const ReadOptions& options,
                                      Reading& reading) {
  Paths images;
  find_images(path, images, reading);
  std::vector<BagFiles> bags;
  if (options.bag_pattern.empty()) {
    for (const std::filesystem::path& image : images) bags.push_back({image.stem().string(), image});
    return bags;
  }
  require(!images.empty(), "{} is for a folder of images, and this has none", option::bag_pattern);
  std::vector<std::string> names, strays;
  for (const std::filesystem::path& image : images)
    names.insert(names.end(), {image.stem().string(), image.filename().string()});
  const std::vector<std::string> ids = matches_in(names, options.bag_pattern, option::bag_pattern);
  std::map<std::pair<std::filesystem::path, std::string>, std::size_t> places;
  for (std::size_t i = 0; i < images.size(); ++i) {
    const std::string& id = ids[2 * i].empty() ? ids[2 * i + 1] : ids[2 * i];
    if (id.empty()) {
      strays.push_back(names[2 * i + 1]);
      continue;
    }
    const auto [place, is_new] = places.try_emplace({images[i].parent_path(), id}, bags.size());
    if (is_new) bags.push_back({id, images[i].parent_path() / ""});
    bags[place->second].images.push_back(images[i]);
  }
  require(!bags.empty(), "{} matches no file's name, such as {}", option::bag_pattern,
          in_quotes(strays.empty() ? "" : strays[0]));
  report_strays(strays, fmt::format("that {} does not match", option::bag_pattern), options, reading);
  return bags;
}

void read_listed_images(const std::filesystem::path& path, const ReadOptions& options, Reading& reading) {
  Paths images;
  find_images(path, images, reading);
  require(!images.empty(), "it lists images, and {} has none", path.string());
  Sheet sheet{TextTable::from_file(options.instances), {}, options.instances.string()};
  Columns& columns = sheet.columns = require_header(sheet.table, options, reading);
  const TextTable& table = sheet.table;
  std::optional<Index> label;
  if (!options.instance_label.empty())
    label = columns.require_column(options.instance_label, option::instance_label);
  auto [file_column, image_of_row] = find_files(sheet, images, options);
  std::set<Index> listed;
  for (const auto& entry : image_of_row) listed.insert(entry.second);
  if (listed.size() < images.size())
    reading.warnings.push_back(fmt::format("left out {} that {} does not list",
                                           counted(images.size() - listed.size(), "image"), sheet.file));
  infer_roles(sheet, file_column, options, reading);
  pick_rows(options.where, columns, sheet.table);
  if (!options.where.empty()) image_of_row = find_files(sheet, images, options).second;

  std::map<Index, Index> row_of_image;
  std::map<std::string, std::map<Index, Index>> by_bag;  // the same for each bag, in natural order
  std::vector<std::string> strays;
  for (Index row = columns.first_row; row < table.rows(); ++row) {
    const std::string id = composed(table.cell(row, *columns.bag));
    if (id.empty() || !image_of_row.contains(row)) {
      strays.push_back(fmt::format("{}, line {}", table.cell(row, file_column), table.line(row)));
      continue;
    }
    const Index first = row_of_image.try_emplace(image_of_row[row], row).first->second;
    for (Index column = 0; column < std::ssize(columns.names); ++column) {
      require((column != columns.bag && column != label && column != columns.label) ||
                  table.cell(first, column) == table.cell(row, column),
              "lines {} and {} name the same image, but differ in {}", table.line(first), table.line(row),
              columns.describe(column));
    }
    by_bag[natural_key(id) + '\0' + id][image_of_row[row]] = first;
  }
  report_strays(strays, "with no bag or no file", options, reading);

  std::vector<BagFiles> files;
  for (const auto& [key, rows] : by_bag) {
    files.push_back({key.substr(key.rfind('\0') + 1), path / ""});
    for (const auto& entry : rows) files.back().images.push_back(images[entry.first]);
  }
  read_bag_files(files, options, reading);
  const bool labels_bags = label && options.labels.empty() && !columns.has_outcome() && columns.has_classes;
  auto own = by_bag.begin();
  for (std::size_t i = 0; i < files.size(); ++i, ++own) {
    Bag& bag = reading.data.bags[i];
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
  if (label) reading.used_columns.push_back(columns.names[*label]);
  if (labels_bags)
    reading.data.schema.columns.push_back({"label", "any " + columns.names[*label], sheet.file});
  reading.has_labels = reading.has_labels || labels_bags;
}

}  // namespace milgrad::detail
