#include <milgrad/apps/study/report/pictures.hpp>

#include <numeric>

#include <milgrad/apps/study/explanation.hpp>
#include <milgrad/apps/study/report/html.hpp>
#include <milgrad/apps/study/report/slides.hpp>

namespace milgrad::app {
namespace {

constexpr Index largest_small_picture = 48, thumbnail_side = 160, most_strip_cells = 2000;

bool has_large_pictures(const Specimen& bag) {
  return std::max(bag.shape[2], bag.shape[3]) > largest_small_picture;
}

/// A stack of grey images with neither names nor places.
bool is_volume(const Specimen& bag) {
  return bag.shape[1] == 1 && bag.instance_names.empty() && !bag.coordinates.defined();
}

std::string caption_of(const Specimen& bag, Index k, const std::string& target) {
  const Slide slide = slide_with(bag, k);
  const std::string where = bag.parts.empty() ? "" : slide.id + ": ";
  if (bag.coordinates.defined())
    return fmt::format("{}{:.7g}, {:.7g}", where, bag.coordinates.at({k, 0}), bag.coordinates.at({k, 1}));
  if (bag.instance_names.empty())
    return fmt::format("{}{}{}", where, is_volume(bag) ? "slice " : "#", k - slide.begin);
  const std::string& name = bag.instance_names[k];
  const bool is_numbered_label = !target.empty() && name.find_first_not_of("0123456789") == std::string::npos;
  const bool is_key = target.empty() && !bag.instance_labels.empty() && bag.instance_labels[k] == 1;
  return where + (is_numbered_label ? "label " : "") + name + (is_key ? " (label 1)" : "");
}

const char* mark_of(const Specimen& bag, Index k, const std::string& target) {
  return !bag.instance_names.empty() && bag.instance_names[k] == target ? R"( class="target")" : "";
}

/// An <img> for each, with one range of brightness for all.
std::vector<std::string> thumbnails(const Specimen& bag, const std::vector<Index>& shown) {
  const Index channels = bag.shape[1] == 3 ? 3 : 1;
  std::vector<Tensor> small(shown.size());
  for (std::size_t i = 0; i < shown.size(); ++i)
    small[i] = thinned(slice(bag.read(shown[i], shown[i] + 1), 1, 0, channels), thumbnail_side);
  const std::vector<unsigned char> pixels = as_pixels(concat(small));
  std::vector<std::string> images;
  for (auto own = pixels.begin(); const Index k : shown) {
    images.push_back(html_image(as_png({own, own + small[0].count()}, int(small[0].size(3)), int(channels)),
                                fmt::format("instance {}", k)));
    own += small[0].count();
  }
  return images;
}

/// All, in their order, if they fit. Otherwise from the strongest for to the strongest against, with half of
/// the places for each side that can fill them.
std::vector<Index> pick_pictures(const std::vector<double>& evidence, Index places) {
  std::vector<Index> order(evidence.size());
  std::iota(order.begin(), order.end(), 0);
  if (std::ssize(order) <= places) return order;
  std::ranges::stable_sort(order, std::greater(), [&](Index k) { return evidence[k]; });
  const Index negative = std::ranges::count_if(evidence, [](double value) { return value < 0; });
  const Index against = std::min(negative, std::max(places / 2, places - (std::ssize(order) - negative)));
  order.erase(order.begin() + places - against, order.end() - against);
  return order;
}

std::string strip_of_slices(const Specimen& bag, const std::vector<double>& evidence,
                            const ColourScale& scale) {
  std::string html;
  for (const Slide& volume : slides_of(bag)) {
    if (volume.end - volume.begin > most_strip_cells) continue;
    std::vector<unsigned char> pixels;
    for (Index k = volume.begin; k < volume.end; ++k) {
      const Colour colour = scale(evidence[k]);
      pixels.insert(pixels.end(), colour.begin(), colour.end());
    }
    html +=
        fmt::format(R"(<figure class="strip">{}<small>{}: its {} images, in order</small></figure>)",
                    html_image(as_png(pixels, int(volume.end - volume.begin), 3), "a colour for each slice"),
                    html_text(volume.id), volume.end - volume.begin);
  }
  return html;
}

}  // namespace

Index most_pictures(const Specimen& bag) { return has_large_pictures(bag) ? 6 : 14; }

std::string pictures_of(const Specimen& bag, const Prediction& prediction, const ColourScale& scale,
                        const std::string& target) {
  const std::vector<double> evidence = evidence_of(prediction);
  const std::vector<Index> shown = pick_pictures(evidence, most_pictures(bag));
  const bool is_whole = std::ssize(shown) == bag.size();  // in a larger bag, each share may be tiny
  const std::vector<std::string> images = thumbnails(bag, shown);
  std::string html;
  for (std::size_t i = 0; i < shown.size(); ++i) {
    const Index k = shown[i];
    std::string numbers;
    if (prediction.weights.defined()) {
      const double weight = prediction.weights.at({k});
      numbers += fmt::format(R"(<u style="width:{:.0f}%"></u><b>{}</b>)", 100 * weight,
                             is_whole ? fmt::format("{:.3f}", weight) : fmt::format("{:#.3g}", weight));
    }
    if (prediction.contributions.defined())
      numbers +=
          fmt::format(fmt::runtime(is_whole ? "<span>{:+.2f}</span>" : "<span>{:+#.3g}</span>"), evidence[k]);
    html += fmt::format(R"(<figure{}><div style="border-color:{}">{}</div>{}<small>{}</small></figure>)",
                        mark_of(bag, k, target), as_hex(scale(evidence[k])), images[i], numbers,
                        html_text(caption_of(bag, k, target)));
  }
  return fmt::format(R"(<div class="instances{}">{}</div>{})", has_large_pictures(bag) ? " large" : "", html,
                     is_volume(bag) || (has_large_pictures(bag) && !bag.coordinates.defined())
                         ? strip_of_slices(bag, evidence, scale)
                         : "");
}

std::string weights_by_epoch(const Specimen& bag, const std::map<int, Prediction>& by_epoch,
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
