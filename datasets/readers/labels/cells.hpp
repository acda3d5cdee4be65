// What a table's or a sheet's rows say about a bag.
#pragma once

#include <milgrad/datasets/readers/reading.hpp>
#include <milgrad/datasets/readers/tables/columns.hpp>

namespace milgrad::detail {

/// Drops the rows that fail a condition, "COLUMN=A,B".
void pick_rows(const std::vector<std::string>& conditions, const Columns& columns, TextTable& table);

class CellReader {
 public:
  /// Also tells `reading` which columns there are.
  CellReader(const TextTable& table, const Columns& columns, const ReadOptions& options, Reading& reading);
  /// All of a bag's rows must agree in the columns that are used.
  void describe(const std::vector<Index>& rows, Bag& bag, Record& record,
                std::vector<std::string>& problems) const;

 private:
  /// {value} or {time, event}. Empty if a cell is missing; an Error if one is wrong.
  std::vector<double> target_in(Index row) const;

  const TextTable& table_;
  const Columns& columns_;
  std::string task_;
  std::vector<std::string> bag_columns_;
  char decimal_mark_ = '.';
  std::map<std::string, Index> kept_;  // for Bag::columns
};

}  // namespace milgrad::detail
