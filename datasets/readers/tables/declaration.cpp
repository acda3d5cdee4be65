// What was decided about a file's columns goes into the Schema, where the user sees it and a model keeps it.
#include <milgrad/datasets/readers/labels/label_words.hpp>
#include <milgrad/datasets/readers/sources/text.hpp>
#include <milgrad/datasets/readers/tables/column_clues.hpp>
#include <milgrad/datasets/readers/tables/numbers.hpp>

namespace milgrad::app {
namespace {

/// The names of columns that the user gave may speak against it.
void question_given_events(const TextTable& table, const Columns& columns, const ReadOptions& options,
                           Reading& reading) {
  if ((options.event_column + options.censored_column).empty()) return;
  const std::string &time = columns.names[*columns.time], &event = columns.names[*columns.event];
  const bool says_censored = has_part(event, "censor") || has_word(event, "cens cnsr alive living survived");
  const bool says_event = !says_censored && has_word(event, "event dead death died deceased");
  const bool is_negated = has_word(event, "no not non uncensored");
  bool has_flags = false;  // words such as "dead" leave no doubt
  for (Index row = columns.first_row; !has_flags && row < table.rows(); ++row)
    has_flags = is_one_of(class_key(table.cell(row, *columns.event)), "1 0 true false yes no y n");
  if (has_flags && !is_negated && (columns.one_means_censored ? says_event : says_censored)) {
    const OptionName other = says_event ? option::event_column : option::censored_column;
    reading.audit.add(
        "reversed-event",
        fmt::format("1 in column {} is read as {}, but the name says the opposite: give {} instead",
                    in_quotes(event), says_event ? "censored" : "an event", other));
  }
  if (is_one_of(endpoint_of(time), endpoint_names) && is_one_of(endpoint_of(event), endpoint_names) &&
      endpoint_of(time) != endpoint_of(event)) {
    reading.audit.add("mixed-endpoints", fmt::format("{} and {} are of different endpoints: give {} alone",
                                                     in_quotes(time), in_quotes(event), option::time_column));
  }
}

}  // namespace

void declare_columns(const TextTable& table, const Columns& columns, const std::string& file,
                     const ReadOptions& options, Reading& reading) {
  for (const auto& [role, column] : {std::pair(columns.lists_patients ? "patient" : "bag", columns.bag),
                                     {"label", columns.label},
                                     {"time", columns.time},
                                     {"follow-up", columns.follow_up},
                                     {columns.one_means_censored ? "censored" : "event", columns.event},
                                     {"patient", columns.patient},
                                     {"group", columns.group}}) {
    if (!column) continue;
    const std::string& name = columns.names[*column];
    reading.data.schema.columns.push_back({role, name.empty() ? std::to_string(*column + 1) : name, file});
  }
  for (const std::string& given : options.ignore_columns) {
    const std::optional<Index> column = find_column(columns.names, given);
    if (!column) continue;
    reading.used_columns.push_back(given);
    // New data must not give it the role that its name suggests. A sheet of images has its own ignored by
    // position.
    const std::string& name = columns.names[*column];
    const bool suggests_role = names_an_id_or_label(name) || names_an_endpoint(name, Outcome::time_and_event);
    if (suggests_role && !name.empty() && !(is_number(given) && !options.instances.empty()))
      reading.data.schema.columns.push_back({"ignored", name, file});
  }
  reading.notes.insert(reading.notes.end(), columns.notes.begin(), columns.notes.end());
  reading.has_labels = reading.has_labels || columns.has_outcome();
  if (columns.group) reading.data.group_noun = folded(columns.names[*columns.group]);
  if (columns.group && !names_a_site(reading.data.group_noun)) reading.data.group_noun = "group";
  if (columns.time && columns.event) question_given_events(table, columns, options, reading);
}

}  // namespace milgrad::app
