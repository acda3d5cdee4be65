#pragma once

#include <milgrad/apps/study/report/html.hpp>

namespace milgrad::app {

struct Series {
  struct Point {
    double x, y, error = 0;
  };
  std::string name;
  std::vector<Point> points = {};
  /// For a survival curve. Under each tick, the legend counts those that are at least as long.
  std::vector<double> times = {};
};

struct Chart {
  std::string title, x, y;
  std::vector<Series> series = {};
  /// A line, with dots if it has few points; or only one of the two.
  enum class Marks { both, line, dots } marks = Marks::both;
  /// Both axes have one range, and the line y = x is drawn.
  bool diagonal = false;
  /// The y axis goes from 0 to 1.
  bool shares = false;
  /// Each series is a row with its name: an interval of x from its first point to its third, around its
  /// second.
  bool rows = false;
};

/// A <figure> for the report.
std::string as_figure(const Chart& chart);
/// A file of its own, 89 mm wide (a journal's column), with its title and legend.
std::string as_svg(const Chart& chart);

// What each task's predictions are drawn as. All the bags are labelled and tested.
/// The ROC and the reliability curve, a scatter plot, or Kaplan-Meier curves; each with a name for its file.
std::vector<std::pair<std::string, Chart>> charts_of(const Dataset& data,
                                                     const std::vector<Prediction>& predictions);
/// A <figure>; empty without classes. With too many, it says why there are no charts.
std::string confusion_matrix(const Dataset& data, const std::vector<Prediction>& predictions);

}  // namespace milgrad::app
