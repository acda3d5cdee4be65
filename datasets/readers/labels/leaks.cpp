// The audit: columns and ids that tie bags together, or split them, and are not used. It only warns.
#include <cmath>

#include <milgrad/datasets/readers/labels/label_words.hpp>
#include <milgrad/datasets/readers/sources/text.hpp>
#include <milgrad/datasets/readers/tables/column_clues.hpp>

namespace milgrad::app {
namespace {

/// How one value for each bag, such as a column's, ties bags of different groups together.
struct SharedValues {
  /// `count` of the values tie bags, and `mixed` of those tie bags with different labels.
  std::size_t values = 0, bags = 0, count = 0, mixed = 0;
  /// How many would be mixed if the labels were dealt at random.
  double mixed_by_chance = 0;
  /// A patient has a few bags, and there are more patients than classes. A site or a grade is not like that.
  bool are_like_patients = false;
  std::vector<std::string> example;

  /// With two equal classes it takes nine pairs, which chance gives once in 500 cohorts.
  bool share_labels() const { return 6 * double(mixed) + 4 < mixed_by_chance; }
};

SharedValues ties_of(const Reading& reading, const std::vector<std::string>& values) {
  const auto label_of = [](const Specimen& bag) { return std::pair(bag.label, bag.target); };
  std::map<std::pair<int, std::vector<double>>, double> shares;
  std::map<std::string, std::map<std::string, const Specimen*>> members;  // one bag for each group
  SharedValues ties;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const Specimen& bag = reading.bags[i];
    shares[label_of(bag)] += 1.0 / double(values.size());
    if (is_missing_label(values[i])) continue;
    members[folded(values[i])].emplace(bag.group.empty() ? "bag " + bag.id : bag.group, &bag);
    ++ties.bags;
  }
  for (const auto& [value, tied] : members) {
    if (tied.size() < 2) continue;
    const Specimen& first = *tied.begin()->second;
    const auto differs = [&](const auto& other) { return label_of(*other.second) != label_of(first); };
    if (++ties.count == 1) ties.example = {first.id, tied.rbegin()->second->id};
    ties.mixed += std::any_of(tied.begin(), tied.end(), differs) ? 1 : 0;
    ties.mixed_by_chance += 1 - std::pow(shares[label_of(first)], tied.size() - 1);
  }
  ties.values = members.size();
  ties.are_like_patients = ties.count >= 2 &&
                           ties.values > std::max<std::size_t>(4, reading.data.classes.size()) &&
                           (ties.bags <= 10 * ties.values || ties.values >= 30);
  return ties;
}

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

/// Most cells start as a number does: 63, <0.5, 12 mm, 3+4, a date.
bool is_measured(const std::vector<std::string>& values) {
  const auto is_word = [](const std::string& value) {
    return value.find_first_of("0123456789+-<>.") != 0 && !is_missing_label(value);
  };
  return 2 * std::count_if(values.begin(), values.end(), is_word) < std::ssize(values);
}

void look_at_columns(const ReadOptions& options, Reading& reading) {
  const Specimens& bags = reading.bags;
  std::map<std::string, std::vector<std::string>> columns;
  for (std::size_t i = 0; i < bags.size(); ++i) {
    for (const auto& [name, value] : bags[i].columns)
      columns.try_emplace(name, bags.size()).first->second[i] = value;
  }
  for (const std::string& name : reading.used_columns) columns.erase(name);
  std::vector<std::string> tying, example;
  for (const auto& [name, values] : columns) {
    if (is_split(name, values) && !options.has_splits) {
      reading.warnings.push_back(fmt::format(
          "column {} looks like a split, but is not used: any bag may be trained on. To use it, give {} {}",
          in_quotes(name), option::split_column, shell_word(name)));
    }
    // A finding goes with the label by nature. Under an id's name, a few pairs are enough.
    const bool is_finding =
        has_part(name, "label class diagnos type stage grade tnm score histolog morpholog");
    const bool is_id = names_an_id_or_label(name) ||
                       has_part(name, "patient case subject block specimen accession biopsy barcode");
    if (is_split(name, values) || is_finding || (!is_id && is_measured(values))) continue;
    const SharedValues ties = ties_of(reading, values);
    const bool are_pairs_with_one_label = ties.mixed == 0 && 2 * ties.values >= ties.bags;
    if (!ties.are_like_patients || !(ties.share_labels() || (is_id && are_pairs_with_one_label))) continue;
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

/// Whether what follows the stems is a short list, as in patient_4_node_2, and not in batch4_slide172.
bool endings_repeat(const Specimens& bags, const std::vector<std::string>& stems) {
  std::vector<std::string> endings;
  for (std::size_t i = 0; i < bags.size(); ++i) {
    const std::string id = composed(bags[i].id);
    if (!stems[i].empty() && id != stems[i]) endings.push_back(id.substr(stems[i].size()));
  }
  return !endings.empty() && 2 * std::set(endings.begin(), endings.end()).size() <= endings.size();
}

/// The pattern of TCGA's patients. Or else the first that ties bags as patients do, of these: an id's first
/// word, all up to its first or its second number, and all but its last word.
std::string pattern_of_patients(const Reading& reading) {
  if (ties_of(reading, stems_of(reading.bags, "TCGA-..-....")).values > 0) return "TCGA-..-....";
  const bool has_groups = groups_of(bags_of(reading.bags)).size() < reading.bags.size();
  for (const char* pattern : {"^[^-_. ]+", R"(^\D*\d+)", R"(^\D*\d+\D+\d+)", "^(.+)[-_. ]"}) {
    const std::vector<std::string> stems = stems_of(reading.bags, pattern);
    const SharedValues ties = ties_of(reading, stems);
    // Where some patients are known, a stem is more likely a site, so only small sets count.
    if (!ties.are_like_patients || (has_groups && ties.bags > 5 * ties.values)) continue;
    if (endings_repeat(reading.bags, stems) || ties.share_labels()) return pattern;
  }
  return "";
}

}  // namespace

void look_for_leaks(const ReadOptions& options, Reading& reading) {
  look_at_columns(options, reading);
  const std::string pattern = pattern_of_patients(reading);
  const SharedValues ties = ties_of(reading, stems_of(reading.bags, pattern));
  if (ties.count == 0) return;
  reading.warnings.push_back(fmt::format(
      "some ids share a stem ({}), such as {}. If it names a patient, those will be both trained on and "
      "tested: give {} {}",
      counted(ties.count, "stem"), in_quotes(ties.example), option::group_pattern, shell_word(pattern)));
}

}  // namespace milgrad::app
