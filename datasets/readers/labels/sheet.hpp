#pragma once

#include <milgrad/datasets/readers/tables/columns.hpp>

namespace milgrad::detail {

/// Rows that describe bags or patients. Of its columns, only the header is known so far.
struct Sheet {
  TextTable table;
  Columns columns;
  std::string file;
  /// Then a bag may have several rows, and a row no bag.
  bool is_joined = false;
};

/// `labels` and `more_labels`, as one.
Sheet read_sheets(const ReadOptions& options, std::vector<std::string>& notes);

}  // namespace milgrad::detail
