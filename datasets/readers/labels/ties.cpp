// Columns and stems of ids that tie bags together as a patient does; and the columns of splits and of sites.
// A needless tie costs little, and a missed one gives a false score. So a likely tie is made.
#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include <milgrad/datasets/readers/labels/audit.hpp>
#include <milgrad/datasets/readers/labels/label_words.hpp>
#include <milgrad/datasets/readers/sources/text.hpp>
#include <milgrad/datasets/readers/tables/column_clues.hpp>

namespace milgrad::app {
namespace {

/// One for each bag. It is empty for a bag that has none.
using BagValues = std::vector<std::string>;

const std::string tcga_pattern = "TCGA-..-....";
const std::string patient_pattern = R"(^.*?(?:[Pp]atient|PATIENT|[Ss]ubject|[Dd]onor|\bsub)[-_ ]?\d+)";
const std::string last_word_pattern = "[^-_. ]+$";
/// An id's first word; all up to its first or its second number; all but its last word; and its last word.
const std::vector<std::string> likely_patterns = {"^[^-_. ]+", R"(^\D*\d+)", R"(^\D*\d+\D+\d+)",
                                                  "^(.+)[-_. ]", last_word_pattern};

/// How one value for each bag would tie bags of different groups together.
struct Ties {
  /// `count` of the values tie bags, and `mixed` of those tie bags with different labels.
  std::size_t values = 0, bags = 0, count = 0, mixed = 0;
  /// How many would be mixed if the labels were dealt at random.
  double mixed_by_chance = 0;
  /// There are more patients than classes, sexes or grades.
  bool are_many = false;
  /// Some bags are tied already, so what ties more of them is more likely a site.
  bool has_groups = false;
  /// For `join_groups`.
  std::vector<std::pair<std::size_t, std::size_t>> pairs;

  bool have_at_most(std::size_t bags_each) const { return bags <= bags_each * values; }
  bool are_like_patients() const { return are_many && (have_at_most(10) || values >= 30); }
  /// With two equal classes it takes nine pairs, which chance gives once in 500 cohorts.
  bool share_labels() const { return are_many && 6 * double(mixed) + 4 < mixed_by_chance; }
  /// What tied a model's training bags also ties new ones, unless it would make a few heaps of them.
  bool fit_new_bags() const { return values > 0 && (are_many || have_at_most(4)); }
};

Ties ties_of(const BagValues& values, const Reading& reading) {
  const Specimens& bags = reading.bags;
  const auto label_of = [&](std::size_t i) { return std::pair(bags[i].label, bags[i].target); };
  std::map<std::pair<int, std::vector<double>>, double> shares;
  std::map<std::string, std::map<std::string, std::size_t>> members;  // one bag for each group
  std::set<std::string> groups;
  Ties ties;
  for (std::size_t i = 0; i < bags.size(); ++i) {
    const std::string group = bags[i].group.empty() ? "bag " + bags[i].id : bags[i].group;
    groups.insert(group);
    shares[label_of(i)] += 1.0 / double(bags.size());
    if (is_missing_label(values[i])) continue;
    members[folded(values[i])].emplace(group, i);
    ++ties.bags;
  }
  for (const auto& [value, tied] : members) {
    if (tied.size() < 2) continue;
    const std::size_t first = tied.begin()->second;
    bool is_mixed = false;
    for (const auto& [group, other] : tied) {
      if (other != first) ties.pairs.emplace_back(first, other);
      is_mixed = is_mixed || label_of(other) != label_of(first);
    }
    ++ties.count;
    ties.mixed += is_mixed ? 1 : 0;
    ties.mixed_by_chance += 1 - std::pow(shares[label_of(first)], tied.size() - 1);
  }
  ties.values = members.size();
  ties.are_many = ties.values > std::max<std::size_t>(4, reading.data.classes.size());
  ties.has_groups = groups.size() < bags.size();
  return ties;
}

/// Returns false if the user allows the finding, and so wants no tie.
bool tie_bags(const std::string& finding, const std::string& what, OptionName option, const Ties& ties,
              Reading& reading) {
  if (ties.pairs.empty()) return !reading.audit.allowed.contains(finding);
  std::vector<std::string> ids;
  std::set<std::size_t> listed;
  for (const auto& [first, other] : ties.pairs) {
    for (const std::size_t i : {first, other}) {
      if (listed.insert(i).second) ids.push_back(reading.bags[i].id);
    }
  }
  const std::string text = fmt::format(
      "{} share {}, as {} and {} do, and may be of one patient, so they belong in one fold. If something "
      "else "
      "names the patient, give {}",
      counted(ids.size(), "bag"), what, in_quotes(ids[0]), in_quotes(ids[1]), option);
  if (!reading.audit.add(finding, text, ids)) return false;
  join_groups(reading.bags, ties.pairs);
  return true;
}

bool knows_patients(const Reading& reading) {
  return std::ranges::any_of(reading.bags, [](const Specimen& bag) { return !bag.patient.empty(); });
}

void take_as_patients(const BagValues& values, Reading& reading) {
  std::map<std::string, std::string> spellings;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!is_missing_label(values[i]))
      reading.bags[i].patient = spellings.emplace(folded(values[i]), values[i]).first->second;
  }
}

/// Adds a tie that was made to the schema. Where no patient is known, its values stand in for them.
void declare_tie(const std::string& name, const std::string& file, const BagValues& values,
                 Reading& reading) {
  const bool stands_in = !knows_patients(reading) && !names_a_site(name);
  if (stands_in) take_as_patients(values, reading);
  reading.data.schema.columns.push_back({stands_in ? "patient" : "group", name, file});
  if (reading.data.group_noun == "patient") reading.data.group_noun = "group";
}

bool has_role(const Schema& schema, const std::string& name, std::string_view roles) {
  return std::ranges::any_of(schema.columns, [&](const Schema::Column& column) {
    return is_one_of(column.role, roles) && folded(column.name) == folded(name);
  });
}

/// Most cells start as a number does: 63, <0.5, 12 mm, 3+4, a date.
bool is_measured(const BagValues& values) {
  const auto is_word = [](const std::string& value) {
    return value.find_first_of("0123456789+-<>.") != 0 && !is_missing_label(value);
  };
  return 2 * std::ranges::count_if(values, is_word) < std::ssize(values);
}

/// A measure that the class was derived from also ties bags of one class, but it sorts the classes too.
bool interleaves_classes(const BagValues& values, const Reading& reading) {
  std::map<std::pair<double, std::string>, int> sorted;
  for (std::size_t i = 0; i < values.size(); ++i)
    sorted[{label_number(values[i]).value_or(0), natural_key(values[i])}] = reading.bags[i].label;
  std::size_t changes = 0;
  int last = sorted.begin()->second;
  for (const auto& [value, label] : sorted) {
    changes += label != last ? 1 : 0;
    last = label;
  }
  return changes > 3 * reading.data.classes.size();
}

/// The less the name says, the more the labels have to.
bool column_ties(const std::string& name, const BagValues& values, const Ties& ties, const Reading& reading) {
  if (ties.count == 0) return false;
  const bool are_pairs_with_one_label = ties.are_many && ties.mixed == 0 && ties.have_at_most(2);
  if (names_a_specimen(name)) {
    const bool are_small = ties.are_many && (ties.have_at_most(5) || ties.values >= 30);
    return (are_small && !ties.has_groups) || ties.share_labels() || are_pairs_with_one_label;
  }
  // A finding goes with the label by nature.
  constexpr std::string_view findings =
      "label class categor diagnos disease finding icd type stage grade tnm score histolog morpholog "
      "patholog";
  if (has_part(name, findings) || !ties.are_like_patients() || (ties.values < 12 && !ties.have_at_most(4)))
    return false;
  if (is_site(name, values)) return ties.share_labels() && ties.have_at_most(5);
  if (names_an_id_or_label(name)) return ties.share_labels() || (are_pairs_with_one_label && ties.count >= 2);
  if (!is_measured(values)) return ties.share_labels();
  return ties.share_labels() && ties.mixed_by_chance > 12 && interleaves_classes(values, reading);
}

void look_at_columns(const ReadOptions& options, Reading& reading) {
  Schema& schema = reading.data.schema;
  std::map<std::string, BagValues> columns;
  for (std::size_t i = 0; i < reading.bags.size(); ++i) {
    for (const auto& [name, value] : reading.bags[i].columns)
      columns.try_emplace(name, reading.bags.size()).first->second[i] = value;
  }
  std::set<std::string> files;
  for (const Schema::Column& column : schema.columns) files.insert(column.file);
  const std::string file = fmt::format("{}", fmt::join(files, " or "));
  for (const auto& [name, values] : columns) {
    if (has_role(schema, name, "bag label time follow-up event censored patient split")) continue;
    if (is_split(name, values)) {
      schema.columns.push_back({"split", name, file});
      continue;
    }
    if (is_site(name, values)) schema.columns.push_back({"site", name, file});
    if (has_role(schema, name, "group")) continue;
    const Ties ties = ties_of(values, reading);
    const bool was_a_tie = has_role(options.trained, name, "patient group") && !names_a_site(name);
    if (!(was_a_tie && ties.fit_new_bags()) && !column_ties(name, values, ties, reading)) continue;
    if (tie_bags("shared-column", "a value in column " + in_quotes(name), option::group_column, ties,
                 reading))
      declare_tie(name, file, values, reading);
  }
}

/// Whether what follows the stems is a short list, as in p4_node_2, and not in batch4_slide172.
bool endings_repeat(const Specimens& bags, const BagValues& stems) {
  std::vector<std::string> endings;
  for (std::size_t i = 0; i < bags.size(); ++i) {
    const std::string id = composed(bags[i].id);
    if (!stems[i].empty() && id != stems[i]) endings.push_back(id.substr(stems[i].size()));
  }
  return !endings.empty() && 2 * std::set(endings.begin(), endings.end()).size() <= endings.size();
}

/// Whether a stem has a word for a class, a site or a part of a split, as train_tumor and site3 do.
bool names_a_heap(const std::string& stem, const Reading& reading) {
  const auto is_heap = [&](const std::string& word) {
    const bool is_class = std::ranges::count(reading.data.classes, word, plain_name) > 0;
    return word.size() > 2 && (is_class || is_one_of(word, site_words) || role_named(word) || word == "fold");
  };
  return std::ranges::any_of(words_of(stem), is_heap);
}

bool stems_tie(const std::string& pattern, const BagValues& stems, const Ties& ties, const Reading& reading) {
  if (ties.count == 0 || !ties.are_many) return false;
  const std::string& example = stems[ties.pairs[0].first];
  // In tumor_017 and site2_017, the last word is a running number.
  if (pattern == last_word_pattern && names_a_heap(reading.bags[ties.pairs[0].first].id, reading))
    return false;
  if (ties.has_groups || pattern == last_word_pattern) return ties.share_labels() && ties.have_at_most(5);
  if (names_a_heap(example, reading) && !(ties.values >= 12 && ties.have_at_most(4))) return false;
  const bool is_numbered = example.find_first_of("0123456789") != std::string::npos;
  if (ties.share_labels()) return ties.are_like_patients() || is_numbered;
  return ties.are_like_patients() && (ties.values >= 10 || ties.have_at_most(3)) &&
         endings_repeat(reading.bags, stems);
}

bool tie_by_stems(const std::string& pattern, const Ties& ties, Reading& reading) {
  return tie_bags("shared-stem", "the stem that " + shell_word(pattern) + " finds in their ids",
                  option::group_pattern, ties, reading);
}

/// Ids that say whose they are. TCGA's are the same everywhere, so they count even where they tie nothing.
void look_for_named_patients(const ReadOptions& options, Reading& reading) {
  for (const std::string& pattern : {tcga_pattern, patient_pattern}) {
    const BagValues stems = stems_of(reading.bags, pattern);
    const Ties ties = ties_of(stems, reading);
    const bool is_news = pattern == tcga_pattern && ties.values > 0 && !knows_patients(reading);
    if ((ties.count == 0 && !is_news) || !tie_by_stems(pattern, ties, reading)) continue;
    if (knows_patients(reading) && !(options.group_pattern + options.group_column).empty()) {
      declare_tie(pattern, std::string(in_the_ids), stems, reading);  // the user's own patients stay
      continue;
    }
    take_as_patients(stems, reading);
    reading.data.schema.group_pattern = pattern;
  }
}

void look_for_likely_stems(const ReadOptions& options, Reading& reading) {
  std::vector<std::string> patterns = likely_patterns;
  const auto was_a_tie = [&](const std::string& pattern) {
    return has_role(options.trained, pattern, "patient group");
  };
  std::stable_partition(patterns.begin(), patterns.end(), was_a_tie);
  for (const std::string& pattern : patterns) {
    const BagValues stems = stems_of(reading.bags, pattern);
    const Ties ties = ties_of(stems, reading);
    const bool fits_again = was_a_tie(pattern) && !ties.has_groups && ties.fit_new_bags();
    if (!fits_again && !stems_tie(pattern, stems, ties, reading)) continue;
    if (tie_by_stems(pattern, ties, reading)) declare_tie(pattern, std::string(in_the_ids), stems, reading);
    return;
  }
}

}  // namespace

void look_for_leaks(const ReadOptions& options, Reading& reading) {
  look_for_named_patients(options, reading);
  look_at_columns(options, reading);
  look_for_likely_stems(options, reading);
}

}  // namespace milgrad::app
