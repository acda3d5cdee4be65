// Splits in files: CLAM's two forms, a row for each bag, and milgrad's own.
#include <milgrad/datasets/readers/labels/label_words.hpp>
#include <milgrad/datasets/readers/sources/text.hpp>
#include <milgrad/datasets/readers/tables/column_clues.hpp>
#include <milgrad/datasets/readers/tables/numbers.hpp>
#include <milgrad/tensor/io/files.hpp>

namespace milgrad {
namespace app {
namespace {

using Repeats = std::vector<std::vector<Fold>>;

/// Without the apostrophes of `write_splits`.
std::string unguarded(std::string_view cell) {
  if (cell.size() > 3 && cell.starts_with("''") && cell.ends_with('\''))
    return std::string(cell.substr(2, cell.size() - 3));
  return std::string(cell.substr(cell.starts_with('\'') && cell.find_first_of("=+-@\r") == 1 ? 1 : 0));
}

/// Every form of file is a list of these: the bag or patient in a cell has a role in a fold.
struct Placement {
  Index row, column;
  Role role;
  std::string fold;
  double repeat = 1;
};

/// A column of ids for each role; or a row for each bag, with True in its role's column.
std::vector<Placement> clam_form(const TextTable& table, const Columns& columns, const std::string& fold) {
  std::map<Index, Role> roles;
  for (Index i = 0; i < std::ssize(columns.names); ++i) {
    if (const auto role = role_named(columns.names[i])) roles[i] = *role;
  }
  Index ids = 0;  // beside the flags
  while (roles.contains(ids)) ++ids;
  const auto holds = [&](Index row, Index i, double value) {
    return parse_number(table.cell(row, i), '.') == value || parse_number(table.cell(row, i), ',') == value;
  };
  const auto has_flags = [&](Index row) {
    return row < table.rows() && std::ranges::all_of(roles, [&](const auto& entry) {
             return holds(row, entry.first, 0) || holds(row, entry.first, 1);
           });
  };
  // The ids 0 and 1 cannot fill two rows.
  const bool is_flagged = has_flags(columns.first_row) && has_flags(columns.first_row + 1);
  std::vector<Placement> placements;
  for (Index row = columns.first_row; row < table.rows(); ++row) {
    require(!is_flagged || has_flags(row), "line {} has a cell that is neither True nor False",
            table.line(row));
    for (const auto& [i, role] : roles) {
      if (is_flagged ? holds(row, i, 1) : !is_missing(table.cell(row, i)))
        placements.push_back({row, is_flagged ? ids : i, role, fold});
    }
  }
  return placements;
}

Role role_in(const TextTable& table, Index row, Index column) {
  const std::optional<Role> role = role_named(table.cell(row, column));
  require(role.has_value(), "line {}: {} is not train, val, test or unused", table.line(row),
          in_quotes(table.cell(row, column)));
  return *role;
}

/// A row for each bag: with a column of roles for each fold, or with the number of the fold that tests it.
std::vector<Placement> listed_form(const TextTable& table, const Columns& columns, const std::string& file) {
  std::vector<Index> of_roles, of_folds;
  std::optional<Index> ids;
  for (Index i = 0; i < std::ssize(columns.names); ++i) {
    std::vector<std::string> cells;
    for (Index row = columns.first_row; row < table.rows(); ++row) cells.emplace_back(table.cell(row, i));
    if (is_split(columns.names[i], cells))
      (std::ranges::any_of(cells, names_a_role) ? of_roles : of_folds).push_back(i);
  }
  for (const std::string_view names : bag_names) {
    for (Index i = 0; !ids && i < std::ssize(columns.names); ++i) {
      if (is_one_of(plain_name(columns.names[i]), names)) ids = i;
    }
  }
  const bool numbers_folds = of_folds.size() == 1 && has_part(columns.names[of_folds[0]], "fold") &&
                             !has_part(columns.names[of_folds[0]], "0 1 2 3 4 5 6 7 8 9 is");
  require(
      ids && (of_roles.empty() ? numbers_folds : of_folds.empty()),
      "it has neither the columns train, val and test, nor one of bags and one of their parts or folds. For "
      "another sheet, give it as {} and name its column with {}. {}",
      option::labels, option::split_column, columns.listing());
  std::vector<Placement> placements;
  for (const Index column : of_roles) {
    const std::string& fold = of_roles.size() == 1 ? file : columns.names[column];
    for (Index row = columns.first_row; row < table.rows(); ++row)
      placements.push_back(
          {row, *ids, table.cell(row, column).empty() ? Role::unused : role_in(table, row, column), fold});
  }
  for (Index row = columns.first_row; numbers_folds && row < table.rows(); ++row) {
    const std::string fold = without_zero_decimals(table.cell(row, of_folds[0]));
    require(!is_missing(fold) && fold != "-1", "line {}: {} is no fold", table.line(row), in_quotes(fold));
    placements.push_back({row, *ids, Role::test, fold});
  }
  if (numbers_folds) std::ranges::stable_sort(placements, natural_less, &Placement::fold);
  return placements;
}

std::vector<Placement> placements_in(const TextTable& table, const std::string& name) {
  const auto names_header = [&](Index row) {
    const std::vector<std::string_view> cells = table.cells(row);
    const auto names_bags = [](std::string_view cell) { return is_among(plain_name(cell), bag_names); };
    return std::ranges::count_if(cells, names_a_role) >= 2 ||
           (cells.size() >= 2 && std::ranges::any_of(cells, names_bags));
  };
  const Columns columns = find_header(table, false, names_header, 1);  // pandas' index may come last
  const auto bag = find_column(columns.names, "bag"), repeat = find_column(columns.names, "repeat"),
             fold = find_column(columns.names, "fold"), role = find_column(columns.names, "role");
  if (std::ranges::count_if(columns.names, names_a_role) >= 2) return clam_form(table, columns, name);
  if (!bag || !fold || !role) return listed_form(table, columns, name);
  std::vector<Placement> placements;
  for (Index row = columns.first_row; row < table.rows(); ++row) {
    const double number = repeat ? label_number(table.cell(row, *repeat)).value_or(-1) : 1;
    require(number >= 0, "line {}: the repeat is no number", table.line(row));
    placements.push_back({row, *bag, role_in(table, row, *role), unguarded(table.cell(row, *fold)), number});
  }
  return placements;
}

/// A bag that a repeat lists trains in those of its folds that do not. Any other bag is unused.
Repeats read_split_file(const std::filesystem::path& path, const Specimens& bags, const BagIndex& index,
                        std::set<std::string>* absent) {
  struct Repeat {
    std::vector<std::string> names;
    std::map<std::string, std::map<std::size_t, Role>> listed;
    std::vector<Role> unless_listed;
  };
  std::map<double, Repeat> by_number;
  const TextTable table = TextTable::from_sheet(path);
  for (const auto& [row, column, role, fold, number] : placements_in(table, path.stem().string())) {
    const std::string id = unguarded(table.cell(row, column));
    BagIndex::Positions found;
    for (const bool as_written : {true, false}) {
      if (found.empty()) found = index.bag(id, as_written);
      if (found.empty()) found = index.bags_of_patient(id, as_written);
    }
    require(!found.empty() || (absent != nullptr && index.hint(id).empty()),
            "line {}: bag {} is not in the data{}", table.line(row), in_quotes(id), index.hint(id));
    if (found.empty()) absent->insert(id);
    Repeat& repeat = by_number[number];
    repeat.unless_listed.resize(bags.size(), Role::unused);
    if (repeat.listed.try_emplace(fold).second) repeat.names.push_back(fold);
    for (const std::size_t i : found) {
      const Role first = repeat.listed[fold].emplace(i, role).first->second;
      require(first == role, "line {}: {} puts {} {} in both {} and {}", table.line(row), in_quotes(id),
              bags[i].parts.empty() ? "bag" : "patient", in_quotes(bags[i].id), role_name(first),
              role_name(role));
      repeat.unless_listed[i] = Role::train;
    }
  }
  require(!by_number.empty(), "it names no bag");
  Repeats repeats;
  for (const auto& [number, repeat] : by_number) {
    std::vector<Fold>& folds = repeats.emplace_back();
    for (const std::string& name : repeat.names) {
      folds.push_back({name, repeat.unless_listed});
      for (const auto& [i, role] : repeat.listed.at(name)) folds.back().roles[i] = role;
    }
  }
  return repeats;
}

std::vector<std::filesystem::path> split_files_in(const std::filesystem::path& folder) {
  if (std::filesystem::exists(folder / "splits.csv")) return {folder / "splits.csv"};
  std::vector<std::filesystem::path> files;
  for (const std::filesystem::path& path : entries_of(folder)) {
    const std::string stem = path.stem().string();
    const bool is_twin = stem.ends_with("_bool") &&
                         std::filesystem::exists(folder / (stem.substr(0, stem.size() - 5) + ".csv"));
    if (lower_case(stem).starts_with("split") && is_one_of(extension_of(path), ".csv .tsv") && !is_twin &&
        !stem.ends_with("_descriptor"))
      files.push_back(path);
  }
  require(!files.empty(), "{}: it holds neither splits.csv nor splits_0.csv", folder.string());
  return files;
}

bool tests_a_bag_twice(std::vector<Fold> folds) {
  test_on_validation(folds);
  for (std::size_t i = 0; i < folds[0].roles.size(); ++i) {
    const auto tests = [i](const Fold& fold) { return fold.roles[i] == Role::test; };
    if (std::count_if(folds.begin(), folds.end(), tests) > 1) return true;
  }
  return false;
}

}  // namespace
}  // namespace app

std::vector<std::vector<Fold>> read_splits(const std::filesystem::path& path, const Dataset& data,
                                           std::set<std::string>* absent) {
  const Specimens bags = data.specimens();
  const app::BagIndex index(bags);
  app::Repeats repeats;
  std::vector<Fold> all;
  const auto files = std::filesystem::is_directory(path) ? app::split_files_in(path) : std::vector{path};
  for (const auto& file : files) {
    for (std::vector<Fold>& folds :
         io::naming_file(file, [&] { return app::read_split_file(file, bags, index, absent); })) {
      all.insert(all.end(), folds.begin(), folds.end());
      repeats.push_back(std::move(folds));
    }
  }
  return files.size() > 1 && !app::tests_a_bag_twice(all) ? app::Repeats{all} : repeats;
}

}  // namespace milgrad
