#include <milgrad/apps/study/report/charts.hpp>

namespace milgrad::app {
namespace {

// Okabe and Ito's colours, which colour-blind readers can tell apart.
constexpr std::array<const char*, 7> line_colours = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                                     "#e69f00", "#56b4e9", "#555555"};

struct Range {
  void include(double value) {
    if (!std::isfinite(value)) return;
    low = std::min(low, value);
    high = std::max(high, value);
    is_whole = is_whole && value == std::round(value);
  }
  double low = INFINITY, high = -INFINITY;
  bool is_whole = true;
};

/// A range widened to round ticks, and its place in the picture.
class Axis {
 public:
  Axis(Range range, double from, double to) : from_(from), to_(to) {
    if (range.low > range.high) range = {0, 1};
    if (range.high - range.low <= 1e-9 * std::abs(range.high))
      range.high = range.low + std::max(1.0, std::abs(range.low));
    const double rough = (range.high - range.low) / 5, power = std::pow(10, std::floor(std::log10(rough))),
                 wanted = rough / power;
    step_ = power * (wanted <= 1.001 ? 1 : wanted <= 2.001 ? 2 : wanted <= 5.001 ? 5 : 10);
    if (range.is_whole) step_ = std::max(step_, 1.0);
    first_ = std::floor(range.low / step_ + 1e-6);
    steps_ = int(std::ceil(range.high / step_ - first_ - 1e-6));
  }
  double operator()(double value) const { return from_ + (value / step_ - first_) / steps_ * (to_ - from_); }
  std::vector<double> ticks() const {
    std::vector<double> values;
    for (int i = 0; i <= steps_; ++i) values.push_back((first_ + i) * step_);
    return values;
  }

 private:
  double from_, to_, first_, step_;
  int steps_;
};

const char* colour_of_series(std::size_t i) { return line_colours[i % line_colours.size()]; }
/// When the colours come round again, the lines are dashed.
bool is_dashed(std::size_t i) { return i >= line_colours.size(); }

std::string series_group(std::size_t i, const std::string& shapes) {
  return fmt::format(R"(<g stroke="{0}" fill="{0}"{1}>{2}</g>)", colour_of_series(i),
                     is_dashed(i) ? R"( stroke-dasharray="5 3")" : "", shapes);
}

std::string draw_series(const Series& series, Chart::Marks marks, const Axis& x, const Axis& y) {
  const bool scattered = marks == Chart::Marks::dots,
             dotted = marks == Chart::Marks::both && series.points.size() <= 12;
  std::string line, shapes;
  for (const Series::Point& p : series.points) {
    if (!std::isfinite(p.x) || !std::isfinite(p.y)) continue;
    line += fmt::format("{:.1f},{:.1f} ", x(p.x), y(p.y));
    if (scattered || dotted)
      shapes += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="2.5"{}/>)", x(p.x), y(p.y),
                            scattered ? R"( stroke="none" opacity=".55")" : "");
    if (p.error > 0)
      shapes +=
          fmt::format(R"(<path d="M{:.1f} {:.1f}V{:.1f}"/>)", x(p.x), y(p.y - p.error), y(p.y + p.error));
  }
  if (scattered) return shapes;
  return fmt::format(R"(<polyline fill="none" stroke-width="2" stroke-linejoin="round" points="{}"/>{})",
                     line, shapes);
}

/// The axes and the series, in a box of 360 by 260.
std::string draw_plot(const Chart& chart) {
  Range across, up;
  if (chart.shares) up = {0, 1, false};
  if (chart.rows) up = {-1 - double(chart.series.size()), 0};
  for (const Series& one : chart.series) {
    for (const Series::Point& p : one.points) {
      across.include(p.x);
      up.include(p.y - p.error);
      up.include(p.y + p.error);
    }
  }
  if (chart.diagonal) across = up = {std::min(across.low, up.low), std::max(across.high, up.high), false};
  const Axis x(across, 56, 342), y(up, 222, 10);
  std::string svg = R"(<path class="axis" stroke="#555" fill="none" d="M56 10V222H342"/>)";
  for (const double tick : chart.rows ? std::vector<double>() : y.ticks()) {
    svg += fmt::format(
        R"(<path stroke="#888" opacity=".25" d="M56 {0:.1f}H342"/><text x="50" y="{0:.1f}" dy="4" text-anchor="end">{1:.6g}</text>)",
        y(tick), tick);
  }
  for (const double tick : x.ticks()) {
    svg += fmt::format(
        R"(<path class="axis" stroke="#555" d="M{0:.1f} 222v4"/><text x="{0:.1f}" y="239" text-anchor="middle">{1:.6g}</text>)",
        x(tick), tick);
  }
  if (chart.diagonal) svg += R"(<path stroke="#999" stroke-dasharray="4" d="M56 222L342 10"/>)";
  for (std::size_t i = 0; i < chart.series.size(); ++i)
    svg += series_group(i, draw_series(chart.series[i], chart.marks, x, y));
  return svg + fmt::format(
                   R"(<text x="199" y="256" text-anchor="middle">{}</text>)"
                   R"svg(<text transform="translate(12 116) rotate(-90)" text-anchor="middle">{}</text>)svg",
                   html_text(chart.x), html_text(chart.y));
}

}  // namespace

std::string as_figure(const Chart& chart) {
  std::string legend;
  for (std::size_t i = 0; i < chart.series.size(); ++i) {
    if (chart.series[i].name.empty()) continue;
    legend +=
        fmt::format(R"(<span><i style="border-top:3px {} {}"></i>{}</span>)",
                    is_dashed(i) ? "dotted" : "solid", colour_of_series(i), html_text(chart.series[i].name));
  }
  return fmt::format(
      R"(<figure class="chart"><figcaption>{0}</figcaption><svg viewBox="0 0 360 260" role="img" aria-label="{0}">{1}</svg>)"
      R"(<div class="legend">{2}</div></figure>)",
      html_text(chart.title), draw_plot(chart), legend);
}

std::string as_svg(const Chart& chart) {
  std::string legend;
  int bottom = 292;
  for (std::size_t i = 0; i < chart.series.size(); ++i) {
    if (chart.series[i].name.empty()) continue;
    legend += series_group(i, fmt::format(R"(<path stroke-width="2" d="M56 {}h18"/>)", bottom + 6));
    legend += fmt::format(R"(<text x="80" y="{}">{}</text>)", bottom + 10, html_text(chart.series[i].name));
    bottom += 16;
  }
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="89mm" height="{0:.1f}mm" viewBox="0 0 360 {1}" font-family="Helvetica, Arial, sans-serif" font-size="12">)"
      R"(<rect width="360" height="{1}" fill="#fff"/><text x="199" y="17" text-anchor="middle" font-weight="bold">{2}</text>)"
      R"svg(<g transform="translate(0 24)">{3}</g>{4}</svg>)svg"
      "\n",
      89.0 * bottom / 360, bottom, html_text(chart.title), draw_plot(chart), legend);
}

}  // namespace milgrad::app
