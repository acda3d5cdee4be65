#pragma once

#include <milgrad/apps/cli/run_folder.hpp>
#include <milgrad/apps/report/csv_files.hpp>
#include <milgrad/apps/report/html.hpp>

namespace milgrad::app {

/// report.html: one page that needs no other file, and runs no script. Arguments are text unless they say
/// html.
class Report {
 public:
  Report(std::string title, std::string lead) : title_(std::move(title)), lead_(std::move(lead)) {}

  void notice(const std::string& text);
  void figure(const std::string& name, std::optional<double> value, const std::string& remark = "");
  void metrics(const Metrics& metrics, const std::string& part);
  void learning_curves(const History& history);
  /// The ROC curve, the confusion matrix, and some of the bags.
  void predictions(const Dataset& data, const std::vector<Prediction>& predictions,
                   const std::string& target);
  void section(const std::string& heading, const std::string& html, const std::string& lead = "");

  void write(const std::filesystem::path& path, const Json& settings) const;

 private:
  std::string title_, lead_, notices_, figures_, charts_, sections_;
};

/// Writes attention.csv, adds the predictions to the report, and tells and returns the warnings about them.
Json explain_predictions(const RunFolder& folder, Report& report, const Dataset& data,
                         const std::vector<Prediction>& predictions, const std::string& model,
                         const std::string& target = "");

}  // namespace milgrad::app
