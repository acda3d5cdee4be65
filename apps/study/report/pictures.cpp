#include <milgrad/apps/study/report/pictures.hpp>

#include <cmath>

#include <milgrad/apps/study/report/explanation.hpp>
#include <milgrad/apps/study/report/html.hpp>
#include <milgrad/apps/study/report/slides.hpp>

namespace milgrad::app {
namespace {

constexpr Index largest_small_picture = 48, thumbnail_side = 160, most_strip_cells = 2000;

bool has_large_pictures(const Bag& bag) {
  return std::max(bag.shape[2], bag.shape[3]) > largest_small_picture;
}

/// A stack of grey images with neither names nor places.
bool is_volume(const Bag& bag) {
  return bag.shape[1] == 1 && bag.instance_names.empty() && !bag.coordinates.defined();
}

std::string caption_of(const Bag& bag, Index k, const std::string& target) {
  const Slide slide = slide_with(bag, k);
  const std::string where = bag.parts.empty() ? "" : slide.id + ": ";
  if (bag.instance_names.empty())
    return fmt::format("{}{}{}", where, is_volume(bag) ? "slice " : "#", k - slide.begin);
  const std::string& name = bag.instance_names[k];
  const bool is_numbered_label = !target.empty() && name.find_first_not_of("0123456789") == std::string::npos;
  return where + (is_numbered_label ? "label " : "") + name;
}

const char* mark_of(const Bag& bag, Index k, const std::string& target) {
  return !bag.instance_names.empty() && bag.instance_names[k] == target ? R"( class="target")" : "";
}

/// An <img> for each, with one range of brightness for all.
std::vector<std::string> thumbnails(const Bag& bag, const std::vector<Index>& shown) {
  const Index channels = bag.shape[1] == 3 ? 3 : 1, height = bag.shape[2], width = bag.shape[3];
  const Index step = (std::max(height, width) + thumbnail_side - 1) / thumbnail_side;
  std::vector<std::vector<double>> samples;
  double darkest = INFINITY, brightest = -INFINITY;
  for (const Index k : shown) {
    const Tensor image = bag.read(k, k + 1);
    std::vector<double>& own = samples.emplace_back();
    for (Index y = 0; y < height; y += step) {
      for (Index x = 0; x < width; x += step) {
        for (Index c = 0; c < channels; ++c) own.push_back(image.at({0, c, y, x}));
      }
    }
    darkest = std::min(darkest, *std::min_element(own.begin(), own.end()));
    brightest = std::max(brightest, *std::max_element(own.begin(), own.end()));
  }
  std::vector<std::string> images;
  for (std::size_t i = 0; i < shown.size(); ++i) {
    std::vector<unsigned char> pixels;
    for (const double value : samples[i])
      pixels.push_back(
          static_cast<unsigned char>(255 * (value - darkest) / std::max(brightest - darkest, 1e-30)));
    images.push_back(html_image(as_png(pixels, int((width + step - 1) / step), int(channels)),
                                fmt::format("instance {}", shown[i])));
  }
  return images;
}

std::string strip_of_slices(const Bag& bag, const std::vector<double>& evidence, const ColourScale& scale) {
  std::string html;
  for (const Slide& volume : slides_of(bag)) {
    if (volume.end - volume.begin > most_strip_cells) continue;
    std::vector<unsigned char> pixels;
    for (Index k = volume.begin; k < volume.end; ++k) {
      const Colour colour = scale(evidence[k]);
      pixels.insert(pixels.end(), colour.begin(), colour.end());
    }
    html +=
        fmt::format(R"(<figure class="strip">{}<small>{}: slices 0 to {}</small></figure>)",
                    html_image(as_png(pixels, int(volume.end - volume.begin), 3), "a colour for each slice"),
                    html_text(volume.id), volume.end - volume.begin - 1);
  }
  return html;
}

}  // namespace

Index most_pictures(const Bag& bag) { return has_large_pictures(bag) ? 6 : 14; }

std::string pictures_of(const Bag& bag, const Prediction& prediction, const ColourScale& scale,
                        const std::string& target) {
  const std::vector<double> evidence = evidence_of(prediction);
  std::vector<Index> shown = largest_of(evidence, most_pictures(bag));
  std::sort(shown.begin(), shown.end());
  const std::vector<std::string> images = thumbnails(bag, shown);
  std::string html;
  for (std::size_t i = 0; i < shown.size(); ++i) {
    const Index k = shown[i];
    std::string numbers;
    if (prediction.weights.defined()) {
      const double weight = prediction.weights.at({k});
      numbers += fmt::format(R"(<u style="width:{:.0f}%"></u><b>{:.3f}</b>)", 100 * weight, weight);
    }
    if (prediction.contributions.defined()) numbers += fmt::format("<span>{:+.2f}</span>", evidence[k]);
    html += fmt::format(R"(<figure{}><div style="border-color:{}">{}</div>{}<small>{}</small></figure>)",
                        mark_of(bag, k, target), as_hex(scale(evidence[k])), images[i], numbers,
                        html_text(caption_of(bag, k, target)));
  }
  return fmt::format(R"(<div class="instances{}">{}</div>{})", has_large_pictures(bag) ? " large" : "", html,
                     is_volume(bag) ? strip_of_slices(bag, evidence, scale) : "");
}

std::string weights_by_epoch(const Bag& bag, const std::map<int, Prediction>& by_epoch,
                             const std::string& target) {
  std::vector<Index> shown = heaviest(by_epoch.rbegin()->second, most_pictures(bag));
  std::sort(shown.begin(), shown.end());
  const std::vector<std::string> images = thumbnails(bag, shown);
  std::string html = "<tr><th>epoch</th>";
  for (std::size_t i = 0; i < shown.size(); ++i) {
    html += fmt::format("<th{}>{}<small>{}</small></th>", mark_of(bag, shown[i], target), images[i],
                        html_text(caption_of(bag, shown[i], target)));
  }
  html += "<th>p(1)</th></tr>";
  for (const auto& [epoch, prediction] : by_epoch) {
    html += fmt::format("<tr><td>{}</td>", epoch);
    for (const Index k : shown) {
      const double weight = prediction.weights.at({k});
      html += fmt::format(R"svg(<td style="background:rgba(128,100,200,{:.3f})">{:.3f}</td>)svg",
                          0.8 * weight, weight);
    }
    html += fmt::format("<td>{:.3f}</td></tr>", prediction.probabilities()[1]);
  }
  return fmt::format(R"(<div class="table epochs"><table>{}</table></div>)", html);
}

}  // namespace milgrad::app
