#pragma once

#include <map>

#include <milgrad/datasets/readers/sources/bytes.hpp>
#include <milgrad/tensor/shape.hpp>

namespace milgrad::app {

/// Rows of cells, without empty rows, empty cells at a row's end, or spaces around a cell.
class TextTable {
 public:
  explicit TextTable(char separator = ',') : separator_(separator) {}
  /// Separated text. The separator is the one with which the most rows fit under the first.
  explicit TextTable(const ByteSource& source);
  /// Separated text, gzipped or not, or a workbook.
  static TextTable from_file(const std::filesystem::path& path);
  /// The same, for labels or a split: a file of another kind gets the advice that fits those.
  static TextTable from_sheet(const std::filesystem::path& path);

  Index rows() const { return std::ssize(rows_); }
  Index width(Index row) const { return rows_[row].width; }
  /// With the empty cells at its end.
  Index written_width(Index row) const { return rows_[row].written_width; }
  /// Empty past the row's end.
  std::string_view cell(Index row, Index column) const;
  /// Those that are not empty.
  std::vector<std::string_view> cells(Index row) const;
  /// Where the row starts in the file, from 1.
  Index line(Index row) const { return rows_[row].line; }
  char separator() const { return separator_; }
  /// The most common width; of several, the largest.
  Index usual_width(bool as_written = false) const;

  void add_cell(std::string_view cell);
  void end_row(Index line);
  void keep_rows(const std::function<bool(Index row)>& is_kept);
  /// Each cell of the column that is a key becomes its value.
  void replace_cells(Index column, const std::map<std::string, std::string>& replacements);

  /// Which part of the file this is, if the file has others.
  std::string note;
  /// As in `Reading`.
  std::vector<std::string> gaps;

 private:
  struct Row {
    std::uint32_t first_cell, width, written_width;
    Index line;
  };

  char separator_ = ',';
  std::string text_;                            // all cells, joined
  std::vector<std::uint32_t> cell_ends_ = {0};  // cell i is text_[cell_ends_[i], cell_ends_[i + 1])
  std::uint32_t ended_cells_ = 0;
  std::vector<Row> rows_;
};

/// The first visible worksheet of an .xlsx file that has any cells.
TextTable read_workbook(const std::filesystem::path& path);

}  // namespace milgrad::app
