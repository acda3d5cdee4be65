#include <milgrad/apps/report/charts.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include <milgrad/apps/report/html.hpp>

namespace milgrad::app {
namespace {

// Okabe and Ito's colours, which colour-blind readers can tell apart.
constexpr std::array<const char*, 7> line_colours = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                                     "#e69f00", "#56b4e9", "#555555"};

/// A range widened to round ticks, and its place in the picture.
class Axis {
 public:
  Axis(double low, double high, double from, double to) : from_(from), to_(to) {
    if (high - low <= 1e-9 * std::max(1.0, std::abs(high))) high = low + std::max(1.0, std::abs(low));
    const double power = std::pow(10, std::floor(std::log10((high - low) / 5))),
                 wanted = (high - low) / 5 / power;
    step_ = power * (wanted <= 1.001 ? 1 : wanted <= 2.001 ? 2 : wanted <= 5.001 ? 5 : 10);
    low_ = std::floor(low / step_ + 1e-6) * step_;
    steps_ = int(std::ceil((high - low_) / step_ - 1e-6));
  }
  double operator()(double value) const { return from_ + (value - low_) / (steps_ * step_) * (to_ - from_); }
  std::vector<double> ticks() const {
    std::vector<double> values;
    for (int i = 0; i <= steps_; ++i) values.push_back(low_ + i * step_);
    return values;
  }

 private:
  double from_, to_, low_, step_;
  int steps_;
};

std::string draw_series(const Series& series, const char* colour, const Axis& x, const Axis& y,
                        bool with_dots) {
  std::string line, marks;
  for (const Series::Point& p : series.points) {
    line += fmt::format("{:.1f},{:.1f} ", x(p.x), y(p.y));
    if (with_dots) marks += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="2"/>)", x(p.x), y(p.y));
    if (p.error > 0)
      marks +=
          fmt::format(R"(<path d="M{:.1f} {:.1f}V{:.1f}"/>)", x(p.x), y(p.y - p.error), y(p.y + p.error));
  }
  return fmt::format(R"(<g stroke="{0}" fill="{0}"><polyline points="{1}"/>{2}</g>)", colour, line, marks);
}

}  // namespace

std::string line_chart(const ChartLabels& labels, const std::vector<Series>& series, bool diagonal) {
  double left = INFINITY, right = -INFINITY, bottom = INFINITY, top = -INFINITY;
  for (const Series& one : series) {
    for (const Series::Point& p : one.points) {
      left = std::min(left, p.x), right = std::max(right, p.x);
      bottom = std::min(bottom, p.y - p.error), top = std::max(top, p.y + p.error);
    }
  }
  const Axis x(left, right, 52, 346), y(bottom, top, 222, 10);
  std::string svg, legend;
  for (const double tick : y.ticks()) {
    svg += fmt::format(
        R"(<path class="grid" d="M52 {0:.1f}H346"/><text x="46" y="{0:.1f}" dy="4" text-anchor="end">{1:.4g}</text>)",
        y(tick), tick);
  }
  for (const double tick : x.ticks())
    svg += fmt::format(R"(<text x="{:.1f}" y="238" text-anchor="middle">{:.6g}</text>)", x(tick), tick);
  if (diagonal) svg += R"(<path class="grid" stroke-dasharray="4" d="M52 222L346 10"/>)";
  for (std::size_t i = 0; i < series.size(); ++i) {
    const char* colour = line_colours[i % line_colours.size()];
    svg += draw_series(series[i], colour, x, y, !diagonal && series[i].points.size() <= 12);
    legend +=
        fmt::format(R"(<span><i style="background:{}"></i>{}</span>)", colour, html_text(series[i].name));
  }
  return fmt::format(
      R"svg(<figure class="chart"><figcaption>{0}</figcaption><svg viewBox="0 0 360 260" role="img" aria-label="{0}">{1})svg"
      R"svg(<text x="199" y="256" text-anchor="middle">{2}</text><text transform="translate(11 116) rotate(-90)" text-anchor="middle">{3}</text>)svg"
      R"svg(</svg><div class="legend">{4}</div></figure>)svg",
      html_text(labels.title), svg, html_text(labels.x), html_text(labels.y), legend);
}

}  // namespace milgrad::app
