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

constexpr int line_height = 16;

/// In a wide sans-serif font of size 12. The first byte of a letter stands for all of it.
double width_of_byte(unsigned char byte) {
  if (byte >= 0xe0) return 13;
  if (byte >= 0x80) return byte >= 0xc0 ? 9 : 0;
  if (std::string_view("mwMW@%").find(char(byte)) != std::string_view::npos) return 12;
  if (std::string_view(" fijlrt.,:;()'").find(char(byte)) != std::string_view::npos) return 4.8;
  return std::isupper(byte) != 0 ? 9.4 : 7.7;
}

/// An SVG text does not wrap by itself. A line ends after a space or a joining mark, or else where it is
/// full.
std::vector<std::string> wrapped_lines(std::string_view text, double room) {
  std::vector<std::string> lines;
  while (!text.empty()) {
    std::size_t end = 0;
    for (double width = 0; end < text.size(); ++end) {
      width += width_of_byte(text[end]);
      if (width > room) break;
    }
    const std::size_t mark = text.substr(0, end).find_last_of(" _-/");
    if (end < text.size() && mark != std::string_view::npos) end = mark + 1;
    lines.emplace_back(text.substr(0, end));
    text.remove_prefix(end);
  }
  return lines;
}

/// A picture 360 wide, which grows downwards.
struct Drawing {
  void write(const std::string& attributes, const std::string& text, double room) {
    for (const std::string& line : wrapped_lines(text, room)) {
      height += line_height;
      svg += fmt::format(R"(<text {} y="{}">{}</text>)", attributes, height - 4, html_text(line));
    }
  }
  std::string svg;
  int height = 0;
};

/// When the colours come round again, the lines are dashed.
std::string series_group(std::size_t i, const std::string& shapes) {
  return fmt::format(R"(<g stroke="{0}" fill="{0}"{1}>{2}</g>)", line_colours[i % line_colours.size()],
                     i >= line_colours.size() ? R"( stroke-dasharray="5 3")" : "", shapes);
}

std::string draw_series(const Series& series, const Chart& chart, const Axis& x, const Axis& y) {
  const bool scattered = chart.marks == Chart::Marks::dots,
             dotted = chart.marks == Chart::Marks::both && series.points.size() <= 12;
  std::string line, shapes;
  for (const Series::Point& p : series.points) {
    if (!std::isfinite(p.x) || !std::isfinite(p.y)) continue;
    line += fmt::format("{:.1f},{:.1f} ", x(p.x), y(p.y));
    if (scattered || dotted)
      shapes += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="2.5" {}/>)", x(p.x), y(p.y),
                            scattered ? R"(stroke="none" opacity=".55")" : "");
    if (p.error > 0)
      shapes +=
          fmt::format(R"(<path d="M{:.1f} {:.1f}V{:.1f}"/>)", x(p.x), y(p.y - p.error), y(p.y + p.error));
  }
  if (scattered) return shapes;
  return fmt::format(R"(<polyline fill="none" stroke-width="2" stroke-linejoin="round" points="{}"/>{})",
                     line, shapes);
}

void draw_x_axis(Drawing& drawing, const Axis& x, const std::string& name) {
  drawing.svg += fmt::format(R"(<path class="axis" stroke="#555" d="M56 {}H342"/>)", drawing.height);
  for (const double tick : x.ticks()) {
    drawing.svg += fmt::format(
        R"(<path class="axis" stroke="#555" d="M{0:.1f} {1}v4"/><text x="{0:.1f}" y="{1}" dy="17" text-anchor="middle">{2:.6g}</text>)",
        x(tick), drawing.height, tick / x.unit());
  }
  drawing.height += 22;
  drawing.write(R"(x="199" text-anchor="middle")", x.titled(name), 310);
}

/// A name that is too long to stand beside the axis lies above it.
Axis draw_y_axis(Drawing& drawing, Range range, const std::string& name) {
  constexpr int margin = 10, length = 212;
  const std::string title = Axis(range, 0, 1).titled(name);
  if (wrapped_lines(title, length + margin).size() > 1)
    drawing.write(R"(x="4")", "↑ " + title, 350);
  else
    drawing.svg +=
        fmt::format(R"svg(<text transform="translate(12 {}) rotate(-90)" text-anchor="middle">{}</text>)svg",
                    drawing.height + margin + length / 2, html_text(title));
  drawing.height += margin + length;
  const Axis y(range, drawing.height, drawing.height - length);
  drawing.svg += fmt::format(R"(<path class="axis" stroke="#555" d="M56 {}v-{}"/>)", drawing.height, length);
  for (const double tick : y.ticks()) {
    drawing.svg += fmt::format(
        R"(<path stroke="#888" opacity=".25" d="M56 {0:.1f}H342"/><text x="50" y="{0:.1f}" dy="4" text-anchor="end">{1:.6g}</text>)",
        y(tick), tick / y.unit());
  }
  return y;
}

void draw_legend(Drawing& drawing, const Chart& chart, const Axis& x) {
  for (std::size_t i = 0; i < chart.series.size(); ++i) {
    const Series& series = chart.series[i];
    if (series.name.empty()) continue;
    drawing.svg += series_group(
        i, fmt::format(R"(<path stroke-width="2" d="M4 {}h18"/>)", drawing.height + line_height / 2));
    drawing.write(R"(x="28")", series.name, 330);
    if (series.times.empty()) continue;
    drawing.height += line_height;
    for (const double tick : x.ticks()) {
      const auto at_risk = std::ranges::count_if(series.times, [&](double time) { return time >= tick; });
      drawing.svg += fmt::format(R"(<text x="{:.1f}" y="{}" text-anchor="middle">{}</text>)", x(tick),
                                 drawing.height - 4, at_risk);
    }
  }
}

/// Each interval lies under its name.
void draw_intervals(Drawing& drawing, const Chart& chart, const Axis& x) {
  for (const Series& series : chart.series) {
    drawing.write(R"(x="56")", series.name, 300);
    const double low = x(series.points.at(0).x), value = x(series.points.at(1).x),
                 high = x(series.points.at(2).x);
    const int y = drawing.height + 6;
    if (std::isfinite(high - low))
      drawing.svg +=
          series_group(0, fmt::format(R"(<path stroke-width="2" d="M{:.1f} {}H{:.1f}"/>)", low, y, high));
    if (std::isfinite(value))
      drawing.svg += series_group(0, fmt::format(R"(<circle cx="{:.1f}" cy="{}" r="4"/>)", value, y));
    drawing.height += 18;
  }
}

/// Adds the axes, the series and the legend.
void draw_plot(Drawing& drawing, const Chart& chart) {
  Range across, up;
  for (const Series& one : chart.series) {
    for (const Series::Point& p : one.points) {
      across.include(p.x);
      up.include(p.y - p.error);
      up.include(p.y + p.error);
    }
  }
  if (chart.shares) up = {0, 1, false};
  if (chart.diagonal) across = up = {std::min(across.low, up.low), std::max(across.high, up.high), false};
  const Axis x(across, 56, 342);
  if (chart.rows) {
    draw_intervals(drawing, chart, x);
    draw_x_axis(drawing, x, chart.x);
    return;
  }
  const Axis y = draw_y_axis(drawing, up, chart.y);
  if (chart.diagonal)
    drawing.svg += fmt::format(R"(<path stroke="#999" stroke-dasharray="4" d="M56 {}L342 {:.1f}"/>)",
                               drawing.height, y(y.ticks().back()));
  draw_x_axis(drawing, x, chart.x);
  for (std::size_t i = 0; i < chart.series.size(); ++i)
    drawing.svg += series_group(i, draw_series(chart.series[i], chart, x, y));
  draw_legend(drawing, chart, x);
}

}  // namespace

std::string as_figure(const Chart& chart) {
  Drawing drawing;
  draw_plot(drawing, chart);
  return fmt::format(
      R"(<figure class="chart"><figcaption>{0}</figcaption><svg viewBox="0 0 360 {1}" role="img" aria-label="{0}">{2}</svg></figure>)",
      html_text(chart.title), drawing.height + 4, drawing.svg);
}

std::string as_svg(const Chart& chart) {
  Drawing drawing{"", 4};
  drawing.write(R"(x="180" text-anchor="middle" font-weight="bold")", chart.title, 305);
  draw_plot(drawing, chart);
  const int height = drawing.height + 4;
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="89mm" height="{0:.1f}mm" viewBox="0 0 360 {1}" font-family="Helvetica, Arial, sans-serif" font-size="12">)"
      R"(<rect width="360" height="{1}" fill="#fff"/>{2}</svg>)"
      "\n",
      89.0 * height / 360, height, drawing.svg);
}

}  // namespace milgrad::app
