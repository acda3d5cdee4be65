// The figures of a run, as JSON and as tables.
#include <milgrad/apps/cli/findings.hpp>

namespace milgrad::app {
namespace {

constexpr std::size_t headline_figures = 3, most_values_of_a_column = 200;
constexpr const char* cv_caveat =
    "The folds' models share training bags, so intervals are too narrow, and p-values too small. On pure "
    "noise, about 1 interval in 10 excludes chance, and about 1 p-value in 10 is under 0.05.";

std::string resampled_unit(const Bags& bags, const std::string& group_noun, const char* noun = "bag") {
  return groups_of(bags).size() < bags.size() ? group_noun : noun;
}

Report::Rows figure_rows(const Task& task, const Estimate& estimate, const std::string& heading) {
  Report::Rows rows = {{"", heading, "95% interval"}};
  for (const Task::Figure& figure : task.figures())
    rows.push_back({figure.title, rounded(estimate.mean[figure.key]), interval_of(estimate, figure.key)});
  return rows;
}

std::vector<Task::Figure> first_figures(const Task& task) {
  std::vector<Task::Figure> figures = task.figures();
  figures.resize(std::min(figures.size(), headline_figures));
  return figures;
}

}  // namespace

Json with_interval(const Estimate& estimate, const std::string& unit, Json entry) {
  entry.update(as_json(estimate.mean));
  entry["interval"] = {
      {"level", 0.95}, {"by", unit}, {"low", as_json(estimate.low)}, {"high", as_json(estimate.high)}};
  return entry;
}

std::string interval_of(const Estimate& estimate, const std::string& key,
                        std::string (*show)(std::optional<double>)) {
  return std::isnan(estimate.low[key]) ? "" : show(estimate.low[key]) + " to " + show(estimate.high[key]);
}

std::string describe(const Task& task, const Metrics& metrics) {
  std::vector<std::string> parts;
  for (const Task::Figure& figure : first_figures(task))
    parts.push_back(figure.title + " " + rounded(metrics[figure.key]));
  if (!std::isnan(metrics.loss)) parts.push_back("loss " + rounded(metrics.loss));
  return fmt::format("{}", fmt::join(parts, ", "));
}

void Findings::score_seen(const std::string& key, const std::vector<Prediction>& predictions) {
  const Metrics metrics = evaluate(*task, data_.bags, predictions);
  if (metrics.scores.empty()) return;
  results[key] = as_json(metrics);
  report.figure(key + " " + main.title, metrics[main.key], describe(*task, metrics));
  const std::size_t count = detail::scored_bags(*task, data_.bags, {predictions}).size();
  summary += fmt::format("{} ({}): {}\n", key, app::counted(count, "bag"), describe(*task, metrics));
}

void Findings::score_unseen(const std::string& key, const RepeatedPredictions& repeats,
                            const std::vector<std::pair<std::string, Metrics>>& beside) {
  const Estimate estimate = evaluate_with_intervals(*task, data_.bags, repeats, folder_.flags.seed);
  if (estimate.mean.scores.empty()) return;
  const std::string unit = resampled_unit(data_.bags, data_.group_noun),
                    part = key == "cv" ? "out of fold" : key;
  Json scores = with_interval(estimate, unit);
  for (const Task::Figure& figure : first_figures(*task)) {
    std::string remark = interval_of(estimate, figure.key);
    if (!remark.empty()) remark = "95% interval: " + remark + (key == "cv" ? " (too narrow)" : "");
    if (key == "cv" && figure.key.ends_with("_p")) remark = "on noise, it is under 0.05 about 1 time in 10";
    report.figure((key == "cv" ? "" : key + " ") + figure.title, estimate.mean[figure.key], remark);
  }

  Report::Rows rows = figure_rows(*task, estimate, part);
  for (const auto& [name, metrics] : beside) {
    rows[0].push_back(name);
    for (std::size_t row = 1; row < rows.size(); ++row)
      rows[row].push_back(rounded(metrics[task->figures()[row - 1].key]));
  }
  table(fmt::format("All figures, with bootstrap intervals by {}", unit), rows, key == "cv" ? cv_caveat : "");
  warn(too_few_for_intervals(*task, data_.bags, repeats, data_.group_noun));

  if (data_.has_classes()) score_by_class(scores, repeats);
  score_by_patient(scores, repeats);
  for (const std::string& column : folder_.flags.by) score_by_column(scores, repeats, column);
  results[key] = scores;
}

/// The baselines and the interval are there to catch a figure that means less than it seems.
void Findings::score_with_baselines(const std::string& part, const CvResult& result,
                                    const std::string& model) {
  score_unseen(part, result.predictions(),
               {{"linear model", result.linear_baseline}, {"bag size alone", result.size_baseline}});
  results["size_baseline"] = as_json(result.size_baseline);
  results["linear_baseline"] = as_json(result.linear_baseline);
  results["gain_over_linear"] = with_interval(result.gain, resampled_unit(data_.bags, data_.group_noun));

  const std::string& key = main.key;
  const double chance = task->chance();
  if (std::isnan(result.mean[key])) return;
  if (result.high[key] < chance) {
    warn(fmt::format(
        "The {}'s interval lies wholly below {}: the model does worse than chance, as one often does that "
        "has learned nothing.",
        main.title, chance));
  } else if (result.low[key] <= chance) {
    warn(fmt::format("The {}'s interval includes {}: the model may be no better than chance.", main.title,
                     chance));
  }
  if (result.size_baseline[key] > chance + 0.1 && result.size_baseline[key] >= result.low[key])
    warn("The size of a bag alone predicts its label about as well as the model does.");

  // A baseline that happens to lie far below chance is beaten by a model that knows nothing.
  const Estimate& gain = result.gain;
  const bool is_ahead = gain.mean[key] > 0, wins = gain.low[key] > 0 && result.low[key] > chance;
  const char* short_of_it = is_ahead ? "does not clearly beat" : "does not beat";
  const std::string verdict = fmt::format(
      "The {} model {} a linear model of each bag's mean and maximum: {} {:+.3f} ({:+.3f} to {:+.3f}).",
      model, wins ? "beats" : short_of_it, main.title, gain.mean[key], gain.low[key], gain.high[key]);
  if (!is_ahead) return warn(verdict);
  summary += "\n" + verdict + "\n";
  report.figure("gain over a linear model", gain.mean[key], verdict);
}

void Findings::score_by_class(Json& scores, const RepeatedPredictions& repeats) {
  const std::vector<Metrics> by_class = evaluate_classes(data_.bags, repeats);
  const auto labels = detail::picked(labels_of(data_.bags), detail::scored_bags(*task, data_.bags, repeats));
  Report::Rows rows = {{"class", "bags", "AUC", "AUPRC", "sensitivity", "specificity", "PPV", "NPV"}};
  for (int c = 0; c < std::ssize(by_class); ++c) {
    const auto count = std::ranges::count(labels, c);
    scores["by_class"][data_.classes[c]] = as_json(by_class[c]);
    scores["by_class"][data_.classes[c]]["bags"] = count;
    rows.push_back({data_.classes[c], std::to_string(count)});
    for (const char* key : {"auc", "auprc", "sensitivity", "specificity", "ppv", "npv"})
      rows.back().push_back(rounded(by_class[c][key]));
  }
  if (by_class.size() > 2) table("Each class against the rest", rows);
}

void Findings::score_by_patient(Json& scores, const RepeatedPredictions& repeats) {
  const std::size_t all_patients = groups_of(detail::labels_by_patient(data_)).size();
  if (all_patients == data_.bags.size()) return;
  const auto [patients, pooled] = pool_by_patient(data_, repeats);
  if (2 * patients.size() < all_patients)
    return inform("note: there are no figures by patient, since most patients' bags differ in label");
  const Estimate estimate = evaluate_with_intervals(*task, patients, pooled, folder_.flags.seed);
  if (estimate.mean.scores.empty()) return;
  const std::size_t count = detail::scored_bags(*task, patients, pooled).size();
  const std::size_t mixed = all_patients - patients.size();
  scores["patients"] = with_interval(estimate, resampled_unit(patients, data_.group_noun, "patient"));
  scores["patients"].update({{"count", count}, {"left_out", mixed}});
  table(fmt::format("For {}, each by the mean of their bags{}", app::counted(count, "patient"),
                    mixed == 0 ? "" : fmt::format(" (without {} whose bags differ in label)", mixed)),
        figure_rows(*task, estimate, "patients"));
}

void Findings::score_by_column(Json& scores, const RepeatedPredictions& repeats, const std::string& column) {
  const std::vector<std::string> values = column_of(data_, column);
  std::map<std::string, std::vector<Index>> members;
  for (const Index i : detail::scored_bags(*task, data_.bags, repeats))
    members[values[i].empty() ? "(none)" : values[i]].push_back(i);
  if (members.size() > most_values_of_a_column)
    return warn(fmt::format("--by {}: its {} values are past the limit of {}, so it is left out.", column,
                            members.size(), most_values_of_a_column));

  Report::Rows rows = {{column, "bags", main.title, "95% interval", "other figures"}};
  const Bags all_bags = detail::labels_by_patient(data_);
  for (const auto& [value, positions] : members) {
    const Bags bags = detail::picked(all_bags, positions);
    RepeatedPredictions own;
    for (const std::vector<Prediction>& repeat : repeats) own.push_back(detail::picked(repeat, positions));
    const Estimate estimate = evaluate_with_intervals(*task, bags, own, folder_.flags.seed);
    const bool few = !too_few_for_intervals(*task, bags, own).empty();
    scores["by"][column][value] = with_interval(estimate, resampled_unit(bags, "patient"));
    scores["by"][column][value].update({{"bags", bags.size()}, {"too_few_for_interval", few}});
    const std::string all = describe(*task, estimate.mean);
    rows.push_back({value, std::to_string(bags.size()), rounded(estimate.mean[main.key]),
                    interval_of(estimate, main.key) + (few ? " (too few bags)" : ""),
                    all.substr(all.find(", ") + 2)});
  }
  table("By " + column, rows);
  warn_if_column_predicts(column);
}

void Findings::warn_if_column_predicts(const std::string& column) {
  Estimate alone;
  try {
    alone = evaluate_column_alone(*task, data_, column_of(data_, column), folder_.flags.seed);
  } catch (const Error& error) {
    return inform(
        fmt::format("note: whether '{}' alone predicts the label cannot be told: {}", column, error.what()));
  }
  results["column_alone"][column] = as_json(alone.mean);
  if (!(alone.low[main.key] > task->chance())) return;
  warn(
      fmt::format("The column '{}' alone predicts the label ({} {}, {}), so the model may be recognising "
                  "that and not the label's own signs. Trust the figures within each of its values.",
                  column, main.title, rounded(alone.mean[main.key]), interval_of(alone, main.key)));
}

}  // namespace milgrad::app
