#include <milgrad/datasets/readers/cohort/findings.hpp>

#include <map>

#include <milgrad/datasets/readers/cohort/option_name.hpp>

namespace milgrad {
namespace {

constexpr Finding::Action noted = Finding::noted, handled = Finding::handled, refused = Finding::refused;

const std::map<std::string, Finding::Action> action_by_name = {
    // Of a run.
    {"split-column", handled},  // `train` keeps to a split that the sheet has
    {"leaky-split", refused},   // a given split has a patient or a group on two sides
    {"seen-bags", handled},     // bags and patients that trained a model are no test of it
    {"seen-by-init", refused},  // the model to start from has seen bags that are to be tested
    {"unfinished-model", refused}, {"few-positives", refused},  // too few to promise the sensitivity
    {"unusual-bags", handled},                                  // bags unlike any in the training are marked
    {"weak-model", noted},  // the figures are right, and say that little was learned
    {"confounder", noted},  // a column, or the bags' size, predicts the label alone
    {"no-output", noted},   // a file that was asked for would be empty
};

}  // namespace

std::vector<std::string> allowable_findings() {
  std::vector<std::string> names;
  for (const auto& [name, action] : action_by_name) {
    if (action != noted) names.push_back(name);
  }
  return names;
}

bool Audit::add(const std::string& name, const std::string& text, const std::vector<std::string>& bags) {
  const Finding::Action usual = action_by_name.at(name);
  const bool is_allowed = usual != noted && allowed.contains(name);
  findings.push_back({name, is_allowed ? Finding::allowed : usual, text, bags});
  return !is_allowed;
}

std::vector<std::string> Audit::texts(Finding::Action action) const {
  std::vector<std::string> all;
  for (const Finding& finding : findings) {
    if (finding.action != action) continue;
    const bool can_be_allowed = action == handled || action == refused;
    all.push_back(can_be_allowed ? fmt::format("{} ({} {} overrides this)", finding.text,
                                               app::OptionName{"allow"}, finding.name)
                                 : finding.text);
  }
  return all;
}

std::vector<std::string> Audit::overridden() const {
  std::set<std::string> names;
  for (const Finding& finding : findings) {
    if (finding.action == Finding::allowed) names.insert(finding.name);
  }
  return {names.begin(), names.end()};
}

void Audit::require_passed() const {
  const std::vector<std::string> refusals = texts(refused);
  require(refusals.empty(), "{}", fmt::join(refusals, "\n"));
}

}  // namespace milgrad
