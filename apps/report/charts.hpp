#pragma once

#include <string>
#include <vector>

namespace milgrad::app {

struct Series {
  struct Point {
    double x, y, error = 0;
  };
  std::string name;
  std::vector<Point> points;
};

struct ChartLabels {
  std::string title, x, y;
};

/// A <figure> with an inline SVG. `diagonal` adds the line of chance of an ROC curve.
std::string line_chart(const ChartLabels& labels, const std::vector<Series>& series, bool diagonal = false);

}  // namespace milgrad::app
