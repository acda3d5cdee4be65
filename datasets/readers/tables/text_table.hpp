#pragma once

#include <milgrad/datasets/readers/sources/bytes.hpp>
#include <milgrad/tensor/shape.hpp>

namespace milgrad::app {

/// Rows of cells, without empty rows, empty cells at a row's end, or spaces around a cell.
class TextTable {
 public:
  explicit TextTable(char separator = ',') : separator_(separator) {}
  /// Separated text. The separator is the one that gives the most rows the same width.
  explicit TextTable(const ByteSource& source);
  /// Separated text, gzipped or not, or a workbook.
  static TextTable from_file(const std::filesystem::path& path);

  Index rows() const { return std::ssize(rows_); }
  Index width(Index row) const { return rows_[row].width; }
  /// Empty past the row's end.
  std::string_view cell(Index row, Index column) const;
  /// Those that are not empty.
  std::vector<std::string_view> cells(Index row) const;
  /// Where the row starts in the file, from 1.
  Index line(Index row) const { return rows_[row].line; }
  char separator() const { return separator_; }
  /// The most common width, and how many rows have it.
  std::pair<Index, Index> usual_width() const;

  void add_cell(std::string_view cell);
  void end_row(Index line);
  void keep_rows(const std::function<bool(Index row)>& is_kept);

  /// Which part of the file this is, if the file has others.
  std::string note;
  /// As in `Reading`.
  std::vector<std::string> gaps;

 private:
  struct Row {
    std::uint32_t first_cell, width;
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
