#include <milgrad/apps/report/bag_card.hpp>

#include <cmath>

#include <milgrad/apps/report/explanation.hpp>
#include <milgrad/apps/report/html.hpp>
#include <milgrad/datasets/readers/text.hpp>
#include <milgrad/tensor/elementwise.hpp>
#include <milgrad/tensor/reduce.hpp>

namespace milgrad::app {
namespace {

constexpr Index most_pictures = 14, most_rows = 8, thumbnail_side = 96, most_map_cells = 160;

/// From pale yellow, through orange, to dark red.
std::array<unsigned char, 3> heat(double shade) {
  const auto blend = [shade](double low, double middle, double high) {
    return static_cast<unsigned char>(shade < 0.5 ? std::lerp(low, middle, 2 * shade)
                                                  : std::lerp(middle, high, 2 * shade - 1));
  };
  return {blend(255, 250, 165), blend(240, 160, 15), blend(190, 80, 35)};
}

std::string thumbnail(const Tensor& image, double darkest, double brightest, Index k) {
  const Index channels = image.size(1) == 3 ? 3 : 1,
              step = (std::max(image.size(2), image.size(3)) + thumbnail_side - 1) / thumbnail_side;
  std::vector<unsigned char> pixels;
  for (Index y = 0; y < image.size(2); y += step) {
    for (Index x = 0; x < image.size(3); x += step) {
      for (Index c = 0; c < channels; ++c)
        pixels.push_back(static_cast<unsigned char>(255 * (image.at({0, c, y, x}) - darkest) /
                                                    std::max(brightest - darkest, 1e-30)));
    }
  }
  return html_image(pixels, int((image.size(3) + step - 1) / step), int(channels),
                    fmt::format("instance {}", k));
}

std::string pictures(const Bag& bag, const Prediction& prediction, const std::string& target) {
  std::vector<Index> shown = heaviest(prediction, most_pictures);
  std::sort(shown.begin(), shown.end());
  double darkest = INFINITY, brightest = -INFINITY;
  for (const Index k : shown) {
    const Tensor image = bag.read(k, k + 1);
    darkest = std::min(darkest, -max(-image).item());
    brightest = std::max(brightest, max(image).item());
  }
  const std::vector<double> shade = shades(prediction.weights);
  std::string html;
  for (const Index k : shown) {
    const std::string name = bag.instance_names.empty() ? fmt::format("#{}", k) : bag.instance_names[k];
    const double weight = prediction.weights.at({k});
    html += fmt::format(
        R"(<figure{}><div style="border-color:#{:02x}">{}</div><u style="width:{:.0f}%"></u><b>{:.3f}</b><span>{:+.2f}</span><small>{}{}</small></figure>)",
        name == target ? R"( class="target")" : "", fmt::join(heat(shade[k]), ""),
        thumbnail(bag.read(k, k + 1), darkest, brightest, k), 100 * weight, weight,
        prediction.contributions.at({k}), target.empty() ? "" : "label ", html_text(name));
  }
  return fmt::format(R"(<div class="instances">{}</div>)", html);
}

std::string top_instances(const Bag& bag, const Prediction& prediction) {
  std::vector<std::vector<std::string>> rows = {{"instance", "weight", "contribution"}};
  if (bag.coordinates.defined()) rows[0].emplace_back("x, y");
  for (const Index k : heaviest(prediction, most_rows)) {
    rows.push_back({std::to_string(k), fmt::format("{:.3g}", prediction.weights.at({k})),
                    fmt::format("{:+.3g}", prediction.contributions.at({k}))});
    if (bag.coordinates.defined())
      rows.back().push_back(
          fmt::format("{:.7g}, {:.7g}", bag.coordinates.at({k, 0}), bag.coordinates.at({k, 1})));
  }
  return html_table(rows);
}

/// The smallest gap between different values: on a grid of tiles, their size.
double smallest_gap(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  double gap = INFINITY;
  for (std::size_t i = 1; i < values.size(); ++i)
    gap = values[i] > values[i - 1] ? std::min(gap, values[i] - values[i - 1]) : gap;
  return gap;
}

/// A pixel for each tile. Where tiles share a pixel, the heaviest shows.
std::string heat_map(const Bag& bag, const Prediction& prediction) {
  const Tensor places = bag.coordinates.to(DType::float64), offsets = places + max(-places, 0);
  const std::vector<double> xs = slice(offsets, 1, 0, 1).to_vector(),
                            ys = slice(offsets, 1, 1, 2).to_vector(), shade = shades(prediction.weights);
  const double cells = std::min<double>(most_map_cells, 8 * std::sqrt(bag.size()));
  const double cell = std::max(std::min(smallest_gap(xs), smallest_gap(ys)), max(offsets).item() / cells);
  const auto index = [cell](double value) { return std::lround(value / cell); };
  const Index width = index(max(offsets, 0).at({0})) + 1, height = index(max(offsets, 0).at({1})) + 1;
  std::vector<double> top(width * height, -1);
  for (Index k = 0; k < bag.size(); ++k) {
    double& best = top[index(ys[k]) * width + index(xs[k])];
    best = std::max(best, shade[k]);
  }
  std::vector<unsigned char> pixels;
  for (const double value : top) {
    const auto colour = heat(std::max(value, 0.0));
    pixels.insert(pixels.end(),
                  {colour[0], colour[1], colour[2], static_cast<unsigned char>(value < 0 ? 0 : 255)});
  }
  return fmt::format(R"(<figure class="map">{}<small>heat map: darker is heavier, by rank</small></figure>)",
                     html_image(pixels, int(width), 4, "heat map of the weights"));
}

}  // namespace

std::string bag_card(const Bag& bag, const Prediction& prediction, const std::vector<std::string>& classes,
                     const std::string& target) {
  const bool images = bag.shape.rank() == 4, labelled = bag.label != Bag::unlabelled;
  const int explained = classes.size() == 2 ? 1 : prediction.predicted();
  const Index shown = images ? most_pictures : most_rows;
  const std::string verdict = !labelled                             ? ""
                              : bag.label == prediction.predicted() ? R"(<em class="right">right</em>)"
                                                                    : R"(<em class="wrong">wrong</em>)";
  const std::string facts =
      fmt::format("{}predicted {} · p({}) = {:.3f} · bias {:+.2f} · {}{}",
                  labelled ? "label " + classes[bag.label] + " · " : "", classes[prediction.predicted()],
                  classes[explained], prediction.probabilities()[explained], prediction.bias,
                  detail::counted(bag.size(), "instance"),
                  bag.size() > shown ? fmt::format(", the {} heaviest shown", shown) : "");
  return fmt::format(R"(<article{}><h3>Bag {} {}</h3><p>{}</p><div class="row">{}{}</div></article>)",
                     images ? R"( class="wide")" : "", html_text(bag.id), verdict, html_text(facts),
                     images ? pictures(bag, prediction, target) : top_instances(bag, prediction),
                     bag.coordinates.defined() ? heat_map(bag, prediction) : "");
}

}  // namespace milgrad::app
