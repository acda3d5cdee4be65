// Loading what the rows of a table or a sheet say about the bags. It follows `Columns`, and decides nothing.
#pragma once

#include <milgrad/datasets/readers/tables/columns.hpp>

namespace milgrad::app {

/// Rows that describe bags or patients. Of its columns, only the header is known so far.
struct Sheet {
  TextTable table;
  Columns columns;
  std::string file;
};

/// `labels` and `more_labels`, as one.
Sheet read_sheets(const ReadOptions& options, Reading& reading);
/// Gives the bags the cells of their rows.
void apply_sheet(Sheet& sheet, const ReadOptions& options, Reading& reading);

/// The keys of A and B in "NAME=A,B". If `is_strict`, one that is not `present` is an Error.
std::set<std::string> listed_values(OptionName option, const std::string& rule,
                                    const std::set<std::string>& present, bool is_strict = true);
/// Drops the rows that fail a condition, "COLUMN=A,B".
void pick_rows(const std::vector<std::string>& conditions, const Columns& columns, TextTable& table);
/// All of a bag's rows must agree in the columns that are used.
void load_cells(const TextTable& table, const Columns& columns, const std::vector<Index>& rows, Specimen& bag,
                Record& record, std::vector<std::string>& problems);

}  // namespace milgrad::app
