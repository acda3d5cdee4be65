// One table, with a row for each instance. A bag's rows need not be adjacent.
#include <unordered_map>

#include <milgrad/datasets/readers/labels/cells.hpp>
#include <milgrad/datasets/readers/sources/text.hpp>
#include <milgrad/datasets/readers/tables/numbers.hpp>
#include <milgrad/tensor/indexing.hpp>

namespace milgrad::app {
namespace {

std::vector<std::vector<Index>> rows_of_each_bag(const TextTable& table, const Columns& columns) {
  std::vector<std::vector<Index>> rows;
  std::unordered_map<std::string, std::size_t> numbers;
  for (Index row = columns.first_row; row < table.rows(); ++row) {
    const std::size_t number =
        numbers.emplace(composed(table.cell(row, *columns.bag)), numbers.size()).first->second;
    if (number == rows.size()) rows.emplace_back();
    rows[number].push_back(row);
  }
  return rows;
}

/// One row's slip would make a bag of its own, and put a part of a bag on each side of a split.
void refuse_ids_in_two_cases(Reading& reading) {
  std::map<std::string, std::string> spellings;
  for (const Specimen& bag : reading.bags) {
    const std::string& first = spellings.emplace(folded(bag.id), bag.id).first->second;
    if (first == bag.id) continue;
    reading.audit.add(
        "similar-ids",
        fmt::format("the ids {} and {} differ only in letter case: if they are one bag, spell them alike",
                    in_quotes(first), in_quotes(bag.id)),
        {first, bag.id});
    return;
  }
}

std::set<std::size_t> constant_features_of(const TextTable& table, const Columns& columns) {
  std::set<std::size_t> constant;
  for (std::size_t j = 0; j < columns.features.size(); ++j) {
    const Index column = columns.features[j];
    Index row = columns.first_row;
    while (row < table.rows() && table.cell(row, column) == table.cell(columns.first_row, column)) ++row;
    if (row == table.rows()) constant.insert(j);
  }
  return constant;
}

}  // namespace

void read_table(TextTable table, const std::string& file, const ReadOptions& options, Reading& reading,
                const std::vector<std::string>& other_uses) {
  Columns columns = require_header(table, options, reading);
  infer_schema(table, file, options, nullptr, other_uses, columns, reading);
  for (Index row = columns.first_row; !options.where.empty() && row < table.rows(); ++row)
    reading.unpicked_ids.insert(id_key(table.cell(row, *columns.bag)));
  pick_rows(options.where, columns, table);

  std::vector<std::string> problems;
  const Tensor features = parse_columns(table, columns, columns.features, problems);
  const Tensor places =
      columns.coordinates.empty() ? Tensor() : parse_columns(table, columns, columns.coordinates, problems);
  for (const std::vector<Index>& rows : rows_of_each_bag(table, columns)) {
    const std::string id(table.cell(rows[0], *columns.bag));
    require_utf8(id, fmt::format("line {}", table.line(rows[0])));
    if (id.empty()) {
      problems.push_back(
          fmt::format("line {} has no bag id ({} in all)", table.line(rows[0]), counted(rows.size(), "row")));
      continue;
    }
    Tensor picked = Tensor::empty({std::ssize(rows)}, DType::float64);
    std::transform(rows.begin(), rows.end(), picked.mutable_data<double>(),
                   [&](Index row) { return double(row - columns.first_row); });
    Specimen& bag = reading.bags.emplace_back(id, index_select(features, 0, picked), Bag::unlabelled);
    load_cells(table, columns, rows, bag, reading.records.emplace_back(), problems);
    bag_shape(bag.shape);
    if (places.defined()) bag.coordinates = index_select(places, 0, picked);
  }
  refuse_ids_in_two_cases(reading);
  reading.constant_features = constant_features_of(table, columns);
  reading.data.feature_names = columns.feature_names();
  for (const std::string& problem : problems)
    reading.problems.push_back(fmt::format("{}: {}", file, problem));
  require(!changes_pixels(options.imaging), "{} and {} are for images, and this is a table", option::resize,
          option::window);
}

}  // namespace milgrad::app
