// Which bags are used.
#include <array>

#include <milgrad/datasets/readers/labels/audit.hpp>
#include <milgrad/datasets/readers/labels/cells.hpp>
#include <milgrad/datasets/readers/labels/label_words.hpp>
#include <milgrad/datasets/readers/sources/text.hpp>

namespace milgrad::app {
namespace {

/// Keys that are classes here, though they would be missing labels elsewhere.
std::set<std::string> declared_classes(const ReadOptions& options, const std::vector<Record>& records) {
  std::set<std::string> keys;
  for (const auto* list : {&options.keep_labels, &options.classes}) {
    for (const std::string& label : *list) keys.insert(class_key(label));
  }
  keys.insert(class_key(options.positive));
  for (const Record& record : records) {
    if (!record.label.empty() && record.label.find_first_not_of('+') == std::string::npos) keys.insert("-");
  }
  keys.erase("");
  return keys;
}

/// New data for a model need not have every label that a rule lists.
void merge_classes(const ReadOptions& options, Reading& reading) {
  Schema& schema = reading.data.schema;
  schema.merged_classes =
      options.merged_classes.empty() ? options.trained.merged_classes : options.merged_classes;
  std::set<std::string> present;
  for (const Record& record : reading.records) present.insert(record.label);
  std::map<std::string, std::string> merged;
  for (const std::string& rule : schema.merged_classes) {
    for (const std::string& key :
         listed_values(option::merged_classes, rule, present, options.labels_required))
      require(merged.emplace(key, trimmed(column_in(rule))).second, "{} lists {} twice",
              option::merged_classes, in_quotes(key));
  }
  for (Record& record : reading.records) {
    if (merged.contains(class_key(record.label))) record.label = merged[class_key(record.label)];
  }
}

void require_something_to_learn(const Reading& reading) {
  const Dataset& data = reading.data;
  std::set<double> values;
  for (const Specimen& bag : reading.bags) {
    if (!bag.target.empty()) values.insert(bag.target.back());
  }
  require(data.outcome() != Outcome::value || values.size() != 1, "all bags have the same label");
  require(data.outcome() != Outcome::time_and_event || values != std::set{0.0},
          "no bag has an event: all are censored");
}

/// A sheet may have times only for the dead. Without the others, the cohort would be another one.
void refuse_to_skip_an_outcome(Reading& reading) {
  const std::vector<Schema::Column>& columns = reading.data.schema.columns;
  const auto event = std::ranges::find_if(
      columns, [](const Schema::Column& column) { return is_one_of(column.role, "event censored"); });
  if (event == columns.end()) return;
  struct Tally {
    std::string word;
    std::size_t bags = 0, without_time = 0;
  };
  std::array<Tally, 2> tallies;
  for (std::size_t i = 0; i < reading.bags.size(); ++i) {
    const Specimen& bag = reading.bags[i];
    const auto cell = bag.columns.find(event->name);
    if (!reading.records[i].is_picked || cell == bag.columns.end()) continue;
    const std::optional<bool> is_one = event_named(cell->second);
    if (!is_one) continue;
    Tally& tally = tallies[*is_one ? 1 : 0];
    tally.word = cell->second;
    ++tally.bags;
    tally.without_time += bag.target.empty() ? 1 : 0;
  }
  for (std::size_t k = 0; k < 2; ++k) {
    const Tally &own = tallies[k], &other = tallies[1 - k];
    if (own.without_time < 3 || 2 * own.without_time < own.bags || 4 * other.without_time > other.bags)
      continue;
    reading.audit.add(
        "skipped-outcome",
        fmt::format("{} of the {} bags with {} in column {} have no time, and would be left out. "
                    "Put the times of events and of the censored in one column, and give it as {}",
                    own.without_time, own.bags, in_quotes(own.word), in_quotes(event->name),
                    option::time_column));
  }
}

}  // namespace

void report_lacking(const std::vector<std::string>& ids, const std::string& lack, const ReadOptions& options,
                    Reading& reading, const std::string& advice) {
  if (ids.empty()) return;
  const std::string count = counted(ids.size(), "bag"),
                    summary = fmt::format("{} with {}: {}", count, lack, in_quotes(ids));
  if (!options.skip_missing && !options.labels_required) return reading.notes.push_back(summary);
  std::vector<std::string>& lines = options.skip_missing ? reading.skipped : reading.problems;
  for (const std::string& id : ids) lines.push_back(fmt::format("bag {} has {}", in_quotes(id), lack));
  if (options.skip_missing) {
    reading.audit.add("skipped", "left out " + summary, ids);
    return;
  }
  lines[lines.size() - ids.size()] +=
      fmt::format(" ({} in all): {} leaves such bags out{}", count, option::skip_missing, advice);
}

void select_bags(const ReadOptions& options, Reading& reading) {
  const bool has_classes = reading.data.has_classes(),
             has_time = reading.data.outcome() == Outcome::time_and_event;
  require(reading.has_labels || !options.labels_required,
          "the bags have no labels: give {} with a sheet that has the columns slide_id and {}",
          option::labels, has_time ? "time and event" : "label");
  merge_classes(options, reading);
  const std::set<std::string> declared = declared_classes(options, reading.records);
  if (has_time && options.skip_missing) refuse_to_skip_an_outcome(reading);
  const bool skips_ungrouped =
      options.skip_missing && options.labels_required && !options.allow.contains("no-patient");
  Specimens bags;
  std::vector<Record> records;
  std::map<std::string, std::vector<std::string>> unlabelled;
  std::vector<std::string> empty, ungrouped;
  for (std::size_t i = 0; i < reading.records.size(); ++i) {
    Specimen& bag = reading.bags[i];
    Record& record = reading.records[i];
    if (!record.is_picked) continue;
    const bool lacks_label =
        has_classes ? is_missing_label(record.label) && !declared.contains(class_key(record.label))
                    : bag.target.empty() && !record.has_wrong_target;
    if (lacks_label && reading.has_labels) {
      unlabelled[has_classes ? record.label : ""].push_back(bag.id);
      if (options.skip_missing) continue;
      record.label.clear();
    }
    if (record.is_empty && options.skip_missing) {
      empty.push_back(bag.id);
      continue;
    }
    if (skips_ungrouped && lacks_group(record, reading)) {
      ungrouped.push_back(bag.id);
      continue;
    }
    bags.push_back(std::move(bag));
    records.push_back(std::move(record));
  }
  reading.bags = std::move(bags);
  reading.records = std::move(records);
  const std::string lack = has_time ? "a missing time or event" : "a missing label";
  for (const auto& [word, ids] : unlabelled) {
    const std::string advice =
        fmt::format("; if it is a class, give {} {}", option::keep_labels, shell_word(word));
    report_lacking(ids, word.empty() ? lack : lack + ", " + in_quotes(word), options, reading,
                   word.empty() ? "" : advice);
  }
  report_lacking(empty, "an empty file", options, reading);
  report_lacking(ungrouped, "no " + reading.data.group_noun, options, reading);
  require(!reading.bags.empty(), "no bag is left that has both a file and a label");
  if (options.labels_required) require_something_to_learn(reading);
}

}  // namespace milgrad::app
