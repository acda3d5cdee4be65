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
  /// Very large and very small ticks are written in units of a power of ten, which the title names.
  double unit() const {
    const double largest = step_ * std::max(-first_, first_ + steps_);
    return largest < 1e5 && largest > 1e-3 ? 1 : std::pow(1000, std::floor(std::log10(largest) / 3));
  }
  std::string titled(const std::string& name) const {
    return unit() == 1 ? name : fmt::format("{} (in units of {:g})", name, unit());
  }

 private:
  double from_, to_, first_, step_;
  int steps_;
};

/// An SVG text does not wrap, so a long one is set smaller, to fit in `room`.
std::string fitted_text(const std::string& attributes, const std::string& text, double room) {
  double width = 1;  // at the usual size; a letter beyond ASCII has two bytes or more
  for (const unsigned char byte : text) width += std::isupper(byte) != 0 ? 10 : byte > 127 ? 5 : 7;
  return fmt::format(R"(<text {} font-size="{:.1f}">{}</text>)", attributes, 12 * std::min(1.0, room / width),
                     html_text(text));
}

/// When the colours come round again, the lines are dashed.
std::string series_group(std::size_t i, const std::string& shapes) {
  return fmt::format(R"(<g stroke="{0}" fill="{0}"{1}>{2}</g>)", line_colours[i % line_colours.size()],
                     i >= line_colours.size() ? R"( stroke-dasharray="5 3")" : "", shapes);
}

std::string draw_series(const Series& series, const Chart& chart, const Axis& x, const Axis& y) {
  const bool scattered = chart.marks == Chart::Marks::dots,
             dotted = chart.marks == Chart::Marks::both && !chart.rows && series.points.size() <= 12;
  std::string line, shapes;
  for (const Series::Point& p : series.points) {
    if (!std::isfinite(p.x) || !std::isfinite(p.y)) continue;
    line += fmt::format("{:.1f},{:.1f} ", x(p.x), y(p.y));
    if (scattered || dotted || (chart.rows && &p == series.points.data() + 1))
      shapes += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="2.5" {}/>)", x(p.x), y(p.y),
                            scattered ? R"(stroke="none" opacity=".55")"
                            : dotted  ? ""
                                      : R"(stroke-width="4")");
    if (p.error > 0)
      shapes +=
          fmt::format(R"(<path d="M{:.1f} {:.1f}V{:.1f}"/>)", x(p.x), y(p.y - p.error), y(p.y + p.error));
  }
  if (scattered) return shapes;
  return fmt::format(R"(<polyline fill="none" stroke-width="2" stroke-linejoin="round" points="{}"/>{})",
                     line, shapes);
}

/// The axes, the series and the legend, 360 wide, and the height that they take.
std::pair<std::string, int> draw_plot(const Chart& chart) {
  Range across, up;
  if (chart.rows) up = {-1 - double(chart.series.size()), 0};
  for (const Series& one : chart.series) {
    for (const Series::Point& p : one.points) {
      across.include(p.x);
      up.include(p.y - p.error);
      up.include(p.y + p.error);
    }
  }
  if (chart.shares) up = {0, 1, false};
  if (chart.diagonal) across = up = {std::min(across.low, up.low), std::max(across.high, up.high), false};
  const Axis x(across, 56, 342), y(up, 222, 10);
  std::string svg = R"(<path class="axis" stroke="#555" fill="none" d="M56 10V222H342"/>)";
  for (const double tick : chart.rows ? std::vector<double>() : y.ticks()) {
    svg += fmt::format(
        R"(<path stroke="#888" opacity=".25" d="M56 {0:.1f}H342"/><text x="50" y="{0:.1f}" dy="4" text-anchor="end">{1:.6g}</text>)",
        y(tick), tick / y.unit());
  }
  for (const double tick : x.ticks()) {
    svg += fmt::format(
        R"(<path class="axis" stroke="#555" d="M{0:.1f} 222v4"/><text x="{0:.1f}" y="239" text-anchor="middle">{1:.6g}</text>)",
        x(tick), tick / x.unit());
  }
  if (chart.diagonal) svg += R"(<path stroke="#999" stroke-dasharray="4" d="M56 222L342 10"/>)";
  svg += fitted_text(R"(x="199" y="256" text-anchor="middle")", x.titled(chart.x), 310);
  svg += fitted_text(R"svg(transform="translate(12 116) rotate(-90)" text-anchor="middle")svg",
                     y.titled(chart.y), 225);
  int bottom = 262;
  for (std::size_t i = 0; i < chart.series.size(); ++i) {
    const Series& series = chart.series[i];
    svg += series_group(i, draw_series(series, chart, x, y));
    if (series.name.empty()) continue;
    bottom += 16;
    svg += series_group(i, fmt::format(R"(<path stroke-width="2" d="M4 {}h18"/>)", bottom - 4));
    svg += fitted_text(fmt::format(R"(x="28" y="{}")", bottom), series.name, 330);
    if (series.times.empty()) continue;
    bottom += 16;
    for (const double tick : x.ticks())
      svg += fmt::format(R"(<text x="{:.1f}" y="{}" text-anchor="middle">{}</text>)", x(tick), bottom,
                         std::ranges::count_if(series.times, [&](double time) { return time >= tick; }));
  }
  return {svg, bottom + 6};
}

}  // namespace

std::string as_figure(const Chart& chart) {
  const auto [plot, height] = draw_plot(chart);
  return fmt::format(
      R"(<figure class="chart"><figcaption>{0}</figcaption><svg viewBox="0 0 360 {1}" role="img" aria-label="{0}">{2}</svg></figure>)",
      html_text(chart.title), height, plot);
}

std::string as_svg(const Chart& chart) {
  const auto [plot, height] = draw_plot(chart);
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="89mm" height="{0:.1f}mm" viewBox="0 -24 360 {1}" font-family="Helvetica, Arial, sans-serif" font-size="12">)"
      R"(<rect y="-24" width="360" height="{1}" fill="#fff"/>{2}{3}</svg>)"
      "\n",
      89.0 * (height + 24) / 360, height + 24,
      fitted_text(R"(x="180" y="-7" text-anchor="middle" font-weight="bold")", chart.title, 330), plot);
}

}  // namespace milgrad::app
