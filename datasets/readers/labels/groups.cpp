// Patients, and the groups that no split may part.
#include <regex>

#include <milgrad/datasets/readers/labels/audit.hpp>
#include <milgrad/datasets/readers/labels/label_words.hpp>
#include <milgrad/datasets/readers/sources/text.hpp>

namespace milgrad::app {
namespace {

/// Such a bag may be of any patient, and so be tested on a model that was trained on that patient.
void refuse_bags_without_group(const ReadOptions& options, Reading& reading) {
  std::vector<std::string> empty, unmatched;
  for (std::size_t i = 0; i < reading.records.size(); ++i) {
    const Record& record = reading.records[i];
    if (lacks_group(record, reading)) {
      empty.push_back(reading.bags[i].id);
    } else if (!options.group_pattern.empty() && record.stem.empty() && is_missing_label(record.patient)) {
      unmatched.push_back(reading.bags[i].id);
    }
  }
  if (!empty.empty()) {
    reading.audit.add(
        "no-patient",
        fmt::format("{} with no {} could land on any side of a split: {}. Fill in those cells, or give {}",
                    counted(empty.size(), "bag"), reading.data.group_noun, in_quotes(empty),
                    option::skip_missing),
        empty);
  }
  if (!unmatched.empty()) {
    reading.audit.add("no-patient",
                      fmt::format("{} finds no patient in the ids of {}: {}", option::group_pattern,
                                  counted(unmatched.size(), "bag"), in_quotes(unmatched)),
                      unmatched);
  }
}

}  // namespace

bool lacks_group(const Record& record, const Reading& reading) {
  return record.lacks_group && (record.stem.empty() || reading.data.group_noun != "patient");
}

std::vector<std::string> matches_in(const std::vector<std::string>& ids, const std::string& pattern,
                                    OptionName option) {
  constexpr std::size_t longest = 512;  // std::regex recurses on each letter
  require(pattern.size() <= longest, "{} is past the limit of {} letters", option, longest);
  try {
    const std::regex expression(composed(pattern));
    std::vector<std::string> stems;
    for (const std::string& whole : ids) {
      const std::string id = composed(whole).substr(0, longest);
      std::smatch match;
      std::regex_search(id, match, expression);
      stems.push_back(match.str(match.size() > 1 ? 1 : 0));
    }
    return stems;
  } catch (const std::regex_error& error) {
    fail("{} {} is no regular expression: {}", option, in_quotes(pattern), error.what());
  }
}

std::vector<std::string> stems_of(const Specimens& bags, const std::string& pattern) {
  std::vector<std::string> ids(bags.size());
  std::ranges::transform(bags, ids.begin(), &Specimen::id);
  return matches_in(ids, pattern, option::group_pattern);
}

void apply_group_pattern(const ReadOptions& options, Reading& reading) {
  const Specimens& bags = reading.bags;
  const std::string& pattern =
      options.group_pattern.empty() ? options.trained.group_pattern : options.group_pattern;
  if (pattern.empty() || bags.empty()) return;
  const std::vector<std::string> stems = stems_of(bags, reading.data.schema.group_pattern = pattern);
  require(options.group_pattern.empty() || std::count(stems.begin(), stems.end(), "") < std::ssize(bags),
          "{} {} matches no bag's id, such as {}", option::group_pattern, in_quotes(pattern),
          in_quotes(bags[0].id));
  for (std::size_t i = 0; i < bags.size(); ++i) {
    require_utf8(stems[i],
                 fmt::format("what {} takes from {}", option::group_pattern, in_quotes(bags[i].id)));
    reading.records[i].stem = stems[i];
  }
}

void join_groups(Specimens& bags, const std::vector<std::pair<std::size_t, std::size_t>>& pairs) {
  std::map<std::string, std::string> joined_to;
  const auto root = [&](const std::string& group) {
    std::string last = group;
    while (joined_to.contains(last)) last = joined_to[last];
    if (last != group) joined_to[group] = last;  // a short cut for the next time
    return last;
  };
  for (const auto& [first, second] : pairs) {
    for (Specimen* bag : {&bags[first], &bags[second]}) {
      if (bag->group.empty()) bag->group = "bag " + bag->id;
    }
    const std::string to = root(bags[first].group), from = root(bags[second].group);
    if (from != to) joined_to[from] = to;
  }
  for (Specimen& bag : bags) bag.group = root(bag.group);
}

/// Bags are one group if they share a site, a patient's cell or a stem, also by way of other bags.
void assign_groups(const ReadOptions& options, Reading& reading) {
  Specimens& bags = reading.bags;
  if (options.labels_required) refuse_bags_without_group(options, reading);
  std::map<std::pair<std::string, std::string>, std::string> spellings;
  const auto first_spelling = [&](const std::string& column, const std::string& text) {
    return spellings.try_emplace({column, folded(text)}, text).first->second;
  };
  std::map<std::string, std::size_t> first_of_patient;
  std::vector<std::pair<std::size_t, std::size_t>> pairs;
  for (std::size_t i = 0; i < bags.size(); ++i) {
    Specimen& bag = bags[i];
    const Record& record = reading.records[i];
    const std::string cell = is_missing_label(record.patient) ? "" : record.patient;
    const std::string& stem = record.stem;
    for (const std::string& patient : {cell, stem}) {
      if (!patient.empty()) pairs.emplace_back(first_of_patient.emplace(folded(patient), i).first->second, i);
    }
    bag.patient = first_spelling("the patients", stem.empty() ? cell : stem);
    bag.group =
        lower_case(is_missing_label(record.group) ? bag.patient : first_spelling("the groups", record.group));
    for (auto& [name, value] : bag.columns) value = first_spelling(name, value);
  }
  join_groups(bags, pairs);
  if (groups_of(bags_of(bags)).size() < bags.size()) return;
  for (Specimen& bag : bags) bag.group.clear();
}

}  // namespace milgrad::app
