// Splits in files: CLAM's two forms, and milgrad's own.
#include <milgrad/datasets/readers/ids.hpp>
#include <milgrad/datasets/readers/labels/label_words.hpp>
#include <milgrad/datasets/readers/read.hpp>
#include <milgrad/datasets/readers/tables/numbers.hpp>
#include <milgrad/datasets/readers/text.hpp>
#include <milgrad/tensor/io/files.hpp>

namespace milgrad {
namespace detail {
namespace {

using Repeats = std::vector<std::vector<Fold>>;

/// Apostrophes keep a spreadsheet from running the text, and a reader from trimming it.
std::string guarded(const std::string& text) {
  if (text.starts_with('\'') || trimmed(text) != text) return "''" + text + "'";
  return text.find_first_of("=+-@\r") == 0 ? "'" + text : text;
}

std::string unguarded(std::string_view cell) {
  if (cell.size() > 3 && cell.starts_with("''") && cell.ends_with('\''))
    return std::string(cell.substr(2, cell.size() - 3));
  return std::string(cell.substr(cell.starts_with('\'') && cell.find_first_of("=+-@\r") == 1 ? 1 : 0));
}

std::string split_cell(const std::string& text) {
  if (text.find_first_of(",;|\t\"\r\n") == std::string::npos) return guarded(text);
  std::string cell = "\"";
  for (const char letter : guarded(text)) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + '"';
}

class SplitFile {
 public:
  SplitFile(const std::filesystem::path& path, const Bags& bags, const BagIndex& index,
            std::set<std::string>* absent)
      : table_(TextTable::from_file(path)),
        name_(path.stem().string()),
        bags_(bags),
        index_(index),
        absent_(absent) {}

  Repeats read() {
    for (; header_ < table_.rows(); ++header_) {
      if (column("bag") && column("fold") && column("role")) return own_form();
      if (!role_columns().empty()) return {{clam_form()}};
    }
    fail("it has neither the columns train, val and test, nor bag, repeat, fold and role");
  }

 private:
  using Roles = std::map<std::size_t, Role>;  // by the bag's position

  std::optional<Index> column(std::string_view name) const {
    for (Index i = 0; i < table_.width(header_); ++i) {
      if (plain_name(table_.cell(header_, i)) == name) return i;
    }
    return std::nullopt;
  }

  /// None, unless there is one for training and another. A row of data has only one such word.
  std::map<Index, Role> role_columns() const {
    std::map<Index, Role> columns;
    bool trains = false;
    for (Index i = 0; i < table_.width(header_); ++i) {
      if (const auto role = role_named(table_.cell(header_, i))) columns[i] = *role;
      trains = trains || (columns.contains(i) && columns[i] == Role::train);
    }
    if (!trains || columns.size() < 2) columns.clear();
    return columns;
  }

  void assign(Roles& roles, Index row, Index id_column, Role role) const {
    const std::string id = unguarded(table_.cell(row, id_column));
    BagIndex::Positions found = index_.bag(id);
    if (found.empty()) found = index_.bags_of_patient(id);
    // pandas writes 12 as 12.0 in a column that has empty cells.
    if (found.empty() && id.ends_with(".0")) found = index_.bag(id.substr(0, id.size() - 2));
    require(!found.empty() || (absent_ != nullptr && index_.hint(id).empty()),
            "line {}: bag {} is not in the data{}", table_.line(row), in_quotes(id), index_.hint(id));
    if (found.empty()) absent_->insert(id);
    for (const std::size_t i : found) {
      const Role first = roles.emplace(i, role).first->second;
      require(first == role, "line {}: {} puts {} {} in both {} and {}", table_.line(row), in_quotes(id),
              bags_[i].parts.empty() ? "bag" : "patient", in_quotes(bags_[i].id), role_name(first),
              role_name(role));
    }
  }

  /// A column of ids for each role; or a row for each bag, with True in its role's column.
  Fold clam_form() const {
    const std::map<Index, Role> columns = role_columns();
    Index other = 0;  // the ids beside flags, or else the rows' numbers; it has no name
    while (columns.contains(other)) ++other;
    const auto is_flag = [&](Index row, Index i, double value) {
      return parse_number(table_.cell(row, i), '.') == value ||
             parse_number(table_.cell(row, i), ',') == value;
    };
    bool has_flags = table_.rows() > header_ + 2;
    for (Index row = header_ + 1; has_flags && row < header_ + 3;
         ++row) {  // ids 0 and 1 cannot fill two rows
      for (const auto& entry : columns)
        has_flags = has_flags && (is_flag(row, entry.first, 0) || is_flag(row, entry.first, 1));
    }
    Roles roles;
    for (Index row = header_ + 1; row < table_.rows(); ++row) {
      require(table_.width(row) <= std::max(table_.width(header_), other + 1),
              "line {} has more cells than the header", table_.line(row));
      for (const auto& [i, role] : columns) {
        require(!has_flags || is_flag(row, i, 0) || is_flag(row, i, 1),
                "line {}: {} is neither True nor False", table_.line(row), in_quotes(table_.cell(row, i)));
        if (has_flags ? is_flag(row, i, 1) : !is_missing(table_.cell(row, i)))
          assign(roles, row, has_flags ? other : i, role);
      }
    }
    require(!roles.empty(), "it names no bag");
    Fold fold{name_, std::vector(bags_.size(), Role::unused)};
    for (const auto& [i, role] : roles) fold.roles[i] = role;
    return fold;
  }

  Repeats own_form() const {
    const Index bag = *column("bag"), fold = *column("fold"), role = *column("role");
    const std::optional<Index> repeat = column("repeat");
    struct Repeat {
      std::vector<std::string> names;
      std::map<std::string, Roles> folds;
    };
    std::map<double, Repeat> listed;
    for (Index row = header_ + 1; row < table_.rows(); ++row) {
      const double number = repeat ? label_number(table_.cell(row, *repeat)).value_or(-1) : 1;
      require(number >= 0, "line {}: the repeat is no number", table_.line(row));
      Repeat& own = listed[number];
      const std::string name = unguarded(table_.cell(row, fold));
      if (!own.folds.contains(name)) own.names.push_back(name);
      const std::optional<Role> named = role_named(table_.cell(row, role));
      require(named.has_value(), "line {}: {} is not train, val, test or unused", table_.line(row),
              in_quotes(table_.cell(row, role)));
      assign(own.folds[name], row, bag, *named);
    }
    require(!listed.empty(), "it names no bag");
    Repeats repeats;
    for (const auto& entry : listed) {
      const Repeat& own = entry.second;
      std::vector unless_listed(bags_.size(), Role::unused);
      for (const auto& roles : own.folds) {
        for (const auto& placed : roles.second) unless_listed[placed.first] = Role::train;
      }
      std::vector<Fold>& folds = repeats.emplace_back();
      for (const std::string& name : own.names) {
        folds.push_back({name, unless_listed});
        for (const auto& [i, given] : own.folds.at(name)) folds.back().roles[i] = given;
      }
    }
    return repeats;
  }

  TextTable table_;
  std::string name_;
  const Bags& bags_;
  const BagIndex& index_;
  std::set<std::string>* absent_;
  Index header_ = 0;
};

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
}  // namespace detail

std::vector<std::vector<Fold>> read_splits(const std::filesystem::path& path, const Bags& bags,
                                           std::set<std::string>* absent) {
  const detail::BagIndex index(bags);
  detail::Repeats repeats;
  std::vector<Fold> all;
  const auto files = std::filesystem::is_directory(path) ? detail::split_files_in(path) : std::vector{path};
  for (const auto& file : files) {
    for (std::vector<Fold>& folds :
         detail::naming_file(file, [&] { return detail::SplitFile(file, bags, index, absent).read(); })) {
      all.insert(all.end(), folds.begin(), folds.end());
      repeats.push_back(std::move(folds));
    }
  }
  return files.size() > 1 && !detail::tests_a_bag_twice(all) ? detail::Repeats{all} : repeats;
}

void write_splits(const std::filesystem::path& path, const Bags& bags,
                  const std::vector<std::vector<Fold>>& repeats) {
  detail::AtomicFile file(path);
  file.write("bag,repeat,fold,role\n");
  for (std::size_t repeat = 0; repeat < repeats.size(); ++repeat) {
    const std::vector<Fold>& folds = repeats[repeat];
    std::vector<std::size_t> trained(bags.size()), unused(bags.size());
    for (const Fold& fold : folds) {
      require(fold.roles.size() == bags.size(), "split {} has {} roles for {} bags",
              detail::in_quotes(fold.name), fold.roles.size(), bags.size());
      for (std::size_t i = 0; i < bags.size(); ++i) {
        trained[i] += fold.roles[i] == Role::train ? 1 : 0;
        unused[i] += fold.roles[i] == Role::unused ? 1 : 0;
      }
    }
    for (const Fold& fold : folds) {
      // Training goes without saying, unless the bag or the fold would then have no row.
      const bool only_trains = std::none_of(fold.roles.begin(), fold.roles.end(), [](Role role) {
        return role == Role::test || role == Role::validation;
      });
      for (std::size_t i = 0; i < bags.size(); ++i) {
        const bool needs_row = only_trains || (trained[i] == folds.size() && &fold == folds.data());
        if (unused[i] == folds.size() || (fold.roles[i] == Role::train && !needs_row)) continue;
        file.write(fmt::format("{},{},{},{}\n", detail::split_cell(bags[i].id), repeat + 1,
                               detail::split_cell(fold.name), detail::role_name(fold.roles[i])));
      }
    }
  }
  file.commit();
}

}  // namespace milgrad
