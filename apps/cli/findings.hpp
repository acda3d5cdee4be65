#pragma once

#include <milgrad/apps/cli/run_folder.hpp>

namespace milgrad::app {

/// What a run has found, in its three forms: metrics.json, the summary on the terminal, and the report.
class Findings {
 public:
  /// `data_warnings` have been told already, and are repeated in the files.
  Findings(const RunFolder& folder, const Dataset& data, const std::string& title, const std::string& lead,
           const std::vector<std::string>& data_warnings = {});

  /// An empty warning is none.
  void warn(const std::string& text);
  /// For a warning that the terminal has shown already.
  void repeat_warning(const std::string& text);
  /// In the summary and in the report.
  void table(const std::string& heading, const Report::Rows& rows, const std::string& remark = "");

  /// Bags that trained the model, or chose its epoch: the figures alone.
  void score_seen(const std::string& key, const std::vector<Prediction>& predictions);
  /// New bags: with intervals, by class, by patient and by each --by column. `beside` adds columns.
  void score_unseen(const std::string& key, const RepeatedPredictions& repeats,
                    const std::vector<std::pair<std::string, Metrics>>& beside = {});
  /// The same beside the baselines, with a warning if the model does no better than they or than chance.
  void score_with_baselines(const std::string& key, const CvResult& result, const std::string& model);
  /// What the candidates' shares were, as a mean over `shares`.
  void tell_choices(const Recipe& recipe, const std::vector<std::vector<double>>& shares);
  void tell_calibration(const Trained<Model>& model);

  /// attention.csv, heat maps and embeddings; and the report's charts and bags, of `reported` if given.
  void explain(const std::vector<Prediction>& predictions, const std::string& model,
               const std::string& target = "", const std::vector<Prediction>& reported = {});
  /// Of bags or patients that one of the models has seen, and of bags unlike any that they have.
  void warn_of_familiarity(const std::vector<Provenance>& models, const Dataset& data,
                           const std::string& whose);
  void warn_if_column_predicts(const std::string& column);

  /// Writes report.html and metrics.json, and prints the results.
  void finish();

  Json results = Json::object();
  std::string summary;
  Report report;
  const std::shared_ptr<const Task> task;
  const Task::Figure main = task->figures()[0];

 private:
  void score_by_class(Json& scores, const RepeatedPredictions& repeats);
  void score_by_patient(Json& scores, const RepeatedPredictions& repeats);
  void score_by_column(Json& scores, const RepeatedPredictions& repeats, const std::string& column);

  const RunFolder& folder_;
  const Dataset& data_;
  std::vector<std::string> warnings_;
};

inline Json as_json(std::optional<double> value) { return value ? Json(*value) : Json(); }
/// NaN is written as null.
inline Json as_json(const Metrics& all) { return Json::object_t(all.scores.begin(), all.scores.end()); }
/// Adds to `entry` the scores, and their "interval", which resampled each `unit`.
Json with_interval(const Estimate& estimate, const std::string& unit, Json entry = {});

/// "0.812 to 0.954", or nothing if it is undefined.
std::string interval_of(const Estimate& estimate, const std::string& key,
                        std::string (*show)(std::optional<double>) = rounded);
/// "AUC 0.912, accuracy 0.850, ...": the task's first figures.
std::string describe(const Task& task, const Metrics& metrics);

}  // namespace milgrad::app
