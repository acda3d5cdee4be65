#include <milgrad/datasets/readers/labels/cells.hpp>

#include <cmath>

#include <milgrad/datasets/readers/labels/label_words.hpp>
#include <milgrad/datasets/readers/sources/text.hpp>
#include <milgrad/datasets/readers/tables/numbers.hpp>

namespace milgrad::app {
namespace {

/// {value} or {time, event}. Empty if a cell is missing; an Error if one is wrong.
std::vector<double> target_in(const TextTable& table, const Columns& columns, Index row) {
  Index column = columns.label ? *columns.label : *columns.time;
  if (columns.follow_up && event_named(table.cell(row, *columns.event)) == columns.one_means_censored)
    column = *columns.follow_up;
  const std::string_view cell = table.cell(row, column);
  if (is_missing_label(cell)) return {};
  const std::optional<double> value = parse_number(cell, columns.decimal_mark);
  if (!value || !std::isfinite(float(*value)))
    fail("{} in {} is not a finite number", in_quotes(cell), columns.describe(column));
  if (columns.label) return {*value};
  require(*value >= 0, "the time is negative: {}", cell);
  const std::string_view word = table.cell(row, *columns.event);
  if (is_missing_label(word)) return {};
  const std::optional<bool> is_one = event_named(word);
  require(!columns.one_means_censored || is_one_of(class_key(word), "1 0 true false yes no y n"),
          "{} is neither 1 for censored nor 0. For a column of words, give {}", in_quotes(word),
          option::event_column);
  require(is_one.has_value(), "the event is {}, but must be 1, or 0 if censored", in_quotes(word));
  return {*value, *is_one != columns.one_means_censored ? 1.0 : 0.0};
}

}  // namespace

std::set<std::string> listed_values(OptionName option, const std::string& rule,
                                    const std::set<std::string>& present, bool is_strict) {
  require(column_in(rule) != rule, "{} {}: it takes the form NAME=A,B", option, in_quotes(rule));
  const std::string_view list = trimmed(std::string_view(rule).substr(column_in(rule).size() + 1));
  std::set<std::string> known, keys;
  std::transform(present.begin(), present.end(), std::inserter(known, known.end()), class_key);
  if (known.contains(class_key(list)) && (!is_number(list) || present.contains(std::string(list))))
    return {class_key(list)};  // it may hold a comma
  for (const std::string_view value : split_at(',', list)) {
    if (is_strict && !known.contains(class_key(trimmed(value))))
      fail("{} {}: no row has {}; there are: {}", option, in_quotes(rule), in_quotes(value),
           in_quotes({present.begin(), present.end()}, 20));
    keys.insert(class_key(trimmed(value)));
  }
  return keys;
}

void pick_rows(const std::vector<std::string>& conditions, const Columns& columns, TextTable& table) {
  for (std::size_t i = 0; i < conditions.size(); ++i) {
    const auto cell = [&](Index row) { return table.cell(row, columns.conditions[i]); };
    std::set<std::string> present;
    for (Index row = columns.first_row; row < table.rows(); ++row) present.emplace(cell(row));
    const std::set<std::string> wanted = listed_values(option::where, conditions[i], present);
    table.keep_rows(
        [&](Index row) { return row < columns.first_row || wanted.contains(class_key(cell(row))); });
  }
}

void load_cells(const TextTable& table, const Columns& columns, const std::vector<Index>& rows, Specimen& bag,
                Record& record, std::vector<std::string>& problems) {
  const Index line = table.line(rows[0]);
  const auto other_row = [&](Index column, const auto& key) {
    const std::string_view first = table.cell(rows[0], column);
    return std::find_if(rows.begin(), rows.end(), [&](Index row) {
      return table.cell(row, column) != first && key(table.cell(row, column)) != key(first);
    });
  };
  const auto agreed = [&](Index column, std::string_view what, const auto& key) {
    const std::string_view first = table.cell(rows[0], column);
    require_utf8(first, fmt::format("line {}", line));
    if (const auto other = other_row(column, key); other != rows.end()) {
      problems.push_back(fmt::format("bag {} has conflicting {}: {} on line {}, and {} on line {}",
                                     in_quotes(bag.id), what, in_quotes(first), line,
                                     in_quotes(table.cell(*other, column)), table.line(*other)));
    }
    return std::string(first);
  };

  if (columns.patient) record.patient = agreed(*columns.patient, "patients", folded);
  if (columns.group) record.group = agreed(*columns.group, "groups", folded);
  if (columns.group || columns.patient)
    record.lacks_group = is_missing_label(columns.group ? record.group : record.patient);
  for (const auto& [name, column] : columns.kept) {
    const std::string_view cell = table.cell(rows[0], column);
    if (other_row(column, class_key) == rows.end() && is_utf8(cell)) bag.columns[name] = cell;
  }
  for (const auto& [name, column] : columns.asked)
    bag.columns[name] = agreed(column, "values of " + in_quotes(name), class_key);
  if (!columns.has_outcome()) return;

  const std::string before = record.label;  // a table may have given one already
  record.label =
      columns.label ? agreed(*columns.label, "labels", label_key) : agreed(*columns.time, "times", label_key);
  if (columns.event) agreed(*columns.event, "events", label_key);
  if (columns.follow_up && is_missing_label(record.label)) agreed(*columns.follow_up, "times", label_key);
  if (!is_missing_label(before) && label_key(before) != label_key(record.label)) {
    problems.push_back(fmt::format("line {}: bag {} has conflicting labels: {} here, and {} in the table",
                                   line, in_quotes(bag.id), in_quotes(record.label), in_quotes(before)));
  }
  try {
    if (!columns.has_classes) bag.target = target_in(table, columns, rows[0]);
  } catch (const Error& error) {
    problems.push_back(fmt::format("line {}: bag {}: {}", line, in_quotes(bag.id), error.what()));
    record.has_wrong_target = true;
  }
}

}  // namespace milgrad::app
