// Where a table's header is, and what each column is for.
#pragma once

#include <optional>

#include <milgrad/datasets/readers/ids.hpp>
#include <milgrad/datasets/readers/reading.hpp>
#include <milgrad/datasets/readers/tables/text_table.hpp>

namespace milgrad::detail {

struct Columns {
  Index first_row = 0;
  bool has_header = false;
  /// One for each column; all empty without a header.
  std::vector<std::string> names;
  /// `group` ties bags together, but is not the patient.
  std::optional<Index> bag, label, patient, group, time, event;
  /// Those of `ReadOptions::bag_columns` and `where`, by the name that they were asked for.
  std::map<std::string, Index> asked;
  std::vector<Index> features, coordinates;
  std::vector<std::string> notes;

  bool has_outcome() const { return label || (time && event); }
  /// "column 2 'label'"
  std::string describe(Index column) const;
  /// "The columns are: ..."
  std::string listing() const;
  /// The column that an option names, or an Error.
  Index require_column(const std::string& name, OptionName option) const;
  /// Empty without a header.
  std::vector<std::string> feature_names() const;
};

/// By its name in any spelling, or its position from 1. A whole number is a position, also where a column has
/// it as its name.
std::optional<Index> find_column(const std::vector<std::string>& names, const std::string& name);
/// "site" from "site=A,B"
inline std::string column_in(const std::string& condition) {
  return condition.substr(0, condition.find('='));
}

/// Finds the header, if there is one, and skips the titles above it.
Columns find_header(const TextTable& table, bool no_header,
                    const std::function<bool(Index row)>& names_header);
/// The same for a table or a sheet, whose header is known by its names, and must be there unless `no_header`.
Columns require_header(const TextTable& table, const ReadOptions& options);

/// Finds the columns of the bag, its outcome and its patient. A sheet's cells are tried on the `bags`.
void find_roles(const TextTable& table, const ReadOptions& options, const BagIndex* bags, Columns& columns);
/// All other columns but ids, coordinates and the `ignored` ones.
void find_features(const TextTable& table, const ReadOptions& options,
                   const std::vector<std::string>& ignored, Columns& columns);
/// Makes exactly these columns the features, in this order.
void select_features(const std::vector<std::string>& wanted, Columns& columns);

/// Whether these texts are the numbers 0, 1, 2, ... or 1, 2, 3, ... in order.
bool counts_up(const std::vector<std::string_view>& cells, int from);

}  // namespace milgrad::detail
