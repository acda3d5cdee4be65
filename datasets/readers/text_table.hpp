#pragma once

#include <milgrad/datasets/readers/bytes.hpp>
#include <milgrad/tensor/shape.hpp>

namespace milgrad::detail {

/// Separated text as rows of cells, without empty rows, empty cells at a row's end, or spaces around a cell.
class TextTable {
 public:
  /// The separator is the one that gives the most rows the same width.
  explicit TextTable(const ByteSource& source);
  static TextTable from_file(const std::filesystem::path& path) { return TextTable(open_bytes(path)); }

  Index rows() const { return std::ssize(lines_); }
  Index width(Index row) const { return first_cells_[row + 1] - first_cells_[row]; }
  /// Empty past the row's end.
  std::string_view cell(Index row, Index column) const;
  /// Where the row starts in the file, from 1.
  Index line(Index row) const { return lines_[row]; }
  char separator() const { return separator_; }
  /// The most common width, and how many rows have it.
  std::pair<Index, Index> usual_width() const;

 private:
  explicit TextTable(char separator) : separator_(separator) {}
  /// False if the text ends inside quotes.
  bool parse(std::string block, const ByteSource& rest);
  void add_cell(std::string_view cell);
  void end_row();

  char separator_ = ',';
  std::string text_;                            // all cells, joined
  std::vector<std::uint32_t> cell_ends_ = {0};  // cell i is text_[cell_ends_[i], cell_ends_[i + 1])
  std::vector<Index> first_cells_ = {0}, lines_;
  Index line_ = 1, row_line_ = 1;
};

}  // namespace milgrad::detail
