#include <milgrad/datasets/readers/classes.hpp>
#include <milgrad/datasets/readers/columns.hpp>
#include <milgrad/datasets/readers/reading.hpp>
#include <milgrad/datasets/readers/text.hpp>

namespace milgrad::detail {
namespace {

/// Sheets often name the slide's own file, "a.svs", for the bag "a".
std::string without_extension(const std::string& id) {
  const std::size_t dot = id.rfind('.');
  const bool known = dot != std::string::npos &&
                     is_one_of(lower_case(id.substr(dot)),
                               ".npy .h5 .hdf5 .csv .tsv .pt .svs .tif .tiff .ndpi .mrxs .scn .czi");
  return known ? id.substr(0, dot) : id;
}

}  // namespace

void join_label_sheet(const ReadOptions& options, Reading& reading) {
  require(foreign_format_advice(options.labels).empty(), "{}", foreign_format_advice(options.labels));
  const TextTable table = TextTable::from_file(options.labels);
  ReadOptions sheet = options;
  sheet.labels_required = true;
  const Columns columns = columns_of_sheet(table, sheet);
  const auto label_in = [&](Index row) { return table.cell(row, columns.label.value()); };
  Bags& bags = reading.data.bags;
  std::map<std::string, std::size_t> numbers;
  std::map<std::string, std::string> without_zeros;
  for (std::size_t i = 0; i < bags.size(); ++i) {
    numbers[bags[i].id] = i;
    if (bags[i].id.starts_with('0'))
      without_zeros[bags[i].id.substr(std::min(bags[i].id.find_first_not_of('0'), bags[i].id.size() - 1))] =
          bags[i].id;
  }

  reading.has_labels = true;
  std::map<std::size_t, Index> row_of_bag;
  Index absent = 0;
  for (Index row = columns.first_row; row < table.rows(); ++row) {
    const auto report = [&](const std::string& what) {
      reading.problems.push_back(
          fmt::format("{}: line {}: {}", options.labels.string(), table.line(row), what));
    };
    const std::string id(table.cell(row, columns.bag.value())),
        group(columns.group ? table.cell(row, *columns.group) : "");
    require_utf8(fmt::format("{} {} {}", id, group, label_in(row)), fmt::format("line {}", table.line(row)));
    const auto found = numbers.find(numbers.contains(id) ? id : without_extension(id));
    if (found == numbers.end()) {
      ++absent;
      if (without_zeros.contains(id)) {
        report(fmt::format("bag {} is missing, but there is {}: has a spreadsheet dropped the zeros?",
                           in_quotes(id), in_quotes(without_zeros[id])));
      } else if (options.labels_required) {
        report(fmt::format("bag {} is missing from the data: it has no file", in_quotes(id)));
      }
      continue;
    }
    const Index first = row_of_bag.emplace(found->second, row).first->second;
    if (first != row) {
      const bool agree = class_key(label_in(first)) == class_key(label_in(row));
      report(fmt::format("bag {} is a duplicate of line {}{}", in_quotes(id), table.line(first),
                         agree ? "" : ", with a conflicting label"));
    }
    if (columns.group && is_missing(group) && options.labels_required)
      report(fmt::format("bag {} has no patient", in_quotes(id)));
    std::string& label = reading.labels[found->second];  // a table may have given one already
    if (!is_missing(label) && class_key(label) != class_key(label_in(first))) {
      report(fmt::format("bag {} has conflicting labels: {} here, and {} in the table", in_quotes(id),
                         in_quotes(label_in(first)), in_quotes(label)));
    }
    label = label_in(first);
    if (columns.group) bags[found->second].group = lower_case(group);
  }
  if (absent > 0 && !options.labels_required)
    reading.notes.push_back(
        fmt::format("missing from the data: {} of the label sheet", counted(absent, "bag")));
  reading.notes.insert(reading.notes.end(), columns.notes.begin(), columns.notes.end());
}

}  // namespace milgrad::detail
