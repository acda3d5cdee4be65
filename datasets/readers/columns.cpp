#include <milgrad/datasets/readers/columns.hpp>

#include <charconv>
#include <set>

#include <milgrad/datasets/readers/numbers.hpp>
#include <milgrad/datasets/readers/text.hpp>

namespace milgrad::detail {
namespace {

// The usual names, as `plain_name` spells them. A name in an earlier list wins; two in one list are
// ambiguous.
using Ranks = std::vector<std::string_view>;
constexpr std::string_view patient_names = "caseid case patientid patient subjectid subject donorid donor";
const Ranks bag_names = {
    "bag bagid bagname bagids", "slideid slide slidename wsi moleculename molecule moleculeid",
    "scanid scan seriesid imageid image sampleid sample filename file", patient_names, "id name"};
const Ranks label_names = {"baglabel slidelabel baglabels",
                           "label labels class target diagnosis outcome category"};
const Ranks group_names = {patient_names, "group groupid"};
constexpr std::string_view other_ids =
    "index idx row rowid rownumber level0 instance instanceid instancename tile tileid patch patchid slice "
    "sliceid "
    "conformation conformationname fold split";

bool is_among(const std::string& name, const Ranks& ranks) {
  return std::any_of(ranks.begin(), ranks.end(),
                     [&](std::string_view names) { return is_one_of(name, names); });
}

bool names_an_id_or_label(const std::string& name) {
  const std::string plain = plain_name(name), lower = lower_case(name);
  const bool ends_in_id = lower.size() > 3 && lower.ends_with("id") &&
                          is_one_of(plain_name(lower.substr(lower.size() - 3)), "id");
  return name.empty() || plain.starts_with("unnamed") || plain.ends_with("label") || ends_in_id ||
         name.ends_with("ID") || is_one_of(plain, other_ids) || is_among(plain, bag_names) ||
         is_among(plain, label_names) || is_among(plain, group_names);
}

class ColumnFinder {
 public:
  ColumnFinder(const TextTable& table, const ReadOptions& options, Columns found)
      : table_(table), options_(options), columns_(std::move(found)) {}

  void find_ids() {
    for (const std::string& flag : options_.ignore_columns) used_.insert(flagged(flag, "--ignore-column"));
    const auto take = [&](const std::string& flag, std::string_view option) {
      if (flag.empty()) return std::optional<Index>();
      const Index column = flagged(flag, option);
      require(used_.insert(column).second || option == "--group-column",
              "{} {} is a column that another flag names too", option, flag);
      return std::optional(column);
    };
    columns_.bag = take(options_.bag_column, "--bag-column");
    columns_.label = take(options_.label_column, "--label-column");
    columns_.group = take(options_.group_column, "--group-column");
    if (!columns_.bag) columns_.bag = by_usual_name(bag_names, "--bag-column");
    if (!columns_.label) columns_.label = by_usual_name(label_names, "--label-column");
    if (!columns_.label && named("x").empty()) columns_.label = by_usual_name({"y"}, "--label-column");
    if (!columns_.group) columns_.group = by_usual_name(group_names, "--group-column");
    require(columns_.bag.has_value(),
            "no column has a usual name for the bag (bag, slide_id, ...): give --bag-column, and --no-header "
            "if the first row is data. {}",
            listing());
    require(columns_.label || !options_.labels_required,
            "no column has a usual name for the label (label, class, ...): give --label-column. {}",
            listing());
  }

  void ignore_where_present() {
    for (const std::string& flag : options_.ignore_columns) {
      const std::vector<Index> found =
          is_number(flag) ? std::vector{flagged(flag, "--ignore-column")} : named(plain_name(flag));
      used_.insert(found.begin(), found.end());
    }
  }

  void find_features() {
    find_coordinates();
    const std::set<std::string> wanted(options_.feature_names.begin(), options_.feature_names.end());
    std::vector<std::string> left_out, text;
    for (Index column = 0; column < std::ssize(columns_.names); ++column) {
      if (used_.contains(column)) continue;
      const std::string& name = columns_.names[column];
      const bool is_id = columns_.has_header && names_an_id_or_label(name);
      require(!is_id || !name.empty() || column == 0 || is_blank(column) || is_row_index(column),
              "column {} has values but no name: name it, or give --ignore-column {}", column + 1,
              column + 1);
      if (!wanted.contains(name) && (is_id || (columns_.features.empty() && is_row_index(column)))) {
        left_out.push_back(describe(column));
        continue;
      }
      columns_.features.push_back(column);
    }
    if (!left_out.empty())
      columns_.notes.push_back(
          fmt::format("left out, as an id, a row index or a label: {}", fmt::join(left_out, ", ")));
    if (!options_.feature_names.empty() && columns_.has_header)
      columns_.select_features(options_.feature_names);
    for (const Index column : columns_.features) {
      if (!holds_text(column) || text.size() >= 10) continue;
      text.push_back(fmt::format("{} holds text, such as {}: give --ignore-column {}", describe(column),
                                 in_quotes(table_.cell(columns_.first_row, column)), column + 1));
    }
    require(text.empty(), "the features must be numbers, but {}", fmt::join(text, "; "));
    require(!columns_.features.empty(),
            "no column is left for the features. For a sheet of labels, give its folder of bags as the data, "
            "and the sheet as --labels");
    std::set<std::string> seen;
    for (const std::string& name : columns_.feature_names())
      require(seen.insert(name).second, "two columns are named {}", in_quotes(name));
  }

  const Columns& columns() const { return columns_; }

 private:
  std::string describe(Index column) const {
    return fmt::format("column {}{}", column + 1,
                       columns_.names[column].empty() ? "" : " " + in_quotes(columns_.names[column]));
  }

  std::string listing() const {
    const auto shown = columns_.names.begin() + std::min<Index>(8, std::ssize(columns_.names));
    if (!columns_.has_header)
      return fmt::format("There are {} columns, counted from 1", columns_.names.size());
    return fmt::format("The columns are: {}{}", fmt::join(columns_.names.begin(), shown, ", "),
                       shown != columns_.names.end() ? ", ..." : "");
  }

  std::vector<Index> named(std::string_view names) const {
    std::vector<Index> found;
    for (Index column = 0; column < std::ssize(columns_.names); ++column) {
      if (!used_.contains(column) && is_one_of(plain_name(columns_.names[column]), names))
        found.push_back(column);
    }
    return found;
  }

  /// A whole number is a position, also where a column has it as its name.
  Index flagged(const std::string& flag, std::string_view option) const {
    const std::vector<std::string>& names = columns_.names;
    Index position = 0;
    if (std::from_chars(flag.data(), flag.data() + flag.size(), position).ptr == flag.data() + flag.size()) {
      require(position >= 1 && position <= std::ssize(names), "{} {}: positions go from 1 to {}", option,
              flag, names.size());
      return position - 1;
    }
    auto found = std::find(names.begin(), names.end(), flag);
    if (found == names.end())
      found = std::find_if(names.begin(), names.end(),
                           [&](const std::string& name) { return plain_name(name) == plain_name(flag); });
    require(found != names.end(), "{} {}: there is no such column. {}", option, in_quotes(flag), listing());
    return found - names.begin();
  }

  std::optional<Index> by_usual_name(const Ranks& ranks, std::string_view option) {
    for (const std::string_view names : ranks) {
      const std::vector<Index> found = named(names);
      if (found.empty()) continue;
      if (found.size() > 1)
        fail("{} and {} both fit: choose one with {}", describe(found[0]), describe(found[1]), option);
      used_.insert(found[0]);
      return found[0];
    }
    return std::nullopt;
  }

  /// x and y are a place in a slide, unless they are all there is, or have a z.
  void find_coordinates() {
    const std::vector<Index> x = named("x coordx xcoord coordsx"), y = named("y coordy ycoord coordsy");
    if (x.size() != 1 || y.size() != 1 || !named("z").empty() || columns_.names.size() <= used_.size() + 2)
      return;
    if (std::count(options_.feature_names.begin(), options_.feature_names.end(), columns_.names[x[0]]) > 0)
      return;
    columns_.coordinates = {x[0], y[0]};
    used_.insert({x[0], y[0]});
    columns_.notes.push_back(
        fmt::format("{} and {} are taken for coordinates, not features", describe(x[0]), describe(y[0])));
  }

  /// Counts the rows, or each bag's rows, and is not named like its neighbour, as f1 is like f2.
  bool is_row_index(Index column) const {
    const auto stem = [&](Index i) {
      return columns_.names[i].substr(0, columns_.names[i].find_first_of("0123456789"));
    };
    if (column + 1 == std::ssize(columns_.names) ||
        (columns_.has_header && !columns_.names[column].empty() && stem(column) == stem(column + 1)))
      return false;
    const auto counts_up_within = [&](std::optional<Index> bag) {
      std::map<std::string_view, std::vector<std::string_view>> runs;
      for (Index row = columns_.first_row; row < table_.rows(); ++row)
        runs[bag ? table_.cell(row, *bag) : ""].push_back(table_.cell(row, column));
      const auto all_from = [&](int from) {
        return std::all_of(runs.begin(), runs.end(),
                           [&](const auto& run) { return counts_up(run.second, from); });
      };
      return table_.rows() - columns_.first_row >= std::ssize(runs) + 3 && (all_from(0) || all_from(1));
    };
    return counts_up_within(std::nullopt) || counts_up_within(columns_.bag);
  }

  bool is_blank(Index column) const {
    for (Index row = columns_.first_row; row < table_.rows(); ++row) {
      if (!table_.cell(row, column).empty()) return false;
    }
    return true;
  }

  /// Most of its first rows are words. A stray word is a fault of that cell.
  bool holds_text(Index column) const {
    Index words = 0, numbers = 0;
    for (Index row = columns_.first_row; row < std::min(table_.rows(), columns_.first_row + 20); ++row) {
      const std::string_view cell = table_.cell(row, column);
      if (is_number(cell)) {
        ++numbers;
      } else if (!is_missing(cell)) {
        ++words;
      }
    }
    return words > numbers;
  }

  const TextTable& table_;
  const ReadOptions& options_;
  Columns columns_;
  std::set<Index> used_;
};

ColumnFinder with_ids(const TextTable& table, const ReadOptions& options) {
  const Index usual = table.usual_width().first;
  const auto names_header = [&](Index row) {
    bool bag = false, label = false;
    for (Index column = 0; column < table.width(row); ++column) {
      if (is_number(table.cell(row, column))) continue;
      const std::string name = plain_name(table.cell(row, column));
      bag = bag || is_among(name, bag_names) || (!name.empty() && name == plain_name(options.bag_column));
      label =
          label || is_among(name, label_names) || (!name.empty() && name == plain_name(options.label_column));
    }
    return bag && table.width(row) >= (label ? 2 : usual);
  };
  Columns columns = find_header(table, options.no_header, names_header);
  require(columns.has_header || options.no_header,
          "line {} holds data, not a header: give --no-header, with --bag-column and --label-column as "
          "positions from 1 to {}, "
          "and --ignore-column for any other id",
          table.line(columns.first_row), columns.names.size());
  require(columns.first_row < table.rows(), "there are no rows below the header");
  ColumnFinder finder(table, options, std::move(columns));
  finder.find_ids();
  return finder;
}

}  // namespace

std::vector<std::string> Columns::feature_names() const {
  std::vector<std::string> result;
  for (std::size_t i = 0; has_header && i < features.size(); ++i) result.push_back(names[features[i]]);
  return result;
}

void Columns::select_features(const std::vector<std::string>& wanted) {
  std::multimap<std::string, Index> exact, any_case;
  for (const Index column : features) {
    exact.emplace(names[column], column);
    any_case.emplace(lower_case(names[column]), column);
  }
  std::vector<Index> selected;
  for (const std::string& name : wanted) {
    require(exact.count(name) <= 1, "two columns are named {}", in_quotes(name));
    require(exact.contains(name) || any_case.count(lower_case(name)) == 1,
            "feature column {} is missing: {} features are needed, and there are {}", in_quotes(name),
            wanted.size(), features.size());
    selected.push_back(exact.contains(name) ? exact.find(name)->second
                                            : any_case.find(lower_case(name))->second);
  }
  if (features.size() > selected.size())
    notes.push_back(fmt::format("{} columns that the model does not know are left out",
                                features.size() - selected.size()));
  features = selected;
}

Columns columns_of_table(const TextTable& table, const ReadOptions& options) {
  ColumnFinder finder = with_ids(table, options);
  finder.find_features();
  return finder.columns();
}

Columns columns_of_sheet(const TextTable& table, ReadOptions options) {
  options.ignore_columns.clear();  // they are the bags' own
  return with_ids(table, options).columns();
}

Columns columns_of_bag(const TextTable& table, const ReadOptions& options) {
  ColumnFinder finder(table, options, find_header(table, false, [](Index) { return false; }));
  finder.ignore_where_present();
  finder.find_features();
  return finder.columns();
}

}  // namespace milgrad::detail
