#include <milgrad/datasets/readers/cohort/findings.hpp>

#include <map>

#include <milgrad/datasets/readers/cohort/option_name.hpp>

namespace milgrad {
namespace {

constexpr Finding::Action noted = Finding::noted, handled = Finding::handled, refused = Finding::refused;

const std::map<std::string, Finding::Action> action_by_name = {
    // What ties bags together.
    {"shared-stem", handled},    // bags whose ids share a stem stay in one fold
    {"shared-column", handled},  // so do bags that a column ties, as a patient's would
    {"duplicates", handled},     // and bags with the same instances
    {"no-patient", refused},     // some bags have a patient, and others have none
    {"similar-ids", refused},    // two ids differ only in letter case, or in leading zeros
    // Features that tell the outcome.
    {"label-copy", handled},      // the outcome under another name is no feature
    {"other-endpoint", handled},  // nor is a second endpoint
    {"label-leak", refused},      // it may be the outcome, or a true feature
    // Labels.
    {"stray-label", refused},      // a class of one bag or patient
    {"listed-labels", refused},    // "0,1" may be a number, or two classes
    {"reversed-event", refused},   // the column's name says that 1 means the opposite
    {"mixed-endpoints", refused},  // one endpoint's time with another's event
    {"skipped-outcome", refused},  // the bags that are left out all have the same outcome
    {"other-outcome", refused},    // new data lacks the model's outcome, and has another
    {"skipped", noted},            // the user asked to leave bags or files out
    {"not-as-trained", noted},     // the user scores another column or level than was trained
    // Numbers.
    {"missing-code", refused},  // such as -9999, in a feature or a label
    {"wild-value", refused},    // far outside all the others
    {"other-scale", refused},   // some bags are in other units
    {"lost-digits", refused},   // float32 flattens a feature with a large offset
    {"zero-rows", refused},     // a bag is padded, or its file is half written
    // Files.
    {"masks", handled},           // drawn masks are no instances
    {"unread-files", refused},    // files that are no bag, instance or known companion
    {"folder-class", refused},    // a folder's class against the sheet's
    {"split-folders", refused},   // train/ and test/ do not cover the bags, or contradict the sheet
    {"mixed-features", refused},  // the files name different encoders or magnifications
    {"slices-last", refused},     // the arrays look like [H, W, slices]
    {"field-of-view", refused},   // a volume is far wider than the model's
    // A run.
    {"split-column", handled},      // `train` keeps to a split that the sheet has
    {"unclear-split", refused},     // it cannot tell how
    {"leaky-split", refused},       // a given split has a patient or a group on two sides
    {"seen-bags", handled},         // bags that trained a model are no test of it
    {"seen-patients", handled},     // nor are other bags of their patients
    {"seen-by-init", refused},      // the model to start from has seen bags that are to be tested
    {"unfinished-model", refused},  // its training was interrupted
    {"early-model", noted},         // its run did not finish, and its figures are its own
    {"no-test-part", noted},        // so `cv` tests on the validation bags
    {"few-positives", noted},       // too few to promise the sensitivity
    {"unusual-bags", noted},        // bags unlike any in the training are marked
    {"weak-model", noted},          // the figures are right, and say that little was learned
    {"confounder", noted},          // a column, or the bags' size, predicts the label alone
    {"no-output", noted},           // a file that was asked for would be empty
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
