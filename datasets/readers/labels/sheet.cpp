#include <milgrad/datasets/readers/labels/sheet.hpp>

#include <set>

#include <milgrad/datasets/readers/labels/cells.hpp>
#include <milgrad/datasets/readers/labels/label_words.hpp>
#include <milgrad/datasets/readers/text.hpp>

namespace milgrad::detail {
namespace {

/// Reports, for each id that names no bag, the line where it first stands.
void report_absent(const Sheet& sheet, const std::vector<Index>& rows, const BagIndex& index,
                   const ReadOptions& options, Reading& reading) {
  std::vector<std::string> ids;
  std::set<std::string> seen;
  for (const Index row : rows) {
    const std::string id(sheet.table.cell(row, *sheet.columns.bag)), hint = index.hint(id);
    if (!seen.insert(id).second) continue;
    ids.push_back(id);
    const std::string where =
        fmt::format("{}: line {}: bag {}", sheet.file, sheet.table.line(row), in_quotes(id));
    if (!hint.empty()) {
      reading.problems.push_back(where + " is missing" + hint);
    } else if (options.skip_missing) {
      reading.skipped.push_back(fmt::format("bag {} has no file", in_quotes(id)));
    } else if (options.labels_required) {
      reading.problems.push_back(
          where + " is missing from the data: it has no file" +
          (ids.size() == 1 ? fmt::format("; {} leaves such rows out", option::skip_missing) : ""));
    }
  }
  if (ids.empty()) return;
  const std::string list =
      fmt::format("{} of the label sheet: {}", counted(ids.size(), "bag"), in_quotes(ids));
  if (options.skip_missing) {
    reading.warnings.push_back("left out, with no file, " + list);
  } else if (!options.labels_required) {
    reading.notes.push_back("missing from the data: " + list);
  }
}

void report_duplicates(const Sheet& sheet, std::vector<Index>& rows, const Bag& bag,
                       std::vector<std::string>& problems) {
  const auto label_in = [&](Index row) {
    return sheet.columns.label ? label_key(sheet.table.cell(row, *sheet.columns.label)) : "";
  };
  for (std::size_t i = 1; i < rows.size(); ++i) {
    problems.push_back(
        fmt::format("line {}: bag {} is a duplicate of line {}{}", sheet.table.line(rows[i]),
                    in_quotes(bag.id), sheet.table.line(rows[0]),
                    label_in(rows[i]) == label_in(rows[0]) ? "" : ", with a conflicting label"));
  }
  rows.resize(1);
}

}  // namespace

void apply_sheet(Sheet sheet, const ReadOptions& options, Reading& reading) {
  Bags& bags = reading.data.bags;
  for (std::size_t i = 0; i < bags.size(); ++i) {  // so that a row may name the patient
    const Record& record = reading.records[i];
    bags[i].patient = record.stem.empty() ? record.patient : record.stem;
  }
  const BagIndex index(bags);
  ReadOptions own = options;
  own.labels_required = options.labels_required && !reading.has_labels;
  own.feature_names.clear();
  std::erase_if(own.ignore_columns, [&](const std::string& name) {  // most are the bags' own
    return label_number(name) || !find_column(sheet.columns.names, name);
  });
  find_roles(sheet.table, own, &index, sheet.columns);
  if (!sheet.columns.has_outcome() && !reading.has_labels)
    reading.notes.push_back(
        fmt::format("no labels were found in {}, so there will be no metrics", sheet.file));

  const auto id_in = [&](Index row) { return sheet.table.cell(row, *sheet.columns.bag); };
  bool names_bags = false;  // or else patients, each of whose bags gets the row
  for (Index row = sheet.columns.first_row; row < sheet.table.rows(); ++row) {
    require_utf8(id_in(row), fmt::format("line {}", sheet.table.line(row)));
    names_bags = names_bags || !index.bag(id_in(row)).empty();
  }
  pick_rows(options.where, sheet.columns, sheet.table);
  std::vector<std::vector<Index>> rows_of_bags(bags.size());
  std::vector<Index> absent;
  std::size_t without_bag = 0;
  for (Index row = sheet.columns.first_row; row < sheet.table.rows(); ++row) {
    const BagIndex::Positions found = names_bags ? index.bag(id_in(row)) : index.bags_of_patient(id_in(row));
    for (const std::size_t i : found) rows_of_bags[i].push_back(row);
    if (sheet.is_joined && id_in(row).empty()) {
      ++without_bag;
    } else if (found.empty() && !reading.unpicked_ids.contains(folded(id_in(row)))) {
      absent.push_back(row);
    }
  }
  if (without_bag > 0)
    reading.notes.push_back(fmt::format("{} in {} with no bag", counted(without_bag, "row"), sheet.file));
  report_absent(sheet, absent, index, options, reading);

  const CellReader cells(sheet.table, sheet.columns, options, reading);
  std::vector<std::string> problems;
  for (std::size_t i = 0; i < bags.size(); ++i) {
    std::vector<Index>& rows = rows_of_bags[i];
    reading.records[i].is_picked = !rows.empty() || options.where.empty();
    if (rows.empty()) continue;
    if (names_bags && !sheet.is_joined) report_duplicates(sheet, rows, bags[i], problems);
    cells.describe(rows, bags[i], reading.records[i], problems);
  }
  for (const std::string& problem : problems)
    reading.problems.push_back(fmt::format("{}: {}", sheet.file, problem));
}

}  // namespace milgrad::detail
