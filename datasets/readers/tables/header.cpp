#include <utility>

#include <milgrad/datasets/readers/sources/text.hpp>
#include <milgrad/datasets/readers/tables/column_clues.hpp>
#include <milgrad/datasets/readers/tables/numbers.hpp>

namespace milgrad::app {
namespace {

constexpr Index most_title_rows = 50;

/// Text that is narrower than the table. A short row of numbers is a fault, never a title.
bool is_title(const TextTable& table, Index row, Index width) {
  const std::vector<std::string_view> cells = table.cells(row);
  const auto numbers = std::ranges::count_if(cells, is_number);
  const bool narrow =
      cells.size() == 1 || std::ssize(cells) < width - 1 || (table.width(row) < width && numbers > 0);
  return width > 1 && narrow && !is_number(cells[0]) && !is_missing(cells[0]) && numbers <= 1;
}

/// Mostly words, or pandas' default names 0, 1, 2, ...
bool looks_like_header(const TextTable& table, Index row) {
  std::vector<std::string_view> cells = table.cells(row);
  if ((cells.size() >= 2 && counts_up(cells, 0)) || (cells.size() >= 8 && counts_up(cells, 1))) return true;
  std::erase_if(cells, is_missing);
  const Index words = Index(std::erase_if(cells, std::not_fn(is_number)));
  return words > std::ssize(cells) || (words > 0 && cells.size() >= 2 && counts_up(cells, 0));
}

/// R's write.table gives its row names no header cell, so each row has one cell more. But so it does where a
/// decimal comma splits a number, or where pandas' index comes last.
bool has_row_names(const TextTable& table, Index header) {
  const Index last = table.width(header);
  std::vector<std::string_view> names, last_cells;
  bool may_split_numbers = table.separator() == ',';
  for (Index row = header + 1; row < table.rows(); ++row) {
    const std::string_view name = table.cell(row, 0);
    const bool is_feature =
        is_number(name) && name.find('.') != std::string::npos && is_number(table.cell(row, 1));
    if (table.written_width(row) != table.written_width(header) + 1 || name.empty() || is_feature)
      return false;
    names.push_back(name);
    if (table.width(row) > last) last_cells.push_back(table.cell(row, last));
    const std::vector<std::string_view> cells = table.cells(row);
    const auto are_halves = [](std::string_view whole, std::string_view decimals) {
      return is_number(whole) && decimals.find_first_not_of("0123456789") == std::string::npos;
    };
    may_split_numbers = may_split_numbers && std::ranges::adjacent_find(cells, are_halves) != cells.end();
  }
  if (last_cells.empty()) return false;
  if (counts_up(names, 1)) return true;
  const bool is_index_last = last_cells.size() == names.size() && counts_up(last_cells, 0);
  return !may_split_numbers && !is_index_last && names.size() > 2 &&
         std::set(names.begin(), names.end()).size() == names.size();
}

}  // namespace

bool counts_up(const std::vector<std::string_view>& cells, int from) {
  return std::all_of(cells.begin(), cells.end(),
                     [&](std::string_view cell) { return cell == std::to_string(from++); });
}

Columns find_header(const TextTable& table, bool no_header,
                    const std::function<bool(Index row)>& names_header, Index unnamed_last) {
  require(table.rows() > 0, "the file is empty");
  const Index usual = table.usual_width(), last = std::min(table.rows() - 1, most_title_rows);
  Index top = 0;
  while (top < last && is_title(table, top, usual)) ++top;
  // A title may be as wide as the table, but only a comment goes on with numbers.
  for (Index row = 0; !no_header && row <= last; ++row) {
    const bool is_data =
        !table.cell(row, 0).starts_with('#') && std::ranges::count_if(table.cells(row), is_number) > 1;
    if (names_header(row)) top = row;
    if (names_header(row) || is_data) break;
  }

  Columns columns;
  columns.has_header = !no_header && (names_header(top) || looks_like_header(table, top));
  columns.first_row = top + (columns.has_header ? 1 : 0);
  if (!table.note.empty()) columns.notes.push_back(table.note);
  if (top > 0)
    columns.notes.push_back(fmt::format("the text above line {} is taken for a title", table.line(top)));
  if (columns.has_header && has_row_names(table, top)) columns.names.emplace_back();
  const Index width = columns.has_header ? table.width(top) : usual;
  require(width <= max_features + 64, "{} columns are past the limit of {} features", width, max_features);
  for (Index column = 0; column < width; ++column) {
    columns.names.emplace_back(columns.has_header ? table.cell(top, column) : "");
    require_utf8(columns.names.back(), "the header");
  }
  for (Index row = columns.first_row; row < table.rows(); ++row) {
    require(table.width(row) <= std::ssize(columns.names) + unnamed_last, "line {} has {} cells, but {} {}",
            table.line(row), table.width(row), columns.has_header ? "the header has" : "the other rows have",
            columns.names.size());
  }
  return columns;
}

Columns require_header(const TextTable& table, const ReadOptions& options, Reading& reading) {
  reading.gaps.insert(reading.gaps.end(), table.gaps.begin(), table.gaps.end());
  const Index usual = table.usual_width();
  const auto names_header = [&](Index row) {
    bool bag = false, label = false;
    for (const std::string_view cell : table.cells(row)) {
      const std::string name = plain_name(cell);
      if (name.empty() || is_number(cell)) continue;
      bag =
          bag || is_among(name, bag_names) || names_a_patient(name) || name == plain_name(options.bag_column);
      label = label || is_among(name, label_names) || name == plain_name(options.label_column);
    }
    return bag && label ? table.width(row) >= 2 : (bag || label) && table.width(row) >= usual;
  };
  Columns columns = find_header(table, options.no_header, names_header);
  require(columns.first_row < table.rows(), "there are no rows below the header");
  require(columns.has_header || options.no_header,
          "line {} holds data, not a header: give {}, with {} and {} as positions from 1 to {}, and {} for "
          "any other id",
          table.line(columns.first_row), option::no_header, option::bag_column, option::label_column,
          columns.names.size(), option::ignore_columns);
  for (const std::string& note : std::exchange(columns.notes, {})) reading.notes.push_back(note);
  return columns;
}

}  // namespace milgrad::app
