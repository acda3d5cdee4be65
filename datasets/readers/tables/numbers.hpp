// Numbers as people write them: 1.5, 1,5, +1.5E3, 1., 1,234.5, 1.234,5, 1 234,5.
#pragma once

#include <optional>

#include <milgrad/datasets/readers/tables/text_table.hpp>
#include <milgrad/tensor/tensor.hpp>

namespace milgrad::app {

struct Columns;

/// Only as a program writes it, such as -1.5e3. One that is too small for a double is 0.
std::optional<double> parse_plain(std::string_view text);

/// `mark` is the decimal mark, '.' or ','. The other one may only group thousands.
std::optional<double> parse_number(std::string_view cell, char mark);
inline bool is_number(std::string_view cell) { return parse_number(cell, '.') || parse_number(cell, ','); }

/// The mark of the first number that can be read in only one way, such as 0,5. 1,234 can be read in two.
char decimal_mark(const TextTable& table, const Columns& columns);

/// The cells of `which` columns, as [rows, columns]. One that is no finite number is added to `problems` with
/// its line and column, and reads as 0.
Tensor parse_columns(const TextTable& table, const Columns& columns, const std::vector<Index>& which,
                     std::vector<std::string>& problems);

}  // namespace milgrad::app
