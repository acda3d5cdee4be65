#include <milgrad/datasets/readers/tables/column_clues.hpp>

#include <cmath>

#include <milgrad/datasets/readers/labels/label_words.hpp>
#include <milgrad/datasets/readers/sources/text.hpp>
#include <milgrad/datasets/readers/tables/numbers.hpp>

namespace milgrad::app {
namespace {

/// The words of "TumorSite_ID_2" that say what it is: "tumor" and "site".
std::vector<std::string> telling_words(const std::string& name) {
  constexpr std::string_view endings = "id ids uid uuid name code barcode no nr num number model";
  std::vector<std::string> words = words_of(name);
  while (words.size() > 1 && (is_one_of(words.back(), endings) || is_number(words.back()))) words.pop_back();
  if (!words.empty() && words.back().size() > 4 && words.back().ends_with("id"))  // SITEID
    words.back().resize(words.back().size() - 2);
  return words;
}

/// The different values, if they are words or whole numbers; none if any is a measurement.
std::set<std::string> codes_among(const std::vector<std::string>& values) {
  std::set<std::string> codes;
  for (const std::string& value : values) {
    const std::optional<double> number = label_number(value);
    if (number && *number != std::round(*number)) return {};
    if (!is_missing_label(value)) codes.insert(class_key(value));
  }
  return codes;
}

}  // namespace

bool is_among(const std::string& name, const Ranks& ranks) {
  return std::any_of(ranks.begin(), ranks.end(),
                     [&](std::string_view names) { return is_one_of(name, names); });
}

bool names_a_patient(const std::string& name) {
  std::string word = plain_name(name);
  if (is_one_of(word, first_patient_names) ||
      is_one_of(word,
                "participant patients pid ptid patid patno patnr ptno subid submitterid medicalrecordnumber "
                "idpatient idcase idsubject idparticipant"))
    return true;
  const auto drop_ending = [&](std::initializer_list<std::string_view> endings) {
    const auto* found =
        std::find_if(endings.begin(), endings.end(), [&](auto ending) { return word.ends_with(ending); });
    if (found != endings.end()) word.resize(word.size() - found->size());
    return found != endings.end();
  };
  if (!drop_ending({"uuid", "uid", "id", "ids", "identifier", "number", "num", "no", "nr", "barcode", "code",
                    "name", "key", "pseudonym", "hash"}))
    return false;
  drop_ending({"submitter", "study", "unique", "anon", "pseudo"});
  return drop_ending({"patient", "patients", "patienten", "paciente", "case", "cases", "subject", "subj",
                      "participant", "donor", "person", "individual", "animal", "mouse"});
}

bool names_a_specimen(const std::string& name) {
  const std::vector<std::string> words = telling_words(name);
  return names_a_patient(name) ||
         (!words.empty() &&
          is_one_of(words.back(),
                    "block specimen accession biopsy sample lesion family animal mouse donor "
                    "patient case subject participant person individual"));
}

bool names_a_site(const std::string& name) {
  return has_part(
             name,
             "site center centre hospital clinic institut scanner provider batch cohort source country") ||
         is_one_of(plain_name(name), "lab tss");
}

std::string endpoint_of(const std::string& name) {
  std::string rest = plain_name(name);
  for (const std::string_view words :
       {time_words, event_words,
        std::string_view("survival followup censorship censored censoring censor")}) {
    for (const std::string_view word : split_at(' ', words))
      rest.erase(std::min(rest.find(word), rest.size()), word.size());
  }
  return rest;
}

bool names_an_endpoint(const std::string& name, Outcome outcome) {
  std::string endpoint = endpoint_of(name);
  if (endpoint.starts_with("to")) endpoint.erase(0, 2);
  if (endpoint.ends_with("free")) endpoint.resize(endpoint.size() - 4);
  const bool is_survival = outcome == Outcome::time_and_event;
  if (endpoint.empty())
    return has_part(name, "survival followup censor") || (is_survival && has_part(name, "time event"));
  const bool is_of_follow_up = endpoint != plain_name(name);
  if (is_one_of(endpoint, "ttp ttr mfs lrfs overall diseasespecific last lastcontact vital"))
    return is_of_follow_up;
  if (endpoint == "disease") return has_part(name, "free");
  const bool is_known =
      is_one_of(endpoint, endpoint_names) ||
      is_one_of(endpoint,
                "death dead died deceased recurrence recurred relapse relapsed progression progressed");
  return is_known && (is_survival || is_of_follow_up);
}

std::string other_endpoint_text(const std::string& name) {
  return fmt::format("column {} is another endpoint of the same patients, so it is no feature",
                     in_quotes(name));
}

bool names_a_split(const std::string& name) {
  std::string word = plain_name(name);
  word.erase(word.find_last_not_of("0123456789") + 1);
  return word.starts_with("split") || word.ends_with("split") ||
         is_one_of(
             word,
             "fold folds kfold cvfold testfold valfold outerfold foldid foldno foldnumber foldindex foldidx "
             "partition istrain istest isval isvalid");
}

bool is_split(const std::string& name, const std::vector<std::string>& values) {
  const std::set<std::string> codes = codes_among(values);
  if (codes.size() < 2 || codes.size() > 100) return false;
  const auto roles = std::size_t(std::ranges::count_if(codes, names_a_role));
  const bool has_training = std::ranges::count(codes, std::optional(Role::train), role_named) > 0;
  // Under these names there may also be a test's result, or a coefficient of variation.
  const bool may_mark_parts = is_one_of(plain_name(name), "train test cv") && codes.size() <= 10 &&
                              std::ranges::all_of(codes, is_number);
  return names_a_split(name) || may_mark_parts || ((roles >= 2 || has_training) && codes.size() <= roles + 3);
}

bool is_site(const std::string& name, const std::vector<std::string>& values) {
  const std::vector<std::string> words = telling_words(name);
  if (words.empty() || has_word(name, "to from of binding active is has")) return false;
  if (!is_one_of(words.back(), site_words) && !is_one_of(plain_name(name), "scannertype studysite"))
    return false;
  const std::size_t count = codes_among(values).size();
  return count >= 2 && 2 * count <= values.size();
}

bool names_an_id_or_label(const std::string& name) {
  constexpr std::string_view other_ids =
      "index idx row rowid rownumber level0 instance instanceid instancename tile tileid patch patchid slice "
      "sliceid conformation conformationname fold split objectid cellid roiid uid uuid";
  const std::string plain = plain_name(name);
  // The last word is "id" in tile_id and tileID, but not in LIPID.
  const int before = name.size() > 2 ? static_cast<unsigned char>(name[name.size() - 3]) : 'A';
  const bool ends_in_id = name.ends_with("ID")
                              ? std::isupper(before) == 0
                              : lower_case(name).ends_with("id") && before < 128 && std::isalnum(before) == 0;
  return name.empty() || plain.starts_with("unnamed") || plain.ends_with("label") || ends_in_id ||
         is_one_of(plain, other_ids) || is_among(plain, bag_names) || is_among(plain, label_names) ||
         is_one_of(plain, "group groupid") || names_a_patient(name);
}

bool is_row_index(const TextTable& table, const Columns& columns, Index column) {
  const std::vector<std::string>& names = columns.names;
  const auto stem = [&](Index i) { return names[i].substr(0, names[i].find_first_of("0123456789")); };
  if (column + 1 == std::ssize(names) || (!names[column].empty() && stem(column) == stem(column + 1)))
    return false;
  const auto counts_up_within = [&](std::optional<Index> bag) {
    std::map<std::string_view, std::vector<std::string_view>> runs;
    for (Index row = columns.first_row; row < table.rows(); ++row)
      runs[bag ? table.cell(row, *bag) : ""].push_back(table.cell(row, column));
    const auto all_from = [&](int from) {
      return std::all_of(runs.begin(), runs.end(),
                         [&](const auto& run) { return counts_up(run.second, from); });
    };
    return table.rows() - columns.first_row >= std::ssize(runs) + 3 && (all_from(0) || all_from(1));
  };
  return counts_up_within(std::nullopt) || counts_up_within(columns.bag);
}

bool is_blank(const TextTable& table, const Columns& columns, Index column) {
  for (Index row = columns.first_row; row < table.rows(); ++row) {
    if (!table.cell(row, column).empty()) return false;
  }
  return true;
}

std::string_view typical_word(const TextTable& table, const Columns& columns, Index column) {
  std::vector<std::string_view> words;
  std::size_t numbers = 0;
  for (Index row = columns.first_row; row < std::min(table.rows(), columns.first_row + 20); ++row) {
    const std::string_view cell = table.cell(row, column);
    if (is_number(cell)) {
      ++numbers;
    } else if (!is_missing(cell)) {
      words.push_back(cell);
    }
  }
  return words.size() > numbers ? words[0] : "";
}

}  // namespace milgrad::app
