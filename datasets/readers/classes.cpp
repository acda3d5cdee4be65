#include <milgrad/datasets/readers/classes.hpp>

#include <milgrad/datasets/readers/numbers.hpp>
#include <milgrad/datasets/readers/reading.hpp>
#include <milgrad/datasets/readers/text.hpp>

namespace milgrad::detail {
namespace {

constexpr std::size_t max_classes = 1000;

std::optional<double> label_number(std::string_view label) {
  if (label.find_first_of("0123456789") == std::string_view::npos) return std::nullopt;
  return parse_number(label, '.') ? parse_number(label, '.') : parse_number(label, ',');
}

/// -1 for a word that means "not found", +1 for one that means "found", 0 for any other.
int polarity(const std::string& key) {
  const std::string word = plain_name(key);
  const bool negated = key.starts_with("no ") || key.starts_with("no_") || key.starts_with("no-") ||
                       key.starts_with("not ") || key.starts_with("not_") || key.starts_with("non") ||
                       key.starts_with("uninfected") || key.ends_with('-');
  if (is_one_of(key, "0 -1") || negated || word.starts_with("normal") ||
      is_one_of(word,
                "neg negative no n false f healthy benign control absent inactive wt wildtype mss low clean "
                "ok alive survived")) {
    return -1;
  }
  return key == "1" || key.ends_with('+') ||
                 is_one_of(word,
                           "pos positive yes y true t tumor tumour cancer malignant "
                           "abnormal disease diseased case present active high")
             ? 1
             : 0;
}

/// Numbers by value; of two words, the negative one first; or else in natural order.
std::vector<std::string> ordered_keys(const std::map<std::string, std::string>& names) {
  std::vector<std::string> keys(names.size());
  std::transform(names.begin(), names.end(), keys.begin(), [](const auto& entry) { return entry.first; });
  const bool numeric = std::all_of(keys.begin(), keys.end(), label_number);
  std::sort(keys.begin(), keys.end(), [&](const std::string& a, const std::string& b) {
    return numeric ? label_number(a) < label_number(b) : natural_less(a, b);
  });
  if (!numeric && keys.size() == 2 && polarity(keys[0]) > polarity(keys[1])) std::swap(keys[0], keys[1]);
  return keys;
}

/// The classes that the labels themselves show.
std::vector<std::string> find_classes(const std::vector<std::string>& labels, const std::string& positive) {
  std::map<std::string, std::string> names;  // of several spellings, the last in ASCII order: lower case
  for (const std::string& label : labels) {
    const std::string key = class_key(label);
    if (!key.empty())
      names[key] = label_number(key) ? key : std::max(names[key], label.substr(0, key.size()));
  }
  require(names.size() <= max_classes,
          "there are {} different labels, past the limit of {} classes: is that the right --label-column?",
          names.size(), max_classes);
  std::vector<std::string> classes = ordered_keys(names);
  if (!positive.empty()) {
    require(classes.size() == 2 && names.contains(class_key(positive)),
            "--positive {} must be one of two classes, and the classes are: {}", in_quotes(positive),
            fmt::join(classes, ", "));
    if (classes[0] == class_key(positive)) std::swap(classes[0], classes[1]);
  }
  for (std::string& name : classes) name = names[name];
  return classes;
}

/// A model's classes. If they are a bare 0 and 1, as a PyTorch checkpoint's, other words may stand for them.
std::map<std::string, int> match_classes(const ReadOptions& options, const std::vector<std::string>& labels) {
  std::map<std::string, int> numbers;
  for (const std::string& name : options.classes) numbers.emplace(class_key(name), int(numbers.size()));
  const bool bare = options.classes == std::vector<std::string>{"0", "1"};
  const std::string positive = class_key(options.positive);
  require(positive.empty() || (bare && positive != "0") || positive == class_key(options.classes.back()),
          "--positive {}: the model's classes are fixed: {}", in_quotes(options.positive),
          fmt::join(options.classes, ", "));
  if (!bare) return numbers;
  const std::vector<std::string> own = find_classes(labels, positive == "1" ? "" : options.positive);
  const auto side = [&](std::size_t i) { return polarity(class_key(own[i])); };
  if (own.size() == 2 && (!positive.empty() || (side(0) < side(1) && !numbers.contains(class_key(own[0])))))
    return {{class_key(own[0]), 0}, {class_key(own[1]), 1}};
  if (own.size() == 1 && side(0) != 0) return {{class_key(own[0]), side(0) > 0 ? 1 : 0}};
  return numbers;
}

/// A label that one bag alone has, beside two classes or more, is most often another spelling of one of them.
void report_stray_labels(Reading& reading) {
  const Dataset& data = reading.data;
  if (data.classes.size() < 3 || data.bags.size() < 4 * data.classes.size()) return;
  std::map<int, std::vector<const Bag*>> members;
  for (const Bag& bag : data.bags) members[bag.label].push_back(&bag);
  for (const auto& [label, bags] : members) {
    if (label == Bag::unlabelled || bags.size() > 1) continue;
    reading.problems.push_back(
        fmt::format("only bag {} has the label {}: is it misspelt? A class needs two bags",
                    in_quotes(bags[0]->id), in_quotes(data.classes[label])));
  }
}

}  // namespace

std::string class_key(std::string_view label) {
  if (is_missing(label)) return "";
  const std::optional<double> number = label_number(label);
  if (label.size() > 1 && label.ends_with('.')) label.remove_suffix(1);
  return number ? fmt::format("{}", *number + 0.0) : lower_case(label);  // + 0.0 turns -0 into 0
}

void assign_classes(const ReadOptions& options, Reading& reading) {
  Dataset& data = reading.data;
  require(reading.has_labels || !options.labels_required,
          "the bags have no labels: give --labels with a sheet that has the columns slide_id and label");
  // Training may start from a model of another task, and then the labels bring their own classes.
  const auto is_models = [&](const std::string& label) {
    return std::any_of(options.classes.begin(), options.classes.end(),
                       [&](const std::string& name) { return class_key(name) == class_key(label); });
  };
  const bool is_bare = options.classes == std::vector<std::string>{"0", "1"};
  const bool own_classes =
      options.classes.empty() ||
      (options.labels_required &&
       (is_bare || std::none_of(reading.labels.begin(), reading.labels.end(), is_models)));
  data.classes = own_classes ? find_classes(reading.labels, options.positive) : options.classes;
  std::map<std::string, int> numbers;
  for (const std::string& name : data.classes) numbers.emplace(class_key(name), int(numbers.size()));
  if (!own_classes) numbers = match_classes(options, reading.labels);
  if (own_classes && data.classes.size() == 2 && options.positive.empty() && !label_number(data.classes[0]) &&
      polarity(class_key(data.classes[0])) == polarity(class_key(data.classes[1]))) {
    reading.notes.push_back(
        fmt::format("{} is the positive class only because it comes later in the alphabet; see --positive",
                    in_quotes(data.classes[1])));
  }

  std::map<std::string, Index> unknown;
  for (std::size_t i = 0; i < data.bags.size(); ++i) {
    const std::string key = class_key(reading.labels[i]);
    if (numbers.contains(key)) {
      data.bags[i].label = numbers[key];
    } else if (!key.empty()) {
      ++unknown[reading.labels[i]];
    } else if (options.labels_required) {
      reading.problems.push_back(fmt::format("bag {} has a missing label", in_quotes(data.bags[i].id)));
    }
  }
  for (const auto& [label, count] : unknown) {
    reading.problems.push_back(fmt::format("label {} ({}) is not one of the model's classes: {}",
                                           in_quotes(label), counted(count, "bag"),
                                           fmt::join(data.classes, ", ")));
  }
  if (own_classes && options.labels_required) report_stray_labels(reading);
  if (data.classes.size() == 1 && options.labels_required)
    reading.problems.push_back(
        fmt::format("there is only one class, {}; training needs two", in_quotes(data.classes[0])));
}

}  // namespace milgrad::detail
