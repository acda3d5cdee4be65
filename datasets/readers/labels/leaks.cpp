// Columns and ids that tie bags together, or split them, and are not used.
#include <cmath>
#include <set>

#include <milgrad/datasets/readers/labels/label_words.hpp>
#include <milgrad/datasets/readers/reading.hpp>
#include <milgrad/datasets/readers/text.hpp>

namespace milgrad::detail {
namespace {

/// How one value for each bag, such as a column's, ties bags of different groups together.
struct Ties {
  std::size_t values = 0, bags = 0, count = 0, with_one_label = 0;
  /// That so many ties would each have one label, if the labels were dealt at random.
  double chance = 1;
  std::vector<std::string> example;

  bool have_one_label() const { return count >= 2 && 10 * with_one_label >= 9 * count; }
};

class TieFinder {
 public:
  explicit TieFinder(const Dataset& data) : data_(data), group_of_(data.bags.size()) {
    const std::vector<std::vector<Index>> groups = groups_of(data.bags);
    for (std::size_t group = 0; group < groups.size(); ++group) {
      for (const Index i : groups[group]) group_of_[i] = group;
    }
    has_groups_ = groups.size() < data.bags.size();
    for (const Bag& bag : data.bags) shares_[outcome_of(bag)] += 1.0 / double(data.bags.size());
  }

  bool has_groups() const { return has_groups_; }

  /// A patient has a few bags, and there are more patients than classes. A site or a grade is not like that.
  bool are_like_patients(const Ties& ties) const {
    return ties.count > 0 && ties.values > std::max<std::size_t>(4, data_.classes.size()) &&
           (ties.bags <= 10 * ties.values || ties.values >= 30);
  }

  Ties operator()(const std::vector<std::string>& values) const {
    std::map<std::string, std::map<std::size_t, const Bag*>> members;  // one bag for each group
    Ties ties;
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (is_missing_label(values[i])) continue;
      members[folded(values[i])].emplace(group_of_[i], &data_.bags[i]);
      ++ties.bags;
    }
    ties.values = members.size();
    for (const auto& entry : members) {
      if (entry.second.size() < 2) continue;
      std::set<Outcome> outcomes;
      for (const auto& member : entry.second) {
        outcomes.insert(outcome_of(*member.second));
        if (ties.count == 0 && ties.example.size() < 2) ties.example.push_back(member.second->id);
      }
      ++ties.count;
      if (outcomes.size() > 1) continue;
      ++ties.with_one_label;
      ties.chance *= std::pow(shares_.at(*outcomes.begin()), entry.second.size() - 1);
    }
    return ties;
  }

 private:
  using Outcome = std::pair<int, std::vector<double>>;
  static Outcome outcome_of(const Bag& bag) { return {bag.label, bag.target}; }

  const Dataset& data_;
  std::vector<std::size_t> group_of_;
  std::map<Outcome, double> shares_;
  bool has_groups_ = false;
};

bool is_split(const std::string& name, const std::vector<std::string>& values) {
  std::string word = plain_name(name);
  word.erase(word.find_last_not_of("0123456789") + 1);
  const std::set<std::string> different(values.begin(), values.end());
  const bool named_so = word.starts_with("split") || word.ends_with("split") ||
                        is_one_of(word,
                                  "fold folds kfold cvfold testfold foldid foldno foldnumber foldindex "
                                  "foldidx cv partition train test istrain istest");
  const auto roles = std::count_if(different.begin(), different.end(), role_named);
  return different.size() > 1 && ((named_so && different.size() <= 100) || roles >= 2);
}

void look_at_columns(const ReadOptions& options, const TieFinder& ties_of, Reading& reading) {
  const Bags& bags = reading.data.bags;
  std::map<std::string, std::vector<std::string>> columns;
  for (std::size_t i = 0; i < bags.size(); ++i) {
    for (const auto& [name, value] : bags[i].columns)
      columns.try_emplace(name, bags.size()).first->second[i] = value;
  }
  for (const std::string& name : reading.used_columns) columns.erase(name);
  std::vector<std::string> tying, example;
  for (const auto& [name, values] : columns) {
    if (is_split(name, values)) {
      if (options.has_splits) continue;
      reading.warnings.push_back(
          fmt::format("column {} looks like a split, but is not used: any bag may be trained on. To use it, "
                      "give {} {}",
                      in_quotes(name), option::split_column, shell_word(name)));
      continue;
    }
    // Measurements tie by chance, and some of those ties have one label. Names do not.
    const bool numeric = 2 * std::count_if(values.begin(), values.end(), label_number) > std::ssize(values);
    const Ties ties = ties_of(values);
    const bool is_beyond_chance = ties.chance < 0.002 || (!numeric && 2 * ties.values >= ties.bags);
    if (!ties_of.are_like_patients(ties) || !ties.have_one_label() || !is_beyond_chance) continue;
    if (tying.empty()) example = ties.example;
    tying.push_back(name);
  }
  if (tying.empty()) return;
  reading.warnings.push_back(
      fmt::format("bags that share a value in {} {} also share their label, as {} do. If they come from one "
                  "patient, it will be both trained on and tested: give {} {}",
                  tying.size() == 1 ? "column" : "any of the columns", in_quotes(tying), in_quotes(example),
                  option::group_column, shell_word(tying[0])));
}

/// Whether the stem is needed to tell the ids apart, as in patient_4_node_2, and not in batch4_slide172.
bool endings_repeat(const Bags& bags, const std::vector<std::string>& stems) {
  std::set<std::string> endings;
  for (std::size_t i = 0; i < bags.size(); ++i) {
    const std::string id = composed(bags[i].id);
    if (!stems[i].empty() && id != stems[i] && !endings.insert(id.substr(stems[i].size())).second)
      return true;
  }
  return false;
}

void look_at_ids(const TieFinder& ties_of, Reading& reading) {
  const Bags& bags = reading.data.bags;
  const auto warn = [&](const Ties& ties, const std::string& pattern) {
    reading.warnings.push_back(fmt::format(
        "some ids share a stem ({}), such as {}. If it names a patient, those will be both trained on and "
        "tested: give {} {}",
        counted(ties.count, "stem"), in_quotes(ties.example), option::group_pattern, shell_word(pattern)));
  };
  const std::string tcga = "TCGA-..-....";
  if (const Ties ties = ties_of(stems_of(bags, tcga)); ties.values > 0) {
    if (ties.count > 0) warn(ties, tcga);
    return;
  }
  // The shortest stem that fits, ending at a separator or after a number.
  for (int pieces = 0; pieces < 6; ++pieces) {
    const auto repeated = [&](std::string_view piece) {
      return pieces == 0 ? "" : fmt::format("(?:{}){{{}}}", piece, pieces);
    };
    const std::string words = "^[^-_. ]+" + repeated("[-_. ]+[^-_. ]+"),
                      numbers = R"(^\D*\d+)" + repeated(R"(\D+\d+)");
    for (const std::string& pattern : {words, numbers}) {
      const std::vector<std::string> stems = stems_of(bags, pattern);
      const Ties ties = ties_of(stems);
      if (ties.count < 2 || !ties_of.are_like_patients(ties)) continue;
      // Where some patients are known, a stem is more likely a site, so it takes two clues.
      const bool are_small = ties.bags <= 5 * ties.values, need_stems = endings_repeat(bags, stems);
      const bool share_labels = ties.have_one_label() && ties.chance < 0.002;
      if (ties_of.has_groups() ? are_small && need_stems
                               : need_stems || share_labels || (are_small && pattern == words))
        return warn(ties, pattern);
    }
  }
}

}  // namespace

void look_for_leaks(const ReadOptions& options, Reading& reading) {
  const TieFinder ties_of(reading.data);
  look_at_columns(options, ties_of, reading);
  look_at_ids(ties_of, reading);
}

}  // namespace milgrad::detail
