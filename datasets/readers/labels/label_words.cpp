#include <milgrad/datasets/readers/labels/label_words.hpp>

#include <milgrad/datasets/readers/sources/text.hpp>
#include <milgrad/datasets/readers/tables/numbers.hpp>

namespace milgrad::app {

std::optional<double> label_number(std::string_view label) {
  if (label.find_first_of("0123456789") == std::string_view::npos) return std::nullopt;
  return parse_number(label, '.') ? parse_number(label, '.') : parse_number(label, ',');
}

std::string class_key(std::string_view label) {
  if (const auto number = label_number(label))
    return fmt::format("{}", *number + 0.0);  // + 0.0 turns -0 into 0
  if (label.size() > 1 && label.ends_with('.')) label.remove_suffix(1);
  return label == "\u2212" || label == "\u2013" ? "-" : folded(label);
}

bool is_missing_label(std::string_view label) {
  const std::string word = plain_name(label);
  const bool only_marks = label.find_first_not_of("-_.?'/ \u2212\u2013\u2014") == std::string_view::npos;
  const bool is_tcga_code = label.starts_with('[') && label.ends_with(']') &&
                            (word.starts_with("not") || is_one_of(word, "discrepancy completed"));
  const bool is_formula_error = label.starts_with('#') && (label.ends_with('!') || label.ends_with('?'));
  for (const std::string_view negation : {"not", "un", "no"}) {
    if (word.starts_with(negation) &&
        is_one_of(word.substr(negation.size()),
                  "known available applicable reported recorded specified stated provided given evaluated "
                  "evaluable assessed determined tested done performed collected allowedtocollect defined "
                  "labeled labelled data info information label result value"))
      return true;
  }
  return (only_marks && is_utf8(label)) || is_tcga_code || is_formula_error ||
         (is_one_of(word, "na nan null unk missing pending tbd") && !label.ends_with('+')) ||
         is_one_of(lower_case(label), "n/d n.d. n/k");
}

std::string label_key(std::string_view label) { return is_missing_label(label) ? "" : class_key(label); }

int polarity(const std::string& key) {
  constexpr std::string_view negative =
      "neg negative no n false f healthy benign control absent inactive wt wild wildtype mss low clean ok "
      "alive survived un free pmmr";
  constexpr std::string_view positive =
      "pos positive yes y true t tumor tumour cancer malignant abnormal disease diseased case present active "
      "high mut mutant mutated mutation";
  if (key.ends_with('+')) return 1;
  for (const char* negation : {"no ", "no_", "no-", "not ", "not_", "non", "uninfected", "normal"}) {
    if (key.starts_with(negation)) return -1;
  }
  if (key.ends_with('-') || is_one_of(key, "0 -1") || is_one_of(plain_name(key), negative)) return -1;
  return key == "1" || is_one_of(plain_name(key), positive) ? 1 : 0;
}

int compare_polarity(const std::string& a, const std::string& b) {
  // What the two share says nothing: "IDH-mutant" and "IDH-wildtype" differ in their ends, and "high grade"
  // and "low grade" in their starts. One letter alone is no word: "type F" is not "false".
  const auto part = [](const std::string& text) {
    return text.size() == 1 && std::isalpha(static_cast<unsigned char>(text[0])) != 0 ? 0 : polarity(text);
  };
  const std::size_t start = std::mismatch(a.begin(), a.end(), b.begin(), b.end()).first - a.begin();
  const std::size_t end = std::mismatch(a.rbegin(), a.rend(), b.rbegin(), b.rend()).first - a.rbegin();
  for (const int difference : {polarity(a) - polarity(b), part(a.substr(start)) - part(b.substr(start)),
                               part(a.substr(0, a.size() - end)) - part(b.substr(0, b.size() - end))}) {
    if (difference != 0) return difference;
  }
  return 0;
}

std::optional<bool> event_named(std::string_view word) {
  const std::string key = class_key(word.substr(0, word.find(':')));
  if (is_one_of(key,
                "1 true yes y event dead deceased died death progressed progression recurred recurrence "
                "relapse relapsed"))
    return true;
  if (is_one_of(key, "0 false no n censored alive living") || plain_name(key) == "noevent") return false;
  return std::nullopt;
}

}  // namespace milgrad::app
