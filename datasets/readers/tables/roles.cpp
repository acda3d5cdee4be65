// Which columns hold the bag, its outcome and its patient.
#include <set>
#include <utility>

#include <milgrad/datasets/readers/tables/column_clues.hpp>
#include <milgrad/datasets/readers/tables/numbers.hpp>
#include <milgrad/datasets/readers/text.hpp>

namespace milgrad::detail {
namespace {

class RoleFinder {
 public:
  RoleFinder(const TextTable& table, const ReadOptions& options, Columns& columns)
      : table_(table), options_(options), columns_(columns) {}

  void take_given_columns() {
    for (const std::string& name : options_.ignore_columns)
      used_.insert(columns_.require_column(name, option::ignore_columns));
    columns_.bag = given(options_.bag_column, option::bag_column);
    columns_.label = given(options_.label_column, option::label_column);
    columns_.time = given(options_.time_column, option::time_column);
    columns_.event = given(options_.event_column, option::event_column);
    if (!options_.group_column.empty())
      used_.insert(*(columns_.group = columns_.require_column(options_.group_column, option::group_column)));
    for (const std::string& name : options_.bag_columns)
      columns_.asked[name] = columns_.require_column(name, option::bag_columns);
    for (const std::string& condition : options_.where)
      columns_.asked[column_in(condition)] = columns_.require_column(column_in(condition), option::where);
  }

  void find_bag(const BagIndex* bags) {
    if (!columns_.bag && bags != nullptr) columns_.bag = by_cells(*bags);
    if (!columns_.bag) columns_.bag = by_usual_name(bag_names, option::bag_column);
    if (!columns_.bag) columns_.bag = patient_column();
    if (!columns_.bag) {
      fail("no column has a usual name for the bag (bag, slide_id, ...): give {}{}. {}", option::bag_column,
           options_.no_header ? "" : fmt::format(", and {} if the first row is data", option::no_header),
           columns_.listing());
    }
    used_.insert(*columns_.bag);
  }

  void find_outcome() {
    if (options_.task == "survival") {
      if (!columns_.time) columns_.time = by_usual_name(time_names, option::time_column);
      if (!columns_.event) columns_.event = by_usual_name(event_names, option::event_column);
    } else {
      if (!columns_.label) columns_.label = by_usual_name(label_names, option::label_column);
      if (!columns_.label && named("x").empty()) columns_.label = by_usual_name({"y"}, option::label_column);
    }
    if (columns_.has_outcome() || !options_.labels_required) return;
    if (options_.task == "survival")
      fail("survival needs two columns: give {} and {}. {}", option::time_column, option::event_column,
           columns_.listing());
    fail("no column has a usual name for the label (label, class, ...): give {}. {}", option::label_column,
         columns_.listing());
  }

  /// A column that was given is the patient, unless it is a site, or another column ties bags as patients.
  void find_patient() {
    const std::optional<Index> given = columns_.group;
    if (!given || !names_a_patient(columns_.names[*given])) columns_.patient = patient_column();
    if (given && !names_a_site(columns_.names[*given]) &&
        (!columns_.patient || different_cells(*columns_.patient) >= different_cells(*columns_.bag)))
      columns_.patient = std::exchange(columns_.group, std::nullopt);
    if (!given &&
        !(columns_.patient && is_one_of(plain_name(columns_.names[*columns_.patient]), first_patient_names)))
      columns_.group = by_usual_name({"group groupid"}, option::group_column);
  }

  void note_roles() {
    std::string note = "the bag is " + columns_.describe(*columns_.bag);
    for (const auto& [role, column] : {std::pair("label", columns_.label),
                                       {"time", columns_.time},
                                       {"event", columns_.event},
                                       {"patient", columns_.patient},
                                       {"group", columns_.group}}) {
      if (column) note += fmt::format(", the {} {}", role, columns_.describe(*column));
    }
    columns_.notes.push_back(note);
  }

 private:
  std::optional<Index> given(const std::string& name, OptionName option) {
    if (name.empty()) return std::nullopt;
    const Index column = columns_.require_column(name, option);
    require(used_.insert(column).second, "{} {} is a column that another option names too", option, name);
    return column;
  }

  std::vector<Index> unused_with(const std::function<bool(const std::string& name)>& fits) const {
    std::vector<Index> found;
    for (Index column = 0; column < std::ssize(columns_.names); ++column) {
      if (!used_.contains(column) && fits(columns_.names[column])) found.push_back(column);
    }
    return found;
  }

  std::vector<Index> named(std::string_view names) const {
    return unused_with([&](const std::string& name) { return is_one_of(plain_name(name), names); });
  }

  [[noreturn]] void ask(Index one, Index other, OptionName option) const {
    fail("{} and {} both fit: choose one with {}", columns_.describe(one), columns_.describe(other), option);
  }

  std::optional<Index> by_usual_name(const Ranks& ranks, OptionName option) {
    for (const std::string_view names : ranks) {
      const std::vector<Index> found = named(names);
      if (found.empty()) continue;
      if (found.size() > 1) ask(found[0], found[1], option);
      used_.insert(found[0]);
      return found[0];
    }
    return std::nullopt;
  }

  std::size_t different_cells(Index column) const {
    std::set<std::string_view> cells;
    for (Index row = columns_.first_row; row < table_.rows(); ++row) cells.insert(table_.cell(row, column));
    return cells.size();
  }

  /// Of several, the one that ties the most bags: a `case_id` may only repeat the slide's. One with two
  /// values for many rows is no patient, but "case or control".
  std::optional<Index> patient_column() const {
    std::optional<std::tuple<std::size_t, bool, Index>> best;
    for (const Index column : unused_with(names_a_patient)) {
      const std::string& name = columns_.names[column];
      const bool is_first_name = is_one_of(plain_name(name), first_patient_names);
      const bool is_feature =
          std::count(options_.feature_names.begin(), options_.feature_names.end(), name) > 0;
      const std::size_t values = different_cells(column);
      const bool is_doubtful = !is_first_name || plain_name(name) == "case" || columns_.group;
      const bool is_a_flag = is_doubtful && values <= 2 && columns_.bag && different_cells(*columns_.bag) > 8;
      if (is_feature || is_a_flag || is_blank(table_, columns_, column)) continue;
      const std::tuple rank(values, !is_first_name, column);
      if (!best || rank < *best) best = rank;
    }
    return best ? std::optional(std::get<2>(*best)) : std::nullopt;
  }

  /// The one of these columns that names the most bags, if any does. Equals must name the same ones.
  std::optional<Index> naming_most(const std::vector<Index>& candidates,
                                   const std::function<BagIndex::Positions(std::string_view)>& find) const {
    Index best = 0, rival = 0;
    std::vector<BagIndex::Positions> best_rows;
    std::size_t most = 0;
    for (const Index column : candidates) {
      std::vector<BagIndex::Positions> rows;
      std::set<std::size_t> bags;
      for (Index row = columns_.first_row; row < table_.rows(); ++row) {
        rows.push_back(find(table_.cell(row, column)));
        bags.insert(rows.back().begin(), rows.back().end());
      }
      if (bags.size() == most && most > 0 && rows != best_rows) rival = column;
      if (bags.size() <= most) continue;
      most = bags.size();
      best = rival = column;
      best_rows = rows;
    }
    if (rival != best) ask(best, rival, option::bag_column);
    return most > 0 ? std::optional(best) : std::nullopt;
  }

  /// A column with a usual name that names bags; else any that does; else one that names their patients.
  /// Plain numbers, which may be ages or row numbers, need a name that suggests an id.
  std::optional<Index> by_cells(const BagIndex& bags) const {
    const auto bag = [&](std::string_view cell) { return bags.bag(cell); };
    for (const std::string_view names : bag_names) {
      if (const auto column = naming_most(named(names), bag)) return column;
    }
    std::vector<Index> others = unused_with([](const std::string&) { return true; });
    std::erase_if(others, [&](Index column) {
      const std::string name = plain_name(columns_.names[column]);
      return !name.ends_with("id") && !names_a_patient(name) &&
             typical_word(table_, columns_, column).empty();
    });
    std::optional<Index> column = naming_most(others, bag);
    require(!column || bags.bag(columns_.names[*column]).empty(),
            "the first row names a bag, so it is no header: give {}, and {} as a position from 1",
            option::no_header, option::label_column);
    if (!column)
      column = naming_most(others, [&](std::string_view cell) { return bags.bags_of_patient(cell); });
    return column;
  }

  const TextTable& table_;
  const ReadOptions& options_;
  Columns& columns_;
  std::set<Index> used_;
};

}  // namespace

void find_roles(const TextTable& table, const ReadOptions& options, const BagIndex* bags, Columns& columns) {
  RoleFinder finder(table, options, columns);
  finder.take_given_columns();
  finder.find_bag(bags);
  finder.find_outcome();
  finder.find_patient();
  finder.note_roles();
}

}  // namespace milgrad::detail
