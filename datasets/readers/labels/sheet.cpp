// A sheet, with a row for each bag or patient.
#include <milgrad/datasets/readers/labels/cells.hpp>
#include <milgrad/datasets/readers/labels/label_words.hpp>
#include <milgrad/datasets/readers/sources/text.hpp>

namespace milgrad::app {

void apply_sheet(Sheet& sheet, const ReadOptions& options, Reading& reading) {
  Specimens& bags = reading.bags;
  Columns& columns = sheet.columns;
  for (std::size_t i = 0; i < bags.size(); ++i) {  // so that a row may name the patient
    const Record& record = reading.records[i];
    bags[i].patient = record.stem.empty() ? record.patient : record.stem;
  }
  const BagIndex index(bags);
  ReadOptions own = options;
  own.labels_required = options.labels_required && !reading.has_labels;
  own.feature_names.clear();
  std::erase_if(own.ignore_columns, label_number);  // a position is of the bags' own columns
  infer_schema(sheet.table, sheet.file, own, &index, {}, columns, reading);
  if (!reading.has_labels)
    reading.notes.push_back(
        fmt::format("no labels were found in {}, so there will be no metrics", sheet.file));

  std::map<std::string, std::set<std::string>>
      spellings;  // where the sheet has both 7 and 7.0, they stay two
  for (Index row = columns.first_row; row < sheet.table.rows(); ++row) {
    const std::string_view id = sheet.table.cell(row, *columns.bag);
    spellings[id_key(id)].insert(folded(id));
  }
  pick_rows(options.where, columns, sheet.table);
  std::vector<std::vector<Index>> rows_of_bags(bags.size());
  std::vector<std::string> absent, problems;
  std::set<std::string> seen, repeated;
  std::size_t without_bag = 0;
  for (Index row = columns.first_row; row < sheet.table.rows(); ++row) {
    const std::string id(sheet.table.cell(row, *columns.bag));
    require_utf8(id, fmt::format("line {}", sheet.table.line(row)));
    const bool as_written = spellings[id_key(id)].size() > 1;
    const BagIndex::Positions found =
        columns.lists_patients ? index.bags_of_patient(id, as_written) : index.bag(id, as_written);
    for (const std::size_t i : found) rows_of_bags[i].push_back(row);
    without_bag += id.empty() ? 1 : 0;
    if (!found.empty() || id.empty() || reading.unpicked_ids.contains(id_key(id)) || !seen.insert(id).second)
      continue;
    if (index.hint(id).empty()) {
      absent.push_back(id);
    } else {
      problems.push_back(
          fmt::format("line {}: bag {} is missing{}", sheet.table.line(row), in_quotes(id), index.hint(id)));
    }
  }
  if (without_bag > 0)
    reading.notes.push_back(fmt::format("{} in {} with no bag", counted(without_bag, "row"), sheet.file));
  report_lacking(absent, "no file (missing from the data)", options, reading);

  for (std::size_t i = 0; i < bags.size(); ++i) {
    const std::vector<Index>& rows = rows_of_bags[i];
    reading.records[i].is_picked = !rows.empty() || options.where.empty();
    if (!rows.empty()) load_cells(sheet.table, columns, rows, bags[i], reading.records[i], problems);
    if (rows.size() > 1 && !columns.lists_patients && options.more_labels.empty())
      repeated.insert(bags[i].id);
  }
  if (!repeated.empty())
    reading.notes.push_back("duplicate rows must agree, and count once: " +
                            in_quotes({repeated.begin(), repeated.end()}, 20));
  for (const std::string& problem : problems)
    reading.problems.push_back(fmt::format("{}: {}", sheet.file, problem));
}

}  // namespace milgrad::app
