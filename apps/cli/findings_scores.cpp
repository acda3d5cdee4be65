// The figures of a run, as JSON and as tables.
#include <set>

#include <milgrad/apps/cli/findings.hpp>
#include <milgrad/apps/study/baselines.hpp>
#include <milgrad/datasets/readers/text.hpp>

namespace milgrad::app {
namespace {

constexpr std::size_t headline_figures = 3, most_values_of_a_column = 200;

std::string interval_of(const Estimate& estimate, const std::string& key) {
  return std::isnan(estimate.low[key])
             ? ""
             : fmt::format("{} to {}", rounded(estimate.low[key]), rounded(estimate.high[key]));
}

std::string resampled_unit(const Bags& bags, const std::string& group_noun) {
  return detail::groups_of(bags).size() < bags.size() ? group_noun : "bag";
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

bool is_tested(const RepeatedPredictions& repeats, std::size_t bag) {
  return std::any_of(repeats.begin(), repeats.end(),
                     [&](const auto& repeat) { return !repeat[bag].logits.empty(); });
}

}  // namespace

Json with_interval(const Estimate& estimate, const std::string& unit) {
  Json scores = as_json(estimate.mean);
  scores["interval"] = {
      {"level", 0.95}, {"by", unit}, {"low", as_json(estimate.low)}, {"high", as_json(estimate.high)}};
  return scores;
}

std::string describe(const Task& task, const Metrics& metrics) {
  std::vector<std::string> parts;
  for (const Task::Figure& figure : first_figures(task))
    parts.push_back(figure.title + " " + rounded(metrics[figure.key]));
  if (!std::isnan(metrics.loss)) parts.push_back("loss " + rounded(metrics.loss));
  return fmt::format("{}", fmt::join(parts, ", "));
}

void Findings::score_seen(const std::string& key, const Dataset& data,
                          const std::vector<Prediction>& predictions) {
  const auto task = task_of(data);
  const Metrics metrics = evaluate(*task, data.bags, predictions);
  if (metrics.scores.empty()) return;
  results[key] = as_json(metrics);
  const Task::Figure main = task->figures()[0];
  report.figure(key + " " + main.title, metrics[main.key], describe(*task, metrics));
  const auto count = std::count_if(predictions.begin(), predictions.end(),
                                   [](const Prediction& one) { return !one.logits.empty(); });
  summary += fmt::format("{} ({}): {}\n", key, detail::counted(count, "bag"), describe(*task, metrics));
}

Estimate Findings::score_unseen(const std::string& key, const Dataset& data,
                                const RepeatedPredictions& repeats,
                                const std::vector<std::pair<std::string, Metrics>>& beside) {
  const auto task = task_of(data);
  Estimate estimate = evaluate_with_intervals(*task, data.bags, repeats, flags_.seed);
  if (estimate.mean.scores.empty()) return estimate;
  const std::string unit = resampled_unit(data.bags, data.group_noun),
                    part = key == "cv" ? "out of fold" : key;
  Json scores = with_interval(estimate, unit);
  for (const Task::Figure& figure : first_figures(*task))
    report.figure((key == "cv" ? "" : key + " ") + figure.title, estimate.mean[figure.key],
                  interval_of(estimate, figure.key));

  Report::Rows rows = figure_rows(*task, estimate, part);
  for (const auto& [name, metrics] : beside) {
    rows[0].push_back(name);
    for (std::size_t row = 1; row < rows.size(); ++row)
      rows[row].push_back(rounded(metrics[task->figures()[row - 1].key]));
  }
  table(fmt::format("All figures, with bootstrap intervals by {}", unit), rows);
  const std::string too_few = too_few_for_intervals(*task, data.bags, repeats, data.group_noun);
  if (!too_few.empty()) warn(too_few);

  if (data.has_classes()) score_by_class(scores, data, repeats);
  score_by_patient(scores, data, repeats);
  for (const std::string& column : flags_.by) score_by_column(scores, data, repeats, column);
  results[key] = scores;
  return estimate;
}

/// The baselines and the interval are there to catch a figure that means less than it seems.
void Findings::score_with_baselines(const std::string& part, const Dataset& data, const CvResult& result,
                                    const std::string& model) {
  score_unseen(part, data, result.predictions(),
               {{"linear model", result.linear_baseline}, {"bag size alone", result.size_baseline}});
  results["size_baseline"] = as_json(result.size_baseline);
  results["linear_baseline"] = as_json(result.linear_baseline);
  results["gain_over_linear"] = with_interval(result.gain, resampled_unit(data.bags, data.group_noun));

  const auto task = task_of(data);
  const Task::Figure main = task->figures()[0];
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

  const std::string gain = fmt::format("{} {:+.3f} ({:+.3f} to {:+.3f})", main.title, result.gain.mean[key],
                                       result.gain.low[key], result.gain.high[key]);
  const std::string verdict =
      fmt::format("The {} model {} a linear model of each bag's mean and maximum: {}.", model,
                  result.gain.low[key] > 0    ? "beats"
                  : result.gain.mean[key] > 0 ? "does not clearly beat"
                                              : "does not beat",
                  gain);
  if (result.gain.mean[key] <= 0) return warn(verdict);
  summary += "\n" + verdict + "\n";
  report.figure("gain over a linear model", result.gain.mean[key], verdict);
}

void Findings::score_by_class(Json& scores, const Dataset& data, const RepeatedPredictions& repeats) {
  const std::vector<Metrics> by_class = evaluate_classes(data.bags, repeats);
  Report::Rows rows = {{"class", "bags", "AUC", "AUPRC", "sensitivity", "specificity", "PPV", "NPV"}};
  for (int c = 0; c < std::ssize(by_class); ++c) {
    Index count = 0;
    for (std::size_t i = 0; i < data.bags.size(); ++i)
      count += data.bags[i].label == c && is_tested(repeats, i) ? 1 : 0;
    scores["by_class"][data.classes[c]] = as_json(by_class[c]);
    scores["by_class"][data.classes[c]]["bags"] = count;
    rows.push_back({data.classes[c], std::to_string(count)});
    for (const char* key : {"auc", "auprc", "sensitivity", "specificity", "ppv", "npv"})
      rows.back().push_back(rounded(by_class[c][key]));
  }
  if (by_class.size() > 2) table("Each class against the rest", rows);
}

void Findings::score_by_patient(Json& scores, const Dataset& data, const RepeatedPredictions& repeats) {
  std::set<std::string> names;
  for (const Bag& bag : data.bags) names.insert(bag.patient.empty() ? "bag " + bag.id : bag.patient);
  if (names.size() == data.bags.size()) return;
  const auto task = task_of(data);
  const auto [patients, pooled] = pool_by_patient(data.bags, repeats);
  if (2 * patients.size() < names.size())
    return inform("note: there are no figures by patient, since most patients' bags differ in label");
  const Estimate estimate = evaluate_with_intervals(*task, patients, pooled, flags_.seed);
  if (estimate.mean.scores.empty()) return;
  Index count = 0;
  for (std::size_t i = 0; i < patients.size(); ++i)
    count += task->is_labelled(patients[i]) && is_tested(pooled, i) ? 1 : 0;
  const std::size_t mixed = names.size() - patients.size();
  scores["patients"] = with_interval(
      estimate, detail::groups_of(patients).size() < patients.size() ? data.group_noun : "patient");
  scores["patients"].update({{"count", count}, {"left_out", mixed}});
  table(fmt::format("For {}, each by the mean of their bags{}", detail::counted(count, "patient"),
                    mixed == 0 ? "" : fmt::format(" (without {} whose bags differ in label)", mixed)),
        figure_rows(*task, estimate, "patients"));
}

void Findings::score_by_column(Json& scores, const Dataset& data, const RepeatedPredictions& repeats,
                               const std::string& column) {
  const auto task = task_of(data);
  const Task::Figure main = task->figures()[0];
  const std::vector<std::string> values = column_of(data.bags, column);
  std::map<std::string, std::vector<std::size_t>> members;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (is_tested(repeats, i) && task->is_labelled(data.bags[i]))
      members[values[i].empty() ? "(none)" : values[i]].push_back(i);
  }
  if (members.size() > most_values_of_a_column)
    return warn(fmt::format("--by {}: its {} values are past the limit of {}, so it is left out.", column,
                            members.size(), most_values_of_a_column));

  Report::Rows rows = {{column, "bags", main.title, "95% interval", "other figures"}};
  for (const auto& [value, positions] : members) {
    Bags bags;
    RepeatedPredictions own(repeats.size());
    for (const std::size_t i : positions) {
      bags.push_back(detail::label_only(data.bags[i]));
      bags.back().group = data.bags[i].patient;
      for (std::size_t r = 0; r < repeats.size(); ++r) own[r].push_back(repeats[r][i]);
    }
    const Estimate estimate = evaluate_with_intervals(*task, bags, own, flags_.seed);
    const bool few = !too_few_for_intervals(*task, bags, own).empty();
    scores["by"][column][value] = with_interval(estimate, resampled_unit(bags, "patient"));
    scores["by"][column][value].update({{"bags", bags.size()}, {"too_few_for_interval", few}});
    const std::string all = describe(*task, estimate.mean);
    rows.push_back({value, std::to_string(bags.size()), rounded(estimate.mean[main.key]),
                    interval_of(estimate, main.key) + (few ? " (too few bags)" : ""),
                    all.substr(all.find(", ") + 2)});
  }
  table("By " + column, rows);
  warn_if_column_predicts(data, column);
}

void Findings::warn_if_column_predicts(const Dataset& data, const std::string& column) {
  const auto task = task_of(data);
  const Task::Figure main = task->figures()[0];
  Estimate alone;
  try {
    alone = evaluate_column_alone(*task, data.bags, column_of(data.bags, column), flags_.seed);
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
