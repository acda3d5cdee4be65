// Which bags are used.
#include <set>

#include <milgrad/datasets/readers/labels/label_words.hpp>
#include <milgrad/datasets/readers/reading.hpp>
#include <milgrad/datasets/readers/text.hpp>

namespace milgrad::detail {
namespace {

/// Keys that are classes here, though they would be missing labels elsewhere.
std::set<std::string> vouched_labels(const ReadOptions& options, const std::vector<Record>& records) {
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

void report_unlabelled(const std::map<std::string, std::vector<std::string>>& ids_by_word,
                       const ReadOptions& options, Reading& reading) {
  for (const auto& [word, ids] : ids_by_word) {
    std::string label = options.task == "survival" ? "a missing time or event" : "a missing label";
    if (!word.empty()) label += ", " + in_quotes(word);
    const std::string or_a_class =
        word.empty() ? ""
                     : fmt::format("; if it is a class, give {} {}", option::keep_labels, shell_word(word));
    if (options.skip_missing) {
      for (const std::string& id : ids)
        reading.skipped.push_back(fmt::format("bag {} has {}", in_quotes(id), label));
      reading.warnings.push_back(
          fmt::format("left out {} with {}: {}", counted(ids.size(), "bag"), label, in_quotes(ids)));
    } else if (options.labels_required) {
      reading.problems.push_back(fmt::format("bag {} has {} ({} in all): {} leaves such bags out{}",
                                             in_quotes(ids[0]), label, counted(ids.size(), "bag"),
                                             option::skip_missing, or_a_class));
      for (std::size_t i = 1; i < ids.size(); ++i)
        reading.problems.push_back(fmt::format("bag {} has {}", in_quotes(ids[i]), label));
    } else {
      reading.notes.push_back(
          fmt::format("{} with {}: {}", counted(ids.size(), "bag"), label, in_quotes(ids)));
    }
  }
}

void require_something_to_learn(const Dataset& data) {
  std::set<double> values;
  for (const Bag& bag : data.bags) {
    if (!bag.target.empty()) values.insert(bag.target.back());
  }
  require(data.task != "regression" || values.size() != 1, "all bags have the same label");
  require(data.task != "survival" || values != std::set{0.0}, "no bag has an event: all are censored");
}

}  // namespace

void select_bags(const ReadOptions& options, Reading& reading) {
  require(reading.has_labels || !options.labels_required,
          "the bags have no labels: give {} with a sheet that has the columns slide_id and {}",
          option::labels, options.task == "survival" ? "time and event" : "label");
  const std::set<std::string> vouched = vouched_labels(options, reading.records);
  const bool has_classes = options.task == "classification";
  Bags bags;
  std::vector<Record> records;
  std::map<std::string, std::vector<std::string>> unlabelled;
  std::vector<std::string> empty;
  for (std::size_t i = 0; i < reading.records.size(); ++i) {
    Bag& bag = reading.data.bags[i];
    Record& record = reading.records[i];
    if (!record.is_picked) continue;
    const bool lacks_label =
        has_classes ? is_missing_label(record.label) && !vouched.contains(class_key(record.label))
                    : bag.target.empty() && !record.has_wrong_target;
    if (lacks_label && reading.has_labels) {
      unlabelled[has_classes ? record.label : ""].push_back(bag.id);
      if (options.skip_missing) continue;
      record.label.clear();
    }
    if (record.is_empty && options.skip_missing) {
      empty.push_back(bag.id);
      reading.skipped.push_back(fmt::format("bag {} is empty", in_quotes(bag.id)));
      continue;
    }
    bags.push_back(std::move(bag));
    records.push_back(std::move(record));
  }
  reading.data.bags = std::move(bags);
  reading.records = std::move(records);
  report_unlabelled(unlabelled, options, reading);
  if (!empty.empty())
    reading.warnings.push_back(
        fmt::format("left out {}: {}", counted(empty.size(), "empty bag"), in_quotes(empty)));
  require(!reading.data.bags.empty(), "no bag is left that has both a file and a label");
  if (options.labels_required) require_something_to_learn(reading.data);
}

}  // namespace milgrad::detail
