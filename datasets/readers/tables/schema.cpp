// The one step that decides what each column means. An option comes first, then the column that a model was
// trained on, then the usual names. Where two columns fit, it refuses and names the option.
#include <utility>

#include <milgrad/datasets/readers/sources/text.hpp>
#include <milgrad/datasets/readers/tables/column_clues.hpp>
#include <milgrad/datasets/readers/tables/numbers.hpp>

namespace milgrad::app {
namespace {

constexpr std::size_t most_kept_columns = 256;  // every copy of a bag carries them

class RoleFinder {
 public:
  RoleFinder(const TextTable& table, const ReadOptions& options, Columns& columns)
      : table_(table), options_(options), columns_(columns) {}

  void take_given_columns() {
    for (const std::string& name : options_.ignore_columns) {
      // Where there is a sheet too, the column may be the other file's.
      if (options_.labels.empty() || find_column(columns_.names, name))
        set_aside(columns_.require_column(name, option::ignore_columns));
    }
    columns_.bag = given(options_.bag_column, option::bag_column);
    columns_.label = given(options_.label_column, option::label_column);
    columns_.time = given(options_.time_column, option::time_column);
    columns_.one_means_censored = !options_.censored_column.empty();
    columns_.event = columns_.one_means_censored ? given(options_.censored_column, option::censored_column)
                                                 : given(options_.event_column, option::event_column);
    if (!options_.group_column.empty())
      used_.insert(*(columns_.group = columns_.require_column(options_.group_column, option::group_column)));
    for (const std::string& name : options_.bag_columns) {
      const Index column = columns_.require_column(name, option::bag_columns);
      columns_.asked[is_number(name) ? name : columns_.names[column]] = column;
    }
    for (const std::string& condition : options_.where)
      columns_.conditions.push_back(columns_.require_column(column_in(condition), option::where));
    if (columns_.time || columns_.event) return;  // its partner may have been ignored in training
    for (const Schema::Column& known : options_.trained.columns) {
      const std::optional<Index> column = find_column(columns_.names, known.name);
      const bool has_a_role_too =
          std::ranges::count(options_.trained.columns, known.name, &Schema::Column::name) > 1;
      if (known.role == "ignored" && column && !used_.contains(*column) && !has_a_role_too)
        set_aside(*column);
    }
  }

  void find_bag(const BagIndex* bags) {
    if (!columns_.bag && bags != nullptr) columns_.bag = by_cells(*bags);
    if (!columns_.bag) columns_.bag = trained("bag");
    if (!columns_.bag) columns_.bag = by_usual_name(bag_names, option::bag_column);
    if (!columns_.bag) columns_.bag = patient_column();
    if (!columns_.bag) {
      fail("no column has a usual name for the bag (bag, slide_id, ...): give {}{}. {}", option::bag_column,
           options_.no_header ? "" : fmt::format(", and {} if the first row is data", option::no_header),
           columns_.listing());
    }
    used_.insert(*columns_.bag);
    columns_.lists_patients = bags != nullptr;
    for (Index row = columns_.first_row; columns_.lists_patients && row < table_.rows(); ++row)
      columns_.lists_patients = bags->bag(table_.cell(row, *columns_.bag)).empty();
  }

  void find_label() {
    if (!columns_.label) columns_.label = trained("label");
    if (!columns_.label) columns_.label = by_usual_name(label_names, option::label_column);
    if (!columns_.label && named("x").empty()) columns_.label = by_usual_name({"y"}, option::label_column);
    require(columns_.label || !options_.labels_required,
            "no column has a usual name for the label (label, class, ...): give {}. {}", option::label_column,
            columns_.listing());
  }

  void find_time_and_event() {
    std::optional<Index>&time = columns_.time, &event = columns_.event;
    const bool is_asked_for = time || event;
    if (!is_asked_for) {
      time = trained("time");
      event = trained("censored");
      columns_.one_means_censored = event.has_value();
      if (!event) event = trained("event");
    }
    if (!time && !event) time = by_usual_name(time_names, option::time_column);
    find_times_in_two_columns();
    if (time && !event) event = partner_of(*time, time_names, event_names, event_words, option::event_column);
    if (event && !time) time = partner_of(*event, event_names, time_names, time_words, option::time_column);
    require(columns_.has_outcome() || !(options_.labels_required || is_asked_for),
            "survival needs a time and the event of the same endpoint: give {} and {}, or {} where 1 means "
            "censored. {}",
            option::time_column, option::event_column, option::censored_column, columns_.listing());
  }

  /// A column that was given is the patient, unless it is a site, or another column ties bags as patients.
  void find_patient() {
    if (!columns_.group && options_.trained.level == "patient") columns_.group = trained("patient");
    const std::optional<Index> given = columns_.group;
    if (!given || !names_a_patient(columns_.names[*given])) columns_.patient = patient_column();
    if (given && !names_a_site(columns_.names[*given]) &&
        (!columns_.patient || different_cells(*columns_.patient) >= different_cells(*columns_.bag)))
      columns_.patient = std::exchange(columns_.group, std::nullopt);
    if (!given &&
        !(columns_.patient && is_one_of(plain_name(columns_.names[*columns_.patient]), first_patient_names)))
      columns_.group = by_usual_name({"group groupid"}, option::group_column);
  }

 private:
  void set_aside(Index column) {
    used_.insert(column);
    columns_.set_aside.insert(column);
  }

  /// GDC and TCGA have the dead's times in one column, and the living's in another.
  void find_times_in_two_columns() {
    const auto find = [&](std::optional<Index> known, std::string_view parts) {
      if (known && has_part(columns_.names[*known], parts)) return known;
      const std::vector<Index> found =
          unused_with([&](const std::string& name) { return has_part(name, parts); });
      return found.size() == 1 ? std::optional(found[0]) : std::nullopt;
    };
    std::optional<Index>&time = columns_.time, &event = columns_.event;
    const std::optional<Index> death = find(time, "daystodeath deathdaysto");
    const std::optional<Index> last = find(time, "daystolastfollowup lastcontactdaysto");
    const std::optional<Index> status = event ? event : find(event, "vitalstatus");
    if (!death || !last || !status || (time && time != death && time != last)) return;
    const std::string endpoint = endpoint_of(columns_.names[*status]);
    if (!endpoint.ends_with("vital") &&
        !(time && (endpoint.empty() || is_one_of(endpoint, "os death dead died deceased"))))
      return;
    time = death;
    event = status;
    columns_.follow_up = last;
    used_.insert({*death, *last, *status});
  }

  std::optional<Index> given(const std::string& name, OptionName option) {
    if (name.empty()) return std::nullopt;
    const Index column = columns_.require_column(name, option);
    require(used_.insert(column).second, "{} {} is a column that another option names too", option, name);
    return column;
  }

  /// By its name only, since positions shift where new data has no labels.
  std::optional<Index> trained(std::string_view role) {
    for (const Schema::Column& known : options_.trained.columns) {
      const std::optional<Index> column = find_column(columns_.names, known.name);
      if (known.role == role && !is_number(known.name) && column && used_.insert(*column).second)
        return column;
    }
    return std::nullopt;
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

  std::optional<Index> only(const std::vector<Index>& found, OptionName option) const {
    if (found.size() > 1)
      fail("{} and {} both fit: choose one with {}", columns_.describe(found[0]), columns_.describe(found[1]),
           option);
    return found.empty() ? std::nullopt : std::optional(found[0]);
  }

  std::optional<Index> by_usual_name(const Ranks& ranks, OptionName option) {
    for (const std::string_view names : ranks) {
      if (const auto column = only(named(names), option)) return *used_.insert(*column).first;
    }
    return std::nullopt;
  }

  /// The event of a time, or the time of an event: the column that names the same endpoint. A usual name will
  /// do if one of the two names no endpoint, and no other column is `like_known` and could be its partner.
  std::optional<Index> partner_of(Index known, const Ranks& like_known, const Ranks& usual,
                                  std::string_view words, OptionName option) {
    const std::string endpoint = endpoint_of(columns_.names[known]);
    const auto is_own = [&](const std::string& name) {
      return !endpoint.empty() && endpoint_of(name) == endpoint && !has_part(name, "censor") &&
             (has_part(name, words) || plain_name(name) == endpoint);
    };
    if (const auto own = only(unused_with(is_own), option)) return own;
    const std::optional<Index> column = by_usual_name(usual, option);
    const std::string other = column ? endpoint_of(columns_.names[*column]) : "";
    const auto is_rival = [&](const std::string& name) { return is_among(plain_name(name), like_known); };
    const bool fits =
        other == endpoint || ((other.empty() || endpoint.empty()) && unused_with(is_rival).empty());
    return fits ? column : std::nullopt;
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
      const bool may_be_a_flag = !is_first_name || plain_name(name) == "case" || columns_.group;
      const bool is_a_flag =
          may_be_a_flag && values <= 2 && columns_.bag && different_cells(*columns_.bag) > 8;
      if (is_feature || is_a_flag || is_blank(table_, columns_, column)) continue;
      const std::tuple rank(values, !is_first_name, column);
      if (!best || rank < *best) best = rank;
    }
    return best ? std::optional(std::get<2>(*best)) : std::nullopt;
  }

  /// The first of these columns that names the most bags, if any does. It must name all that the others do,
  /// and in the same rows if they name as many.
  std::optional<Index> naming_most(const std::vector<Index>& candidates,
                                   const std::function<BagIndex::Positions(std::string_view)>& find) const {
    std::vector<Index> best;
    std::map<std::size_t, Index> best_rows;  // by the bag
    for (const Index column : candidates) {
      std::map<std::size_t, Index> rows;
      for (Index row = columns_.first_row; row < table_.rows(); ++row) {
        for (const std::size_t bag : find(table_.cell(row, column))) rows[bag] = row;
      }
      if (rows.size() > best_rows.size()) {
        best.insert(best.begin(), column);
        std::swap(rows, best_rows);
      }
      const auto is_named = [&](const auto& entry) { return best_rows.contains(entry.first); };
      if (!std::all_of(rows.begin(), rows.end(), is_named) ||
          (rows.size() == best_rows.size() && rows != best_rows))
        return only({best[0], best[0] == column ? best[1] : column}, option::bag_column);
    }
    return best.empty() ? std::nullopt : std::optional(best[0]);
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

void infer_schema(const TextTable& table, const std::string& file, const ReadOptions& options,
                  const BagIndex* bags, std::vector<std::string> other_uses, Columns& columns,
                  Reading& reading) {
  RoleFinder finder(table, options, columns);
  finder.take_given_columns();
  finder.find_bag(bags);
  if (reading.data.outcome() == Outcome::time_and_event) {
    finder.find_time_and_event();
  } else {
    finder.find_label();
  }
  finder.find_patient();
  std::erase_if(other_uses, is_number);  // a position is the sheet's alone
  if (bags == nullptr) {
    set_aside_bag_columns(table, options, other_uses, columns, reading);
    find_features(table, options, other_uses, columns);
  }

  std::set<Index> of_instances(columns.features.begin(), columns.features.end());
  of_instances.insert(columns.coordinates.begin(), columns.coordinates.end());
  for (Index i = 0; i < std::ssize(columns.names) && columns.kept.size() < most_kept_columns; ++i) {
    if (i != columns.bag && !of_instances.contains(i) && !columns.names[i].empty())
      columns.kept.emplace(columns.names[i], i);
  }
  columns.has_classes = reading.data.has_classes();
  columns.decimal_mark = decimal_mark(table, columns);
  declare_columns(table, columns, file, options, reading);
}

}  // namespace milgrad::app
