#include <milgrad/datasets/readers/columns.hpp>

#include <charconv>
#include <set>

#include <milgrad/datasets/readers/column_clues.hpp>
#include <milgrad/datasets/readers/numbers.hpp>
#include <milgrad/datasets/readers/text.hpp>

namespace milgrad::detail {
namespace {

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
            "no column has a usual name for the bag (bag, slide_id, ...): give --bag-column{}. {}",
            options_.no_header ? "" : ", and --no-header if the first row is data", listing());
    require(columns_.label || !options_.labels_required,
            "no column has a usual name for the label (label, class, ...): give --label-column. {}",
            listing());
  }

  void note_ids() {
    std::string note = "the bag is " + describe(columns_.bag.value());
    if (columns_.label) note += ", the label " + describe(*columns_.label);
    if (columns_.group) note += ", the patient " + describe(*columns_.group);
    columns_.notes.push_back(note);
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
      require(!is_id || !name.empty() || column == 0 || is_blank(table_, columns_, column) ||
                  is_row_index(table_, columns_, column),
              "column {} has values but no name: name it, or give --ignore-column {}", column + 1,
              column + 1);
      if (!wanted.contains(name) &&
          (is_id || (columns_.features.empty() && is_row_index(table_, columns_, column)))) {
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
      const std::string_view word = typical_word(table_, columns_, column);
      if (word.empty() || text.size() >= 10) continue;
      text.push_back(fmt::format("{} holds text, such as {}: give --ignore-column {}", describe(column),
                                 in_quotes(word), column + 1));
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
  require(columns.first_row < table.rows(), "there are no rows below the header");
  require(columns.has_header || options.no_header,
          "line {} holds data, not a header: give --no-header, with --bag-column and --label-column as "
          "positions from 1 to {}, "
          "and --ignore-column for any other id",
          table.line(columns.first_row), columns.names.size());
  ColumnFinder finder(table, options, std::move(columns));
  finder.find_ids();
  finder.note_ids();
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
            "feature column {} is missing: {} features are needed, and there are {}, the first named {}",
            in_quotes(name), wanted.size(), features.size(),
            in_quotes(features.empty() ? "" : names[features[0]]));
    selected.push_back(exact.contains(name) ? exact.find(name)->second
                                            : any_case.find(lower_case(name))->second);
  }
  const std::set<Index> known(selected.begin(), selected.end());
  std::vector<std::string> unknown;
  for (const Index column : features) {
    if (!known.contains(column) && unknown.size() < 8) unknown.push_back(in_quotes(names[column]));
  }
  if (!unknown.empty())
    notes.push_back(fmt::format("the model uses {} of the {} feature columns, and not: {}", selected.size(),
                                features.size(), fmt::join(unknown, ", ")));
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
