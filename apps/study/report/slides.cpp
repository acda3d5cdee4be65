#include <milgrad/apps/study/report/slides.hpp>

#include <milgrad/apps/study/report/html.hpp>

namespace milgrad::app {
namespace {

constexpr double most_pixels_a_tile = 32;

double span_of(const std::vector<double>& all) { return std::ranges::max(all) - std::ranges::min(all); }

/// Counts the gaps between neighbours in each line, where a line is the tiles of one `across`.
void count_gaps(const std::vector<double>& along, const std::vector<double>& across,
                std::map<double, Index>& counts) {
  std::vector<std::pair<double, double>> places(along.size());
  for (std::size_t k = 0; k < places.size(); ++k) places[k] = {across[k], along[k]};
  std::sort(places.begin(), places.end());
  for (std::size_t k = 1; k < places.size(); ++k) {
    const double gap = places[k].second - places[k - 1].second;
    if (places[k].first == places[k - 1].first && gap > 0) ++counts[gap];
  }
}

/// The commonest gap: the smallest would mislead, as each piece of tissue may have a grid of its own.
double grid_step(const std::vector<double>& xs, const std::vector<double>& ys) {
  std::map<double, Index> counts;
  count_gaps(xs, ys, counts);
  count_gaps(ys, xs, counts);
  const auto rarer = [](const auto& a, const auto& b) { return a.second < b.second; };
  if (!counts.empty()) return std::max_element(counts.begin(), counts.end(), rarer)->first;
  const double span = std::max(span_of(xs), span_of(ys));  // scattered points, or just one
  return span > 0 ? span / (2 * std::sqrt(double(xs.size()))) : 1;
}

}  // namespace

Tensor thinned(const Tensor& images, Index most) {
  const auto kept = [&, step = (std::max(images.size(-2), images.size(-1)) + most - 1) / most](Index axis) {
    return double(step) * arange((images.size(axis) + step - 1) / step);
  };
  return index_select(index_select(images, -2, kept(-2)), -1, kept(-1));
}

std::vector<unsigned char> as_pixels(const Tensor& images) {
  const Tensor rows = transpose(transpose(images, -3, -2)).to(DType::float32).contiguous();
  const std::span values(rows.data<float>(), rows.count());
  std::pair<float, float> range(std::ranges::min(values), std::ranges::max(values));
  if (images.size(-3) == 3 && range.first >= 0 && range.second > 16 && range.second <= 255) range = {0, 255};
  std::vector<unsigned char> pixels(values.size());
  std::ranges::transform(values, pixels.begin(), [&](double value) {
    return static_cast<unsigned char>(255 * (value - range.first) /
                                      std::max<double>(range.second - range.first, 1e-30));
  });
  return pixels;
}

std::vector<Slide> slides_of(const Specimen& bag) {
  std::vector<Slide> slides;
  Index begin = 0;
  for (const auto& [id, size] : bag.parts.empty() ? decltype(bag.parts){{bag.id, bag.size()}} : bag.parts) {
    slides.push_back(
        {id, begin, begin + size, bag.tiled_images.empty() ? nullptr : bag.tiled_images.at(slides.size())});
    begin += size;
  }
  require(begin == bag.size(), "bag '{}' has {} instances, but its parts have {}", bag.id, bag.size(), begin);
  return slides;
}

Slide slide_with(const Specimen& bag, Index k) {
  const std::vector<Slide> slides = slides_of(bag);
  return *std::find_if(slides.begin(), slides.end(), [k](const Slide& slide) { return k < slide.end; });
}

Tiles::Tiles(const Specimen& bag, const Slide& slide, const Prediction& prediction) {
  const std::vector<double> all = evidence_of(prediction);
  for (Index k = slide.begin; k < slide.end; ++k) {
    xs.push_back(bag.coordinates.at({k, 0}));
    ys.push_back(bag.coordinates.at({k, 1}));
    evidence.push_back(all.at(k));
    require(std::abs(xs.back()) < 1e100 && std::abs(ys.back()) < 1e100,
            "bag '{}' has a coordinate that is not a usable number", bag.id);
  }
  side = bag.tile_size > 0 ? bag.tile_size : grid_step(xs, ys);
}

/// The tissue is grey, since a stain's own red and blue would pass for evidence. Each tile's colour tints it.
std::string Tiles::png(const ColourScale& scale, Picture tissue) const {
  const auto pixel = [step = tissue.step](double place) { return (Index(place) + step - 1) / step; };
  std::vector<unsigned char>& pixels = tissue.pixels;
  for (auto own = pixels.begin(); own != pixels.end(); own += 3)
    std::fill_n(own, 3, (own[0] + own[1] + own[2]) / 3);
  for (std::size_t k = 0; k < xs.size(); ++k) {
    const Colour colour = scale(evidence[k]);
    for (Index y = pixel(ys[k]); y < pixel(ys[k] + side); ++y) {
      for (Index i = 3 * pixel(xs[k]), end = 3 * pixel(xs[k] + side); i < end; ++i) {
        unsigned char& own = pixels.at(3 * y * tissue.width + i);
        own = std::min(255, (own + 40) * colour[i % 3] / 232);
      }
    }
  }
  return as_png(pixels, int(tissue.width), 3);
}

std::string Tiles::png(const ColourScale& scale, double most_pixels_a_side) const {
  const double left = *std::min_element(xs.begin(), xs.end()), top = *std::min_element(ys.begin(), ys.end());
  const double fit = most_pixels_a_side * side / (std::max(span_of(xs), span_of(ys)) + side);
  const double per_tile = fit < 1 ? fit : std::min(std::floor(fit), most_pixels_a_tile);
  const Index square = std::max<Index>(1, Index(per_tile));
  const auto pixel = [&](double distance) { return std::lround(distance / side * per_tile); };
  const Index width = pixel(span_of(xs)) + square, height = pixel(span_of(ys)) + square;

  std::vector<unsigned char> pixels(4 * width * height);  // red, green, blue, opacity
  std::vector<Index> weakest_first = largest_of(evidence, std::ssize(evidence));
  std::ranges::reverse(weakest_first);
  for (const Index k : weakest_first) {
    const Colour colour = scale(evidence[k]);
    const Index x0 = pixel(xs[k] - left), y0 = pixel(ys[k] - top);
    for (Index y = y0; y < y0 + square; ++y) {
      for (Index x = x0; x < x0 + square; ++x) {
        unsigned char* own = &pixels[4 * (y * width + x)];
        std::copy(colour.begin(), colour.end(), own);
        own[3] = 255;
      }
    }
  }
  return as_png(pixels, int(width), 4);
}

}  // namespace milgrad::app
