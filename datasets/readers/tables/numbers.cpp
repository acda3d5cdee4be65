#include <milgrad/datasets/readers/tables/numbers.hpp>

#include <fast_float/fast_float.h>

#include <cmath>

#include <milgrad/datasets/readers/sources/text.hpp>
#include <milgrad/datasets/readers/tables/columns.hpp>

namespace milgrad::app {
namespace {

/// Whether the spaces in a whole number stand as in 12 345 678.
bool groups_thousands(std::string_view digits) {
  for (std::size_t i = 0; i < digits.size(); ++i) {
    if ((digits[i] == ' ') != ((digits.size() - i) % 4 == 0)) return false;
  }
  return !digits.starts_with(' ') && !digits.starts_with('0');
}

}  // namespace

// Not std::from_chars, which reads no floats before macOS 26.
std::optional<double> parse_plain(std::string_view text) {
  double value = 0;
  const auto [end, error] = fast_float::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc::invalid_argument || end != text.data() + text.size()) return std::nullopt;
  const bool overflows = std::isinf(value) && text.find_first_of("0123456789") != std::string_view::npos;
  return overflows ? std::nullopt : std::optional(value);
}

char decimal_mark(const TextTable& table, const Columns& columns) {
  std::vector<Index> numeric = columns.features;
  numeric.insert(numeric.end(), columns.coordinates.begin(), columns.coordinates.end());
  if (!columns.has_classes && columns.has_outcome())
    numeric.push_back(columns.label ? *columns.label : *columns.time);
  if (columns.follow_up) numeric.push_back(*columns.follow_up);
  const Index first_row = columns.first_row;
  Index filled = 0;
  for (Index row = first_row; row < table.rows(); ++row) filled += table.width(row);
  require((table.rows() - first_row) * std::ssize(numeric) <= 4 * filled + 4096,
          "most rows have far fewer cells than the {} columns of numbers", numeric.size());
  const char usual = table.separator() == ';' ? ',' : '.';
  std::string first_ambiguous;
  bool has_integers = false, has_usual = false, has_other = false;
  for (Index row = first_row; row < table.rows(); ++row) {
    for (const Index column : numeric) {
      const std::string_view cell = table.cell(row, column);
      if (cell.find_first_of(".,") == std::string_view::npos) {
        has_integers = true;
        continue;
      }
      const bool point = parse_number(cell, '.').has_value(), comma = parse_number(cell, ',').has_value();
      if (point != comma) return point ? '.' : ',';
      if (!point) continue;
      (cell.find(usual) != std::string_view::npos ? has_usual : has_other) = true;
      if (first_ambiguous.empty())
        first_ambiguous = fmt::format("line {}, column {}: {}", table.line(row), column + 1, in_quotes(cell));
    }
  }
  const bool only_three_decimals_after_a_point = usual == ',' && !has_integers && !has_usual;
  require(!has_other || only_three_decimals_after_a_point,
          "{} is ambiguous: the mark may be decimal or group thousands; save the numbers without thousands "
          "separators, or with another number of decimals",
          first_ambiguous);
  return has_other ? '.' : usual;
}

std::optional<double> parse_number(std::string_view cell, char mark) {
  if (mark == '.') {
    if (const auto value = parse_plain(cell)) return value;
  }
  if (cell.size() > 400) return std::nullopt;
  std::string text = lower_case(cell);
  if (text == "true" || text == "false") return text == "true" ? 1 : 0;
  text = replaced(text, "\u2212", "-");
  for (const std::string_view group : {mark == '.' ? "," : ".", "'", "\u2019", "\u00a0", "\u202f"})
    text = replaced(text, group, " ");
  std::replace(text.begin(), text.end(), mark, '.');
  if (text.starts_with('+') && !text.starts_with("+-")) text.erase(0, 1);
  if (text.find(' ') != std::string::npos) {
    const std::size_t sign = text.starts_with('-') ? 1 : 0, whole_end = text.find_first_of(".e");
    if (text.find(' ', whole_end) != std::string::npos ||
        !groups_thousands(text.substr(sign, whole_end - sign)))
      return std::nullopt;
    std::erase(text, ' ');
  }
  return parse_plain(text);
}

Tensor parse_columns(const TextTable& table, const Columns& columns, const std::vector<Index>& which,
                     std::vector<std::string>& problems) {
  constexpr Index most_listed = 100;
  const char mark = columns.decimal_mark;
  Tensor numbers = Tensor::empty({table.rows() - columns.first_row, std::ssize(which)});
  float* next = numbers.mutable_data<float>();
  Index faults = 0;
  for (Index row = columns.first_row; row < table.rows(); ++row) {
    for (const Index column : which) {
      const std::string_view cell = table.cell(row, column);
      const std::optional<double> value = parse_number(cell, mark);
      const bool good = value && std::abs(*value) <= std::numeric_limits<float>::max();
      *next++ = good ? float(*value) : 0;
      if (good || ++faults > most_listed) continue;
      std::string fault = in_quotes(cell) + (value ? " is not a finite float32 number" : " is not a number");
      if (!value && is_number(cell))
        fault += fmt::format(", since other cells have '{}' as their decimal mark", mark);
      const std::string name = columns.names.empty() ? "" : columns.names[column];
      problems.push_back(fmt::format("line {}, column {}{}: {}", table.line(row), column + 1,
                                     name.empty() ? "" : " (" + name + ")",
                                     cell.empty() ? "the cell is empty" : fault));
    }
  }
  if (faults > most_listed)
    problems.push_back(fmt::format("{} more cells are not finite numbers", faults - most_listed));
  return numbers;
}

}  // namespace milgrad::app
