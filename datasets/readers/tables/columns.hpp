// Where a table's header is, and what each column is for.
#pragma once

#include <set>

#include <milgrad/datasets/readers/ids.hpp>
#include <milgrad/datasets/readers/reading.hpp>
#include <milgrad/datasets/readers/tables/text_table.hpp>

namespace milgrad::app {

/// The schema of one table or sheet, by position.
struct Columns {
  Index first_row = 0;
  bool has_header = false;
  /// One for each column; all empty without a header.
  std::vector<std::string> names = {};
  /// `group` ties bags together, but is not the patient.
  std::optional<Index> bag = {}, label = {}, patient = {}, group = {}, time = {}, event = {};
  /// The time of the censored, where `time` has only that of the events.
  std::optional<Index> follow_up = {};
  /// If `lists_patients`, the cells of `bag` name patients, each of whose bags gets the row.
  bool lists_patients = false, has_classes = true, one_means_censored = false;
  char decimal_mark = '.';
  /// For `Details::columns`: those of `ReadOptions::bag_columns`, and the others that are no features.
  std::map<std::string, Index> asked = {}, kept = {};
  /// `conditions` has a column for each of `ReadOptions::where`.
  std::vector<Index> features = {}, coordinates = {}, conditions = {};
  /// They are no features: the ignored ones, and a table's splits, sites and other endpoints.
  std::set<Index> set_aside = {};
  std::vector<std::string> notes = {};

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
/// "site" from "site=A,B". A name may have an equals sign in brackets, as "sex (1=male)" does.
std::string column_in(const std::string& condition);

/// Finds the header, if there is one, and skips the titles above it. Rows may be `unnamed_last` cells longer.
Columns find_header(const TextTable& table, bool no_header,
                    const std::function<bool(Index row)>& names_header, Index unnamed_last = 0);
/// The same for a table or a sheet, whose header is known by its names, and must be there unless `no_header`.
Columns require_header(const TextTable& table, const ReadOptions& options, Reading& reading);

/// Decides what each column means, and adds that to the data's Schema. A sheet comes with the `bags` that its
/// cells name. A table comes with the names that have `other_uses`, and are no features.
void infer_schema(const TextTable& table, const std::string& file, const ReadOptions& options,
                  const BagIndex* bags, std::vector<std::string> other_uses, Columns& columns,
                  Reading& reading);
/// Adds the columns to the Schema, and tells the later steps which there are.
void declare_columns(const TextTable& table, const Columns& columns, const std::string& file,
                     const ReadOptions& options, Reading& reading);
/// Sets aside those of a table's columns that tell of a bag, but are no features.
void set_aside_bag_columns(const TextTable& table, const ReadOptions& options,
                           const std::vector<std::string>& ignored, Columns& columns, Reading& reading);
/// All other columns but ids, coordinates and the `ignored` ones.
void find_features(const TextTable& table, const ReadOptions& options,
                   const std::vector<std::string>& ignored, Columns& columns);
/// Makes exactly these columns the features, in this order.
void select_features(const std::vector<std::string>& wanted, Columns& columns);

/// Whether these texts are the numbers 0, 1, 2, ... or 1, 2, 3, ... in order.
bool counts_up(const std::vector<std::string_view>& cells, int from);

}  // namespace milgrad::app
