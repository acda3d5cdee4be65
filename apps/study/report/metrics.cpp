#include <milgrad/apps/study/report/metrics.hpp>

namespace milgrad::app {
namespace {

Json json_of(const Scored& scored) { return with_interval(scored.estimate, scored.unit); }

Json json_of(const OverFolds& folds) {
  return {{"mean", as_json(folds.mean)}, {"deviation", as_json(folds.deviation)}};
}

Json json_of_test(const Results& results, const Dataset& data) {
  Json scores = json_of(*results.test);
  scores["bags"] = results.test->count;
  for (std::size_t c = 0; c < results.by_class.size(); ++c) {
    scores["by_class"][data.classes[c]] = as_json(results.by_class[c].estimate.mean);
    scores["by_class"][data.classes[c]]["bags"] = results.by_class[c].count;
  }
  if (results.patients) {
    scores["patients"] = json_of(*results.patients);
    scores["patients"].update({{"count", results.patients->count}, {"left_out", results.mixed_patients}});
  }
  for (const auto& [column, values] : results.by) {
    for (const auto& [value, scored] : values) {
      scores["by"][column][value] = json_of(scored);
      scores["by"][column][value]["bags"] = scored.count;
    }
  }
  if (results.instances)
    scores.update({{"instance_auc", as_json(results.instances->auc)},
                   {"key_instance_hit_rate", as_json(results.instances->hit_rate)}});
  return scores;
}

void add_baselines(const Results& results, Json& all) {
  const CvResult& tested = results.tested;
  all["size_baseline"] = as_json(tested.size_baseline);
  all["linear_baseline"] = as_json(tested.linear_baseline);
  all["kernel_baseline"] = as_json(tested.kernel_baseline);
  all["gain_over_linear"] = with_interval(tested.gain, results.test->unit);
  all["gain_over_kernel"] = with_interval(tested.gain_over_kernel, results.test->unit);
}

void add_folds(const CvResult& tested, Json& all) {
  all["cv"]["over_folds"] = json_of(tested.over_folds);
  all["size_baseline"]["over_folds"] = json_of(tested.size_over_folds);
  all["linear_baseline"]["over_folds"] = json_of(tested.linear_over_folds);
  all["kernel_baseline"]["over_folds"] = json_of(tested.kernel_over_folds);
  all["ranks_within_folds"] = tested.ranks_within_folds;
  for (const CvResult::Repeat& repeat : tested.repeats)
    all["cv"]["repeats"].push_back(as_json(repeat.metrics));
  for (const CvResult::Part& part : tested.parts) {
    Json own = {{"repeat", part.repeat + 1},
                {"fold", part.fold.name},
                {"bags", std::ranges::count(part.fold.roles, Role::test)}};
    own.update(as_json(part.metrics));
    if (!part.shares.empty()) own["chosen"] = part.shares;
    all["cv"]["folds"].push_back(own);
  }
}

void add_training(const Results& results, const Dataset& data, Json& all) {
  all["kept_epoch"] = results.history.kept_epoch;
  all["train_seconds"] = results.train_seconds;
  if (results.train) all["train"] = as_json(results.train->estimate.mean);
  if (results.validation) all["validation"] = as_json(results.validation->estimate.mean);
  all["validation_bags"] =
      mapped(with_role(data.bags, results.tested.parts[0].fold, Role::validation), &Bag::id);
}

void add_familiarity(const Results& results, const Dataset& data, Json& all) {
  all.update({{"overlap_checked", results.is_overlap_checked},
              {"seen_bags", Json::array()},
              {"bags_of_seen_patients", Json::array()},
              {"unusual_bags", Json::object()}});
  for (std::size_t i = 0; i < results.familiarity.size(); ++i) {
    const auto& [is_seen, is_of_seen_patient, oddity] = results.familiarity[i];
    if (is_seen || is_of_seen_patient)
      all[is_seen ? "seen_bags" : "bags_of_seen_patients"].push_back(data.bags[i].id);
    if (!oddity.empty()) all["unusual_bags"][data.bags[i].id] = oddity;
  }
}

}  // namespace

Json with_interval(const Estimate& estimate, const std::string& unit, Json entry) {
  entry.update(as_json(estimate.mean));
  entry["interval"] = {
      {"level", 0.95}, {"by", unit}, {"low", as_json(estimate.low)}, {"high", as_json(estimate.high)}};
  return entry;
}

Json as_json(const Audit& audit) {
  constexpr std::array actions = {"noted", "handled", "refused", "allowed"};
  Json findings = Json::array();
  for (const Finding& one : audit.findings)
    findings.push_back(
        {{"name", one.name}, {"action", actions.at(one.action)}, {"text", one.text}, {"bags", one.bags}});
  return {{"allowed", audit.overridden()}, {"findings", findings}, {"warnings", audit.texts(Finding::noted)}};
}

Json metrics_of(const Results& results, const Dataset& data) {
  const bool is_cv = results.goal == Plan::Goal::cv;
  Json all = {{"bags", data.bags.size()}, {"classes", data.classes}};
  if (results.goal == Plan::Goal::train) add_training(results, data, all);
  if (results.test) all[is_cv ? "cv" : "test"] = json_of_test(results, data);
  if (results.test && results.has_baselines) add_baselines(results, all);
  if (is_cv) add_folds(results.tested, all);
  for (const auto& [column, alone] : results.column_alone) all["column_alone"][column] = as_json(alone.mean);
  for (const auto& [candidate, share] : results.chosen) all["chosen"][candidate] = share;
  if (data.has_classes() && results.calibration != Calibration())
    all["calibration"] = {{"slope", results.calibration.slope},
                          {"intercepts", results.calibration.intercepts}};
  if (results.threshold) all["calibration"]["threshold"] = *results.threshold;
  if (!results.familiarity.empty()) add_familiarity(results, data, all);
  all["exact_contributions"] = std::ranges::any_of(
      results.predictions, [](const Prediction& one) { return one.contributions.defined(); });
  all.update(as_json(results.audit));
  return all;
}

Shown finish(Store& store, Json metrics, const std::string& text, const Report* report, Report::Rows facts) {
  const Json settings = Json::parse(store.settings());
  for (const auto& [name, value] : settings.items())
    facts.push_back({name, value.is_string() ? value.get<std::string>() : value.dump()});
  if (report != nullptr)
    store.write([&](const std::filesystem::path& folder) { report->write(folder / "report.html", facts); });
  if (settings.contains("dataset")) metrics["dataset"] = settings["dataset"];
  metrics.update({{"command", store.command()},
                  {"version", MILGRAD_VERSION},
                  {"kernels", kernels_name()},
                  {"threads", threads()},
                  {"settings", settings}});
  Shown shown{as_text(metrics) + "\n", text};
  store.write(
      [&](const std::filesystem::path& folder) { io::write_file(folder / "metrics.json", shown.json); });
  if (store.has_folder())
    shown.text += fmt::format("\nThe results are in {}{}\n", store.options().folder.string(),
                              report != nullptr ? "; open report.html there." : "");
  return shown;
}

Shown finish_shard(const Store& store) {
  const JobOptions& own = store.options();
  return {as_text({{"command", store.command()}, {"shard", own.shard}, {"shards", own.shards}}) + "\n",
          fmt::format("Shard {} of {} is done. When all are, run the same command without {} to join them.\n",
                      own.shard, own.shards, OptionName{"shard"})};
}

}  // namespace milgrad::app
