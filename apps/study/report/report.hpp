#pragma once

#include <milgrad/apps/study/cross_validation.hpp>
#include <milgrad/apps/study/report/charts.hpp>

namespace milgrad {

/// report.html: a page that needs no other file, and runs no script. Arguments are text unless named html.
class Report {
 public:
  using Rows = std::vector<std::vector<std::string>>;

  Report(std::string title, std::string lead) : title_(std::move(title)), lead_(std::move(lead)) {}

  /// A notice stands out above the headline figures, and a remark follows them.
  void notice(const std::string& text);
  void remark(const std::string& text);
  /// A line of `text`, which is for a terminal. An empty one is left out.
  void say(const std::string& line) { text_ += line.empty() ? "" : line + "\n"; }
  const std::string& text() const { return text_; }
  /// Near the top, to a file or folder beside the page.
  void link(const std::string& text, const std::string& file);
  void figure(const std::string& name, std::optional<double> value, const std::string& remark = "");
  /// On the page and in the text. The first row is the header.
  void table(const std::string& heading, const Rows& rows, const std::string& lead = "");
  void learning_curves(const History& history);
  /// The charts of the data's task, and some of the bags. With a `target`, the instances' names are their
  /// true labels, and that one is marked. The colours' scale is that of `cohort`, or else of these
  /// predictions.
  void predictions(const Dataset& data, const std::vector<Prediction>& predictions,
                   const std::string& target = "", const std::vector<Prediction>& cohort = {});
  /// The bags alone.
  void cards(const Dataset& data, const std::vector<Prediction>& predictions, const std::string& target = "",
             const std::vector<Prediction>& cohort = {});
  /// `name` is that of its SVG file. A chart with no points is left out.
  void chart(const std::string& name, const app::Chart& chart);
  void section(const std::string& heading, const std::string& html, const std::string& lead = "");

  /// `settings` are rows of a name and a value. Beside report.html, the folder report-charts gets each chart
  /// as an SVG file.
  void write(const std::filesystem::path& path, const Rows& settings = {}) const;

 private:
  std::string title_, lead_, links_, notices_, remarks_, figures_, charts_, sections_, text_;
  std::map<std::string, std::string> svg_files_;
};

}  // namespace milgrad
