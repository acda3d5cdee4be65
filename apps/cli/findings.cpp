#include <milgrad/apps/cli/findings.hpp>

#include <milgrad/apps/study/report/csv_files.hpp>
#include <milgrad/apps/study/report/explanation.hpp>
#include <milgrad/apps/study/report/heatmaps.hpp>

namespace milgrad::app {
namespace {

constexpr std::size_t most_named_bags = 10;

std::pair<Dataset, std::vector<Prediction>> only_tested(Dataset data, const std::vector<Prediction>& all) {
  const auto tested = detail::positions_where(all.size(), [&](Index i) { return !all[i].logits.empty(); });
  for (const Index i : tested) {
    if (std::ranges::all_of(all[i].logits, [](double logit) { return std::isfinite(logit); })) continue;
    throw std::runtime_error(
        fmt::format("the model gives bag '{}' a NaN or an infinity: its numbers are too large for the model",
                    data.bags[i].id));
  }
  data.bags = detail::picked(data.bags, tested);
  return {data, detail::picked(all, tested)};
}

}  // namespace

Findings::Findings(const RunFolder& folder, const Dataset& data, const std::string& title,
                   const std::string& lead, const std::vector<std::string>& data_warnings)
    : report(title, lead), task(task_of(data)), folder_(folder), data_(data) {
  for (const std::string& warning : data_warnings) repeat_warning(warning);
}

void Findings::warn(const std::string& text) {
  if (!text.empty()) app::warn(text);
  repeat_warning(text);
}

void Findings::repeat_warning(const std::string& text) {
  if (text.empty()) return;
  report.notice(text);
  warnings_.push_back(text);
}

void Findings::table(const std::string& heading, const Report::Rows& rows, const std::string& remark) {
  report.table(heading, rows, remark);
  summary += "\n" + heading + "\n" + aligned(rows) + (remark.empty() ? "" : remark + "\n");
}

void Findings::tell_choices(const Recipe& recipe, const std::vector<std::vector<double>>& shares) {
  if (recipe.candidates.empty()) return;
  Report::Rows rows = {{"candidate", "share of the blend"}};
  for (std::size_t c = 0; c < recipe.candidates.size(); ++c) {
    double mean = 0;
    for (const std::vector<double>& own : shares) mean += own.at(c) / double(shares.size());
    results["chosen"][recipe.candidates[c].name] = mean;
    rows.push_back({recipe.candidates[c].name, fmt::format("{:.2f}", mean)});
  }
  table("Chosen inside the training bags", rows, shares.size() > 1 ? "These are means over the folds." : "");
}

void Findings::tell_calibration(const Trained<Model>& model) {
  const Calibration& calibration = model.network->calibration;
  if (outcome_of(model.task) != Outcome::classes || calibration == Calibration()) return;
  results["calibration"] = {{"slope", calibration.slope}, {"intercepts", calibration.intercepts}};
  if (model.classes.size() != 2) return;
  const double threshold = Prediction{{calibration.threshold}}.probabilities()[1];
  results["calibration"]["threshold"] = threshold;
  report.figure("threshold", threshold, "on the calibrated probability; set inside the training bags");
  summary += fmt::format("The probabilities are calibrated, and '{}' is predicted from {} on.\n",
                         model.classes[1], rounded(threshold));
}

void Findings::explain(const std::vector<Prediction>& predictions, const std::string& model,
                       const std::string& target, const std::vector<Prediction>& reported) {
  const auto [tested, made] = only_tested(data_, predictions);
  write_attention(folder_ / "attention.csv", tested, made, target.empty());
  results["exact_contributions"] = made.at(0).contributions.defined();
  const auto [shown, shown_predictions] = only_tested(data_, reported.empty() ? predictions : reported);
  report.predictions(shown, shown_predictions, target, made);
  if (const char* key = results.contains("cv") ? "cv" : "test";
      (!target.empty() || !folder_.flags.read.instance_label.empty()) && results.contains(key)) {
    const auto [auc, hit_rate] = score_instances(shown.specimens(), shown_predictions);
    results[key].update({{"instance_auc", as_json(auc)}, {"key_instance_hit_rate", as_json(hit_rate)}});
    summary += fmt::format("\nIn positive bags: instance AUC {}, key-instance hit rate {}\n", rounded(auc),
                           rounded(hit_rate));
    report.figure("instance AUC", auc, "of the weights, in positive bags");
    report.figure("key-instance hit rate", hit_rate, "positive bags whose heaviest instance is positive");
  }
  for (const std::string& warning : warnings_about(shown, shown_predictions, model)) warn(warning);

  if (folder_.flags.heatmaps) {
    for (const std::string& warning : write_heatmaps(folder_ / "heatmaps", tested, made)) warn(warning);
    if (std::filesystem::exists(folder_ / "heatmaps")) report.link("All the heat maps.", "heatmaps/");
  }
  if (!folder_.flags.embeddings) return;
  if (std::ranges::none_of(made, [](const Prediction& one) { return one.embedding.defined(); }))
    return warn("There is no embeddings.csv: the model does not pool a bag into a vector.");
  write_embeddings(folder_ / "embeddings.csv", tested.bags, made);
  if (folder_.flags.command == "cv")
    warn(
        "In embeddings.csv, each fold's model has a space of its own: compare bags only within a fold, which "
        "predictions.csv names. For one space, use train or predict.");
}

void Findings::warn_of_familiarity(const std::vector<Provenance>& models, const Dataset& data,
                                   const std::string& whose) {
  const Bags& bags = data.bags;
  const std::vector<Familiarity> found = familiarity(models, data);
  std::vector<std::string> same_bags, same_patients, odd;
  Json unusual = Json::object();
  for (std::size_t i = 0; i < bags.size(); ++i) {
    if (found[i].seen_bag || found[i].seen_patient)
      (found[i].seen_bag ? same_bags : same_patients).push_back(bags[i].id);
    if (found[i].oddity.empty()) continue;
    unusual[bags[i].id] = found[i].oddity;
    odd.push_back(
        fmt::format("Bag {} is unlike those that {} was trained on, so its prediction is doubtful: {}.",
                    app::in_quotes(bags[i].id), whose, found[i].oddity));
  }
  const auto name = [&](const std::vector<std::string>& ids, const char* are) {
    if (ids.empty()) return;
    warn(fmt::format("{} of these {} bags {} seen in the training of {}, so figures on them flatter it: {}.",
                     ids.size(), bags.size(), are, whose, app::in_quotes(ids, most_named_bags)));
  };
  name(same_bags, "were");
  name(same_patients, "have the id of a patient who was");
  for (std::size_t i = 0; i < std::min(odd.size(), most_named_bags); ++i) warn(odd[i]);
  if (odd.size() > most_named_bags)
    warn(fmt::format("{} bags in all are unlike those; metrics.json lists them.", odd.size()));
  results.update(
      {{"seen_bags", same_bags}, {"bags_of_seen_patients", same_patients}, {"unusual_bags", unusual}});
}

void Findings::finish() {
  results["warnings"] = warnings_;
  folder_.finish(results, summary, &report);
}

}  // namespace milgrad::app
