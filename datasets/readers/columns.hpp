// Where a table's header is, and what each column is for.
#pragma once

#include <optional>

#include <milgrad/datasets/readers/read.hpp>
#include <milgrad/datasets/readers/text_table.hpp>

namespace milgrad::detail {

struct Columns {
  Index first_row = 0;
  bool has_header = false;
  /// One for each column; all empty without a header.
  std::vector<std::string> names;
  std::optional<Index> bag, label, group;
  std::vector<Index> features, coordinates;
  std::vector<std::string> notes;

  /// Empty without a header.
  std::vector<std::string> feature_names() const;
  /// Makes exactly these columns the features, in this order.
  void select_features(const std::vector<std::string>& wanted);
};

/// A table with a row for each instance.
Columns columns_of_table(const TextTable& table, const ReadOptions& options);
/// A sheet with a row for each bag. It has no features.
Columns columns_of_sheet(const TextTable& table, ReadOptions options);
/// One bag's own file. It has no bag or label column, and may have no header.
Columns columns_of_bag(const TextTable& table, const ReadOptions& options);

/// Finds the header, if there is one, and skips the titles above it. `names_header` picks out a row that
/// surely is it.
Columns find_header(const TextTable& table, bool no_header,
                    const std::function<bool(Index row)>& names_header);

/// Whether these texts are the numbers 0, 1, 2, ... or 1, 2, 3, ... in order.
bool counts_up(const std::vector<std::string_view>& cells, int from);

}  // namespace milgrad::detail
