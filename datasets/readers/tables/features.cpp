// Which columns are the features.
#include <milgrad/datasets/readers/sources/text.hpp>
#include <milgrad/datasets/readers/tables/column_clues.hpp>
#include <milgrad/datasets/readers/tables/numbers.hpp>

namespace milgrad::app {
namespace {

/// x and y are a place in a slide, unless they are all there is, or have a z.
void find_coordinates(const std::set<std::string>& wanted, Columns& columns, std::vector<Index>& free) {
  const auto named = [&](std::string_view names) {
    std::vector<Index> found;
    std::copy_if(free.begin(), free.end(), std::back_inserter(found),
                 [&](Index column) { return is_one_of(plain_name(columns.names[column]), names); });
    return found;
  };
  const std::vector<Index> x = named("x coordx xcoord coordsx"), y = named("y coordy ycoord coordsy");
  if (x.size() != 1 || y.size() != 1 || !named("z").empty() || free.size() == 2 ||
      wanted.contains(columns.names[x[0]]))
    return;
  columns.coordinates = {x[0], y[0]};
  std::erase(free, x[0]);
  std::erase(free, y[0]);
  columns.notes.push_back(fmt::format("{} and {} are taken for coordinates, not features",
                                      columns.describe(x[0]), columns.describe(y[0])));
}

std::vector<Index> free_columns(const Columns& columns, const std::vector<std::string>& ignored) {
  std::set<std::optional<Index>> used = {columns.bag,  columns.label, columns.patient,  columns.group,
                                         columns.time, columns.event, columns.follow_up};
  used.insert(columns.set_aside.begin(), columns.set_aside.end());
  for (const auto& entry : columns.asked) used.insert(entry.second);
  used.insert(columns.conditions.begin(), columns.conditions.end());
  for (const std::string& name : ignored) used.insert(find_column(columns.names, name));
  std::vector<Index> free;
  for (Index column = 0; column < std::ssize(columns.names); ++column) {
    if (!used.contains(column)) free.push_back(column);
  }
  return free;
}

void require_numeric_features(const TextTable& table, const Columns& columns) {
  std::vector<std::string> text;
  for (const Index column : columns.features) {
    const std::string_view word = typical_word(table, columns, column);
    if (word.empty() || text.size() >= 10) continue;
    text.push_back(fmt::format("{} holds text, such as {}: give {} {}", columns.describe(column),
                               in_quotes(word), option::ignore_columns, column + 1));
  }
  require(text.empty(), "the features must be numbers, but {}", fmt::join(text, "; "));
}

/// A cell for each bag; none if the rows of some bag differ.
std::vector<std::string> cells_by_bag(const TextTable& table, const Columns& columns, Index column) {
  std::map<std::string_view, std::string_view> cell_of;
  for (Index row = columns.first_row; row < table.rows(); ++row) {
    const std::string_view cell = table.cell(row, column);
    if (cell_of.emplace(table.cell(row, *columns.bag), cell).first->second != cell) return {};
  }
  std::vector<std::string> cells;
  cells.reserve(cell_of.size());
  for (const auto& [bag, cell] : cell_of) cells.emplace_back(cell);
  return cells;
}

bool is_specimen_id(const std::string& name, const std::vector<std::string>& cells) {
  const auto is_measurement = [](const std::string& cell) {
    return is_number(cell) && without_zero_decimals(cell).find_first_of(".,") != std::string::npos;
  };
  return names_a_specimen(name) && std::set(cells.begin(), cells.end()).size() > 4 &&
         std::ranges::none_of(cells, is_measurement);
}

}  // namespace

void set_aside_bag_columns(const TextTable& table, const ReadOptions& options,
                           const std::vector<std::string>& ignored, Columns& columns, Reading& reading) {
  const std::set<std::string> wanted(options.feature_names.begin(), options.feature_names.end());
  for (const Index column : free_columns(columns, ignored)) {
    const std::string& name = columns.names[column];
    if (name.empty() || wanted.contains(name)) continue;
    const std::vector<std::string> cells = cells_by_bag(table, columns, column);
    if (cells.empty()) continue;
    const bool is_specimen = is_specimen_id(name, cells);
    if (is_specimen) columns.notes.push_back("left out, as an id: " + columns.describe(column));
    const bool is_endpoint = names_an_endpoint(name, reading.data.outcome()) && wanted.empty() &&
                             reading.audit.add("other-endpoint", other_endpoint_text(name));
    if (is_specimen || is_endpoint || is_split(name, cells) || is_site(name, cells))
      columns.set_aside.insert(column);
  }
}

void find_features(const TextTable& table, const ReadOptions& options,
                   const std::vector<std::string>& ignored, Columns& columns) {
  const std::set<std::string> wanted(options.feature_names.begin(), options.feature_names.end());
  std::vector<Index> free = free_columns(columns, ignored);
  find_coordinates(wanted, columns, free);
  std::vector<std::string> left_out;
  for (const Index column : free) {
    const std::string& name = columns.names[column];
    const bool is_id = columns.has_header && names_an_id_or_label(name);
    require(!is_id || !name.empty() || column == 0 || is_blank(table, columns, column) ||
                is_row_index(table, columns, column),
            "column {0} has values but no name: name it, or give {1} {0}", column + 1,
            option::ignore_columns);
    if (!wanted.contains(name) &&
        (is_id || (columns.features.empty() && is_row_index(table, columns, column)))) {
      left_out.push_back(columns.describe(column));
    } else {
      columns.features.push_back(column);
    }
  }
  if (!left_out.empty())
    columns.notes.push_back(
        fmt::format("left out, as an id, a row index or a label: {}", fmt::join(left_out, ", ")));
  if (!wanted.empty() && columns.has_header) select_features(options.feature_names, columns);
  require_numeric_features(table, columns);
  require(!columns.features.empty(),
          "no column is left for the features. For a sheet of labels, give its folder of bags as the data, "
          "and the sheet as {}",
          option::labels);
  std::set<std::string> seen;
  for (const std::string& name : columns.feature_names())
    require(seen.insert(name).second, "two columns are named {}", in_quotes(name));
}

void select_features(const std::vector<std::string>& wanted, Columns& columns) {
  const std::vector<Index>& features = columns.features;
  std::multimap<std::string, Index> exact, any_case;
  for (const Index column : features) {
    exact.emplace(columns.names[column], column);
    any_case.emplace(folded(columns.names[column]), column);
  }
  std::vector<Index> selected;
  for (const std::string& name : wanted) {
    require(exact.count(name) <= 1, "two columns are named {}", in_quotes(name));
    require(exact.contains(name) || any_case.count(folded(name)) == 1,
            "feature column {} is missing: {} features are needed, and there are {}, the first named {}",
            in_quotes(name), wanted.size(), features.size(),
            in_quotes(features.empty() ? "" : columns.names[features[0]]));
    selected.push_back(exact.contains(name) ? exact.find(name)->second : any_case.find(folded(name))->second);
  }
  const std::set<Index> known(selected.begin(), selected.end());
  std::vector<std::string> unknown;
  for (const Index column : features) {
    if (!known.contains(column)) unknown.push_back(columns.names[column]);
  }
  if (!unknown.empty())
    columns.notes.push_back(fmt::format("the model uses {} of the {} feature columns, and not: {}",
                                        selected.size(), features.size(), in_quotes(unknown, 100)));
  columns.features = selected;
}

}  // namespace milgrad::app
