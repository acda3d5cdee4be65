// One table, with a row for each instance. A bag's rows need not be adjacent.
#include <unordered_map>

#include <milgrad/datasets/readers/classes.hpp>
#include <milgrad/datasets/readers/columns.hpp>
#include <milgrad/datasets/readers/numbers.hpp>
#include <milgrad/datasets/readers/reading.hpp>
#include <milgrad/datasets/readers/text.hpp>

namespace milgrad::detail {
namespace {

Tensor gather_rows(const Tensor& numbers, const std::vector<Index>& rows, Index first_row) {
  const Index width = numbers.size(1);
  Tensor result = Tensor::empty({std::ssize(rows), width});
  float* to = result.mutable_data<float>();
  for (const Index row : rows) to = std::copy_n(numbers.data<float>() + (row - first_row) * width, width, to);
  return result;
}

/// What all of a bag's rows say in one column, compared by `key`.
std::string agreed_value(const TextTable& table, const std::vector<Index>& rows, Index column,
                         std::string_view what, const std::function<std::string(std::string_view)>& key,
                         std::vector<std::string>& problems) {
  const std::string_view first = table.cell(rows[0], column);
  require_utf8(first, fmt::format("line {}", table.line(rows[0])));
  const auto other = std::find_if(rows.begin(), rows.end(), [&](Index row) {
    return table.cell(row, column) != first && key(table.cell(row, column)) != key(first);
  });
  if (other != rows.end()) {
    problems.push_back(fmt::format("{}: {} on line {}, and {} on line {}", what, in_quotes(first),
                                   table.line(rows[0]), in_quotes(table.cell(*other, column)),
                                   table.line(*other)));
  }
  return std::string(first);
}

/// A feature with one value for each class is the label under another name.
void note_copies_of_label(const TextTable& table, const Columns& columns, std::vector<std::string>& notes) {
  for (const Index column : columns.features) {
    std::map<std::string_view, std::string_view> value_of, label_of;
    Index row = columns.first_row;
    for (; row < table.rows(); ++row) {
      const std::string_view label = table.cell(row, columns.label.value()), value = table.cell(row, column);
      if (value_of.emplace(label, value).first->second != value ||
          label_of.emplace(value, label).first->second != label)
        break;
    }
    if (row < table.rows() || value_of.size() < 2 || row - columns.first_row < 4 * std::ssize(value_of))
      continue;
    notes.push_back(fmt::format(
        "column {0} gives the label away: if it is a copy of it, give --ignore-column {0}", column + 1));
  }
}

}  // namespace

void read_table(const TextTable& table, const std::string& file, const ReadOptions& options,
                Reading& reading) {
  const Columns columns = columns_of_table(table, options);
  const Index bag_column = columns.bag.value();
  std::vector<std::string> problems;
  const Tensor features = parse_columns(table, columns.first_row, columns.features, columns.names, problems);
  const Tensor places =
      columns.coordinates.empty()
          ? Tensor()
          : parse_columns(table, columns.first_row, columns.coordinates, columns.names, problems);

  std::vector<std::vector<Index>> rows_of_bags;
  std::unordered_map<std::string_view, std::size_t> numbers;
  for (Index row = columns.first_row; row < table.rows(); ++row) {
    const std::size_t number = numbers.emplace(table.cell(row, bag_column), numbers.size()).first->second;
    if (number == rows_of_bags.size()) rows_of_bags.emplace_back();
    rows_of_bags[number].push_back(row);
  }

  const auto as_written = [](std::string_view text) { return std::string(text); };
  for (const std::vector<Index>& rows : rows_of_bags) {
    const std::string id = agreed_value(table, rows, bag_column, "", as_written, problems);
    if (id.empty()) {
      problems.push_back(
          fmt::format("line {} has no bag id ({} in all)", table.line(rows[0]), counted(rows.size(), "row")));
      continue;
    }
    Bag bag(id, gather_rows(features, rows, columns.first_row), Bag::unlabelled);
    bag_shape(bag.shape);
    if (places.defined()) bag.coordinates = gather_rows(places, rows, columns.first_row);
    const std::string conflict = fmt::format("bag {} has conflicting ", in_quotes(id));
    if (columns.group)
      bag.group =
          lower_case(agreed_value(table, rows, *columns.group, conflict + "patients", lower_case, problems));
    if (columns.group && is_missing(bag.group) && options.labels_required)
      problems.push_back(
          fmt::format("bag {} has no patient in column {}", in_quotes(id), *columns.group + 1));
    reading.labels.push_back(
        columns.label ? agreed_value(table, rows, *columns.label, conflict + "labels", class_key, problems)
                      : "");
    reading.data.bags.push_back(std::move(bag));
  }
  if (columns.label) note_copies_of_label(table, columns, reading.notes);
  reading.has_labels = columns.label.has_value();
  reading.data.feature_names = columns.feature_names();
  reading.notes.insert(reading.notes.end(), columns.notes.begin(), columns.notes.end());
  if (rows_of_bags.size() > 1 && std::ssize(rows_of_bags) == features.size(0)) {
    reading.notes.push_back(fmt::format(
        "every bag has one instance: is column {} really the bag's id? See --bag-column", bag_column + 1));
  }
  for (const std::string& problem : problems)
    reading.problems.push_back(fmt::format("{}: {}", file, problem));
}

}  // namespace milgrad::detail
