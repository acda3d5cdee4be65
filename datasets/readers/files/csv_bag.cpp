#include <milgrad/datasets/readers/files/bag_files.hpp>
#include <milgrad/datasets/readers/sources/text.hpp>
#include <milgrad/datasets/readers/tables/column_clues.hpp>
#include <milgrad/datasets/readers/tables/numbers.hpp>
#include <milgrad/tensor/io/files.hpp>

namespace milgrad::app {
namespace {

Tensor read_finite(const TextTable& table, const Columns& columns, const std::vector<Index>& which) {
  std::vector<std::string> problems;
  Tensor numbers = parse_columns(table, columns, which, problems);
  require(problems.empty(), "{}",
          fmt::join(problems.begin(), problems.begin() + std::min<Index>(5, std::ssize(problems)), "; "));
  return numbers;
}

/// A sheet has a column that names several bags or patients.
bool is_a_sheet(const TextTable& table, const Columns& columns, const std::set<std::string>& ids) {
  const Index last = std::min<Index>(table.rows(), 1000);
  for (Index column = 0; column < std::min<Index>(64, std::ssize(columns.names)); ++column) {
    const std::string& name = columns.names[column];
    const bool is_id = is_among(plain_name(name), {bag_names[0], bag_names[1]}) || names_a_patient(name);
    if (!is_id && typical_word(table, columns, column).empty()) continue;
    std::set<std::string> named;
    for (Index row = columns.first_row; row < last; ++row) {
      const std::string id = bare_id(table.cell(row, column));
      if (!id.empty() && (is_id || ids.contains(id))) named.insert(id);
    }
    if (named.size() >= 2) return true;
  }
  return false;
}

}  // namespace

std::optional<Specimen> read_csv_bag(const WatchedFile& file, Folder& folder) {
  const TextTable table = TextTable::from_file(file.path);
  Specimen bag;
  bag.shape = {0};
  if (table.rows() == 0) return bag;
  Columns columns = find_header(table, false, [](Index) { return false; });
  if (is_a_sheet(table, columns, folder.ids)) return std::nullopt;
  for (const std::string& name : folder.options.ignore_columns) {
    if (is_number(name)) columns.require_column(name, option::ignore_columns);
    if (find_column(columns.names, name)) folder.reading.used_columns.push_back(name);
  }
  find_features(table, folder.options, folder.options.ignore_columns, columns);
  if (columns.first_row == table.rows()) return bag;
  std::vector<std::string>& names = folder.reading.data.feature_names;
  if (names.empty()) names = columns.feature_names();
  if (columns.has_header && columns.features.size() == names.size()) select_features(names, columns);
  for (const std::string& note : columns.notes) folder.reading.note_once(note);

  columns.decimal_mark = decimal_mark(table, columns);
  bag.shape = bag_shape(read_finite(table, columns, columns.features).shape());
  if (!columns.coordinates.empty()) bag.coordinates = read_finite(table, columns, columns.coordinates);
  columns.names = std::vector<std::string>();  // a cohort has thousands of files with the same long header
  bag.read = reading_whole([file, columns] {
    return file.reading(
        [&] { return read_finite(TextTable::from_file(file.path), columns, columns.features); });
  });
  return bag;
}

}  // namespace milgrad::app
