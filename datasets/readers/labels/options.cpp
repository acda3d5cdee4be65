// Options that this data never reads, and new data that is not read as a model's training data was.
#include <milgrad/datasets/readers/labels/audit.hpp>
#include <milgrad/datasets/readers/labels/label_words.hpp>
#include <milgrad/datasets/readers/sources/text.hpp>
#include <milgrad/datasets/readers/tables/column_clues.hpp>
#include <milgrad/datasets/readers/tables/numbers.hpp>

namespace milgrad::app {
namespace {

void refuse_idle_options(const ReadOptions& options, const Reading& reading) {
  for (const std::string& name : options.ignore_columns) {
    require(std::ranges::count(reading.used_columns, name) > 0, "{} {}: no file has such a column",
            option::ignore_columns, in_quotes(name));
  }
  for (const std::string& label : options.keep_labels) {
    require(std::ranges::count(reading.data.classes, class_key(label), class_key) > 0,
            "{} {}: no bag is of that class", option::keep_labels, in_quotes(label));
  }
  require(options.mpp == 0 || reading.has_used_mpp,
          "{} changes nothing, as no file has coordinates in micrometres", option::mpp);
  const bool has_rows = std::ranges::any_of(reading.data.schema.columns, [](const Schema::Column& column) {
    return is_one_of(column.role, "bag patient") && column.file != in_the_ids;
  });
  for (const auto& [name, is_given] : {std::pair(option::no_header, options.no_header),
                                       {option::bag_column, !options.bag_column.empty()},
                                       {option::label_column, !options.label_column.empty()},
                                       {option::group_column, !options.group_column.empty()},
                                       {option::time_column, !options.time_column.empty()},
                                       {option::event_column, !options.event_column.empty()},
                                       {option::censored_column, !options.censored_column.empty()}})
    require(has_rows || !is_given, "{} needs a table or a sheet: give {}", name, option::labels);
}

struct OutcomeColumns {
  /// "event 'os_status' and time 'os_months'"; empty if there are none, or they have no names.
  std::string text;
  /// A name such as `label` or `time` may stand for any outcome, as may a folder's name.
  bool is_specific = false;
};

OutcomeColumns outcome_columns(const Schema& schema) {
  std::set<std::string> names;
  bool is_specific = false;
  for (const Schema::Column& column : schema.columns) {
    if (!is_one_of(column.role, "label time event censored") || is_number(column.name)) continue;
    names.insert(column.role + " " + in_quotes(folded(column.name)));
    const std::string name = plain_name(column.name);
    const bool is_usual = is_among(name, label_names) || is_among(name, time_names) ||
                          is_among(name, event_names) || name == "y" || endpoint_of(name).empty();
    const bool is_no_column = column.name == "the folder's name" || column.name.starts_with("any ");
    is_specific = is_specific || !(is_usual || is_no_column);
  }
  return {fmt::format("{}", fmt::join(names, " and ")), is_specific};
}

void compare_with_training(const ReadOptions& options, Reading& reading) {
  const Schema &trained = options.trained, &own = reading.data.schema;
  if (!trained.columns.empty() && own.level != trained.level)
    reading.audit.add("not-as-trained",
                      fmt::format("the model was trained with {} {}, but here each {} is scored",
                                  option::level, trained.level, own.level));
  const OutcomeColumns before = outcome_columns(trained), now = outcome_columns(own);
  if (before.text.empty() || now.text.empty() || before.text == now.text) return;
  const std::string text =
      fmt::format("the model was trained on {}, but is scored on {}", before.text, now.text);
  const bool is_given =
      !(options.label_column + options.time_column + options.event_column + options.censored_column).empty();
  // Classes with names of their own show that the outcome is the same.
  const bool has_named_classes = std::ranges::any_of(reading.data.classes, [](const std::string& name) {
    return !label_number(name) && !is_one_of(class_key(name), "yes no true false pos neg positive negative");
  });
  if (is_given || !before.is_specific || has_named_classes) {
    reading.audit.add("not-as-trained", text);
    return;
  }
  const bool has_time = reading.data.outcome() == Outcome::time_and_event;
  reading.audit.add("other-outcome", fmt::format("{}. If that is the same outcome, name it with {}", text,
                                                 has_time ? option::time_column : option::label_column));
}

}  // namespace

void check_options(const ReadOptions& options, Reading& reading) {
  refuse_idle_options(options, reading);
  compare_with_training(options, reading);
}

}  // namespace milgrad::app
