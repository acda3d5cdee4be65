#include <milgrad/datasets/readers/labels/cells.hpp>

#include <cmath>
#include <set>

#include <milgrad/datasets/readers/labels/label_words.hpp>
#include <milgrad/datasets/readers/tables/column_clues.hpp>
#include <milgrad/datasets/readers/tables/numbers.hpp>
#include <milgrad/datasets/readers/text.hpp>
#include <milgrad/tensor/io/files.hpp>

namespace milgrad::detail {
namespace {

constexpr std::size_t most_kept_columns = 256;  // every copy of a bag carries them

std::set<std::string> wanted_values(const std::string& list,
                                    const std::map<std::string, std::string>& present) {
  if (present.contains(class_key(trimmed(list)))) return {class_key(trimmed(list))};  // it may hold a comma
  std::set<std::string> keys;
  for (std::size_t begin = 0, end = 0; begin <= list.size(); begin = end + 1) {
    end = std::min(list.find(',', begin), list.size());
    const std::string_view value = trimmed(std::string_view(list).substr(begin, end - begin));
    keys.insert(class_key(value));
    if (present.contains(class_key(value))) continue;
    std::vector<std::string> values;
    values.reserve(present.size());
    for (const auto& entry : present) values.push_back(entry.second);
    fail("no row has {}; there are: {}", in_quotes(value), in_quotes(values));
  }
  return keys;
}

}  // namespace

void pick_rows(const std::vector<std::string>& conditions, const Columns& columns, TextTable& table) {
  std::vector<bool> is_kept(table.rows(), true);
  for (const std::string& condition : conditions) {
    const std::string name = column_in(condition),
                      given = fmt::format("{} {}", option::where, in_quotes(condition));
    require(name != condition, "{}: it takes the form COLUMN=A,B", given);
    const auto cell = [&](Index row) { return table.cell(row, columns.asked.at(name)); };
    std::map<std::string, std::string> present;
    for (Index row = columns.first_row; row < table.rows(); ++row)
      present.emplace(class_key(cell(row)), cell(row));
    const auto wanted =
        naming_file(given, [&] { return wanted_values(condition.substr(name.size() + 1), present); });
    for (Index row = columns.first_row; row < table.rows(); ++row)
      is_kept[row] = is_kept[row] && wanted.contains(class_key(cell(row)));
  }
  table.keep_rows([&](Index row) { return bool(is_kept[row]); });
  require(table.rows() > columns.first_row, "no row meets all the conditions of {}", option::where);
}

CellReader::CellReader(const TextTable& table, const Columns& columns, const ReadOptions& options,
                       Reading& reading)
    : table_(table), columns_(columns), task_(options.task), bag_columns_(options.bag_columns) {
  if (task_ != "classification" && columns.has_outcome()) {
    std::vector<Index> numeric = columns.features;
    numeric.push_back(columns.label ? *columns.label : *columns.time);
    decimal_mark_ = decimal_mark(table, columns.first_row, numeric);
  }
  std::set<Index> of_instances(columns.features.begin(), columns.features.end());
  of_instances.insert(columns.coordinates.begin(), columns.coordinates.end());
  for (Index column = 0; column < std::ssize(columns.names) && kept_.size() < most_kept_columns; ++column) {
    if (column != columns.bag && !of_instances.contains(column) && !columns.names[column].empty())
      kept_.emplace(columns.names[column], column);
  }
  for (const auto& [name, column] : columns.asked) {
    const std::string key = is_number(name) ? name : columns.names[column];
    kept_[key] = column;
    reading.used_columns.insert(reading.used_columns.end(), {key, columns.names[column]});
  }
  for (const std::optional<Index> column :
       {columns.label, columns.time, columns.event, columns.patient, columns.group}) {
    if (column) reading.used_columns.push_back(columns.names[*column]);
  }

  reading.has_labels = reading.has_labels || columns.has_outcome();
  reading.notes.insert(reading.notes.end(), columns.notes.begin(), columns.notes.end());
  if (columns.group) reading.data.group_noun = folded(columns.names[*columns.group]);
  if (columns.group && !names_a_site(reading.data.group_noun)) reading.data.group_noun = "group";
  if (columns.group || !options.group_column.empty() ||
      (columns.patient && is_one_of(plain_name(columns.names[*columns.patient]), first_patient_names)))
    reading.keeps_lone_groups = true;
  if (columns.event && plain_name(columns.names[*columns.event]).find("censor") != std::string::npos) {
    reading.warnings.push_back(
        fmt::format("1 in {} is read as an event. If it means censored, as the name suggests, the results "
                    "will be wrong: give a column with 1 and 0 swapped",
                    columns.describe(*columns.event)));
  }
}

std::vector<double> CellReader::target_in(Index row) const {
  const Index column = columns_.label ? *columns_.label : *columns_.time;
  const std::string_view cell = table_.cell(row, column);
  if (is_missing_label(cell)) return {};
  const std::optional<double> value = parse_number(cell, decimal_mark_);
  if (!value || !std::isfinite(float(*value)))
    fail("{} in {} is not a finite number", in_quotes(cell), columns_.describe(column));
  if (columns_.label) return {*value};
  require(*value >= 0, "the time is negative: {}", cell);
  const std::string_view word = table_.cell(row, *columns_.event);
  if (is_missing_label(word)) return {};
  const std::optional<bool> event = event_named(word);
  require(event.has_value(), "the event is {}, but must be 1, or 0 if censored", in_quotes(word));
  return {*value, *event ? 1.0 : 0.0};
}

void CellReader::describe(const std::vector<Index>& rows, Bag& bag, Record& record,
                          std::vector<std::string>& problems) const {
  const auto other_row = [&](Index column, const auto& key) {
    const std::string_view first = table_.cell(rows[0], column);
    return std::find_if(rows.begin(), rows.end(), [&](Index row) {
      return table_.cell(row, column) != first && key(table_.cell(row, column)) != key(first);
    });
  };
  const auto agreed = [&](Index column, std::string_view what, const auto& key) {
    const std::string_view first = table_.cell(rows[0], column);
    require_utf8(first, fmt::format("line {}", table_.line(rows[0])));
    if (const auto other = other_row(column, key); other != rows.end()) {
      problems.push_back(fmt::format("bag {} has conflicting {}: {} on line {}, and {} on line {}",
                                     in_quotes(bag.id), what, in_quotes(first), table_.line(rows[0]),
                                     in_quotes(table_.cell(*other, column)), table_.line(*other)));
    }
    return std::string(first);
  };

  if (columns_.patient) record.patient = agreed(*columns_.patient, "patients", folded);
  if (columns_.group) record.group = agreed(*columns_.group, "groups", folded);
  if (columns_.group || columns_.patient)
    record.lacks_group = is_missing_label(columns_.group ? record.group : record.patient);
  for (const auto& [name, column] : kept_) {
    const std::string_view cell = table_.cell(rows[0], column);
    if (other_row(column, class_key) == rows.end() && is_utf8(cell)) bag.columns[name] = cell;
  }
  for (const auto& [name, column] : columns_.asked) {
    if (std::find(bag_columns_.begin(), bag_columns_.end(), name) != bag_columns_.end())
      agreed(column, "values of " + in_quotes(name), class_key);
  }
  if (!columns_.has_outcome()) return;

  const std::string before = record.label;  // a table may have given one already
  record.label = agreed(columns_.label ? *columns_.label : *columns_.time,
                        columns_.label ? "labels" : "times", label_key);
  if (columns_.event) agreed(*columns_.event, "events", label_key);
  if (!is_missing_label(before) && label_key(before) != label_key(record.label)) {
    problems.push_back(fmt::format("line {}: bag {} has conflicting labels: {} here, and {} in the table",
                                   table_.line(rows[0]), in_quotes(bag.id), in_quotes(record.label),
                                   in_quotes(before)));
  }
  try {
    if (task_ != "classification") bag.target = target_in(rows[0]);
  } catch (const Error& error) {
    problems.push_back(
        fmt::format("line {}: bag {}: {}", table_.line(rows[0]), in_quotes(bag.id), error.what()));
    record.has_wrong_target = true;
  }
}

}  // namespace milgrad::detail
