// From the labels' text to classes.
#include <cmath>
#include <set>

#include <milgrad/datasets/readers/labels/audit.hpp>
#include <milgrad/datasets/readers/labels/label_words.hpp>
#include <milgrad/datasets/readers/sources/text.hpp>

namespace milgrad::app {
namespace {

constexpr std::size_t max_classes = 1000;

/// Each class's name by its key. Of several spellings, it is the key itself, or else the last in order.
using Spellings = std::map<std::string, std::string>;
using ClassNumbers = std::map<std::string, int>;

Spellings spellings_in(const std::vector<Record>& records) {
  Spellings names;
  for (const Record& record : records) {
    if (record.label.empty()) continue;
    const std::string key = class_key(record.label);
    std::string name = composed(record.label);
    if (name.size() > 1 && name.ends_with('.')) name.pop_back();
    const bool is_plain = label_number(key) || name == key || names[key] == key;
    names[key] = is_plain ? key : std::max(names[key], name);
  }
  return names;
}

ClassNumbers numbered(const std::vector<std::string>& classes) {
  ClassNumbers numbers;
  for (const std::string& name : classes) numbers.emplace(class_key(name), int(numbers.size()));
  return numbers;
}

/// Numbers are classes if they are few, or count from 0 or 1 with many bags each.
void refuse_measured_values(const Spellings& names, std::size_t bags) {
  std::set<double> values;
  for (const auto& entry : names) {
    if (const auto value = label_number(entry.first)) values.insert(*value);
  }
  if (values.size() <= 5 || 2 * values.size() < names.size()) return;
  const bool whole =
      std::all_of(values.begin(), values.end(), [](double value) { return value == std::round(value); });
  const bool count_classes =
      *values.begin() <= 1 && *values.rbegin() < 2.0 * double(values.size()) && bags >= 5 * values.size();
  require(whole && (values.size() <= 10 || count_classes),
          "the labels are {} different numbers from {} to {}, which look measured: give {} regression, or, "
          "if they are classes, {} {}",
          values.size(), *values.begin(), *values.rbegin(), option::task, option::keep_labels,
          *values.begin());
}

/// Numbers by value; of two words, the negative one first; or else in natural order.
std::vector<std::string> ordered_classes(const Spellings& names, const std::string& positive) {
  require(names.size() <= max_classes,
          "there are {} different labels, past the limit of {} classes: is that the right {}?", names.size(),
          max_classes, option::label_column);
  std::vector<std::string> keys;
  for (const auto& entry : names) keys.push_back(entry.first);
  const bool numeric = std::all_of(keys.begin(), keys.end(), label_number);
  std::sort(keys.begin(), keys.end(), [&](const std::string& a, const std::string& b) {
    return numeric ? label_number(a) < label_number(b) : natural_less(a, b);
  });
  if (!positive.empty()) {
    require(keys.size() == 2 && names.contains(class_key(positive)),
            "{} {} must be one of two classes, and the classes are: {}", option::positive,
            in_quotes(positive), fmt::join(keys, ", "));
  }
  if (keys.size() == 2) {
    const bool first_is_positive = positive.empty() ? !numeric && compare_polarity(keys[0], keys[1]) > 0
                                                    : keys[0] == class_key(positive);
    if (first_is_positive) std::swap(keys[0], keys[1]);
  }
  for (std::string& key : keys) key = names.at(key);
  return keys;
}

bool has_bare_classes(const ReadOptions& options) {
  return options.classes == std::vector<std::string>{"0", "1"};
}

/// Training may start from a model of another task, and then the labels bring their own classes.
bool keeps_models_classes(const ReadOptions& options, const Spellings& names) {
  if (options.classes.empty() || !options.labels_required) return !options.classes.empty();
  return !has_bare_classes(options) &&
         std::any_of(options.classes.begin(), options.classes.end(),
                     [&](const auto& name) { return names.contains(class_key(name)); });
}

/// A PyTorch checkpoint's classes are a bare 0 and 1. Other labels may stand in, if their order is clear.
ClassNumbers models_numbers(const ReadOptions& options, const Spellings& names) {
  const std::string positive = class_key(options.positive);
  const bool may_choose =
      has_bare_classes(options) ? positive != "0" : positive == class_key(options.classes.back());
  require(positive.empty() || may_choose, "{} {}: the model's classes are fixed: {}", option::positive,
          in_quotes(options.positive), fmt::join(options.classes, ", "));
  if (!has_bare_classes(options)) return numbered(options.classes);
  const std::vector<std::string> own = ordered_classes(names, positive == "1" ? "" : options.positive);
  const std::string first = own.empty() ? "" : class_key(own[0]);
  if (own.size() == 1 && polarity(first) != 0) return {{first, polarity(first) > 0 ? 1 : 0}};
  const bool is_clear =
      own.size() == 2 &&
      (!positive.empty() || (!is_one_of(first, "0 1") && compare_polarity(first, class_key(own[1])) < 0));
  return numbered(is_clear ? own : options.classes);
}

/// "0,1" is the number 0.1, but beside a label 0 it may have been meant as a list of classes.
void report_lists(const ClassNumbers& declared, Reading& reading) {
  std::set<std::string> written;
  for (const Record& record : reading.records) written.insert(record.label);
  for (const std::string& label : written) {
    const std::string key = class_key(label);
    const std::vector<std::string_view> parts = split_at(',', label);
    if (parts.size() < 2 || !label_number(key) || declared.contains(key)) continue;
    const bool is_whole = without_zero_decimals(label) != label;
    if (!written.contains(std::string(parts[0])) || (is_whole && !written.contains(std::string(parts[1]))))
      continue;
    reading.audit.add(
        "listed-labels",
        fmt::format("the label {} may be a list of classes, but a bag has only one. If it is the "
                    "number {}, give {} {}",
                    in_quotes(label), key, option::keep_labels, key));
    return;
  }
}

/// Beside 0 and 1, a class 9 or -999 most often stands for "missing".
void report_codes(const ClassNumbers& declared, Reading& reading) {
  const std::vector<std::string>& classes = reading.data.classes;
  if (classes.size() < 3 || !std::all_of(classes.begin(), classes.end(), label_number)) return;
  const auto size_of = [](const std::string& name) { return std::abs(label_number(name).value_or(0)); };
  for (const std::string& name : {classes.front(), classes.back()}) {
    const bool is_code = size_of(name) == 9 || looks_like_missing_code(size_of(name));
    const auto near = std::ranges::count_if(
        classes, [&](const std::string& other) { return 2 * size_of(other) > size_of(name); });
    if (!is_code || near > 1 || declared.contains(class_key(name))) continue;
    reading.audit.add(
        "missing-code",
        fmt::format("the label {0} looks like a code for a missing one: empty those cells and give "
                    "{1} or, if it is a class, give {2} {0}",
                    name, option::skip_missing, option::keep_labels));
  }
}

/// A label that one bag or one patient alone has is most often a slip.
void report_stray_labels(const ClassNumbers& declared, Reading& reading) {
  const Dataset& data = reading.data;
  if (reading.bags.size() < 4 * data.classes.size()) return;
  std::map<int, std::vector<std::string>> ids;
  std::map<int, std::set<std::string>> patients;
  for (const Specimen& bag : reading.bags) {
    if (bag.label == Bag::unlabelled) continue;
    ids[bag.label].push_back(bag.id);
    patients[bag.label].insert(bag.patient.empty() ? bag.id : bag.patient);
  }
  for (const auto& [label, own] : ids) {
    const std::string name = in_quotes(data.classes[label]);
    if (patients[label].size() > 1 || declared.contains(class_key(data.classes[label]))) continue;
    const std::string holder =
        own.size() == 1
            ? "bag " + in_quotes(own)
            : fmt::format("patient {} (bags {})", in_quotes(*patients[label].begin()), in_quotes(own));
    reading.audit.add(
        "stray-label",
        fmt::format("only {} has the label {}, so that class cannot be both learned and tested. If "
                    "it is misspelt, mend it or give {}",
                    holder, name, option::merged_classes),
        own);
  }
}

}  // namespace

void assign_classes(const ReadOptions& options, Reading& reading) {
  Dataset& data = reading.data;
  const Spellings names = spellings_in(reading.records);
  const ClassNumbers declared = numbered(options.keep_labels);
  const bool own_classes = !keeps_models_classes(options, names);
  if (own_classes && std::none_of(options.keep_labels.begin(), options.keep_labels.end(), label_number))
    refuse_measured_values(names, reading.bags.size());
  data.classes = own_classes ? ordered_classes(names, options.positive) : options.classes;
  const ClassNumbers numbers = own_classes ? numbered(data.classes) : models_numbers(options, names);

  std::map<std::string, Index> unknown;
  for (std::size_t i = 0; i < reading.bags.size(); ++i) {
    const std::string& label = reading.records[i].label;
    if (const auto number = numbers.find(class_key(label)); number != numbers.end()) {
      reading.bags[i].label = number->second;
    } else if (!label.empty()) {
      ++unknown[label];
    }
  }
  for (const auto& [label, count] : unknown) {
    reading.problems.push_back(fmt::format("label {} ({}) is not one of the model's classes: {}",
                                           in_quotes(label), counted(count, "bag"),
                                           fmt::join(data.classes, ", ")));
  }
  if (own_classes && data.classes.size() == 2 && options.positive.empty() && !label_number(data.classes[0]) &&
      compare_polarity(class_key(data.classes[0]), class_key(data.classes[1])) == 0) {
    reading.notes.push_back(
        fmt::format("{} is the positive class only because it comes later in the alphabet; see {}",
                    in_quotes(data.classes[1]), option::positive));
  }
  if (own_classes) report_lists(declared, reading);
  if (own_classes && options.labels_required) {
    report_codes(declared, reading);
    report_stray_labels(declared, reading);
  }
  const bool has_all_bags = std::ranges::all_of(reading.records, &std::string::empty, &Record::fault);
  if (data.classes.size() == 1 && options.labels_required && has_all_bags)
    reading.problems.push_back(
        fmt::format("there is only one class, {}; training needs two", in_quotes(data.classes[0])));
}

}  // namespace milgrad::app
