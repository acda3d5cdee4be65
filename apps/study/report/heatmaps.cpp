#include <milgrad/apps/study/report/heatmaps.hpp>

#include <utf8proc.h>

#include <memory>
#include <optional>
#include <set>

#include <milgrad/apps/study/report/slides.hpp>
#include <milgrad/datasets/readers/cohort/option_name.hpp>
#include <milgrad/datasets/readers/cohort/words.hpp>
#include <milgrad/tensor/io/files.hpp>

namespace milgrad {
namespace {

constexpr double most_heatmap_pixels = 1536;  // a side, unless it lies over its image
constexpr Index any_side = 1 << 30;
constexpr std::size_t most_name_bytes = 180;

/// As a file system that ignores case sees it. Nothing, if it is not UTF-8.
std::optional<std::string> caseless(const std::string& name) {
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> text(
      utf8proc_NFKC_Casefold(reinterpret_cast<const utf8proc_uint8_t*>(name.c_str())), std::free);
  if (text == nullptr) return std::nullopt;
  return reinterpret_cast<const char*>(text.get());
}

/// One visible file of the folder, on any system, whatever the id holds.
std::string file_stem_for(const std::string& id) {
  const bool is_text = caseless(id).has_value();
  std::string stem;
  for (const char letter : id) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool continues_a_letter = is_text && (byte & 0xc0) == 0x80;
    if (stem.size() >= most_name_bytes && !continues_a_letter) break;
    const bool is_unsafe = byte < ' ' || byte == 0x7f || (byte > 0x7f && !is_text) ||
                           (stem.empty() && letter == '.') ||
                           std::string_view(R"(/\%:*?"<>|)").find(letter) != std::string_view::npos;
    stem += is_unsafe ? fmt::format("%{:02X}", byte) : std::string(1, letter);
  }
  return stem.empty() ? "%" : stem;
}

/// The properties are those that QuPath reads, from 0.4 on (its QuPathTypeAdapters.java).
void write_geojson(const std::filesystem::path& path, const app::Tiles& tiles, Index first,
                   const Prediction& prediction, const app::ColourScale& scale) {
  io::AtomicFile file(path);
  file.write(R"({"type":"FeatureCollection","features":[)");
  for (Index k = 0; k < std::ssize(tiles.xs); ++k) {
    std::string measurements = fmt::format(R"("tile":{})", k);
    if (prediction.weights.defined())
      measurements += fmt::format(R"(,"weight":{})", float(prediction.weights.at({first + k})));
    if (prediction.contributions.defined())
      measurements += fmt::format(R"(,"contribution":{})", float(tiles.evidence[k]));
    file.write(k == 0 ? "\n" : ",\n");
    file.write(fmt::format(
        R"({{"type":"Feature","geometry":{{"type":"Polygon","coordinates":[[[{0},{1}],[{2},{1}],[{2},{3}],[{0},{3}],[{0},{1}]]]}},)"
        R"("properties":{{"objectType":"tile","color":[{4}],"measurements":{{{5}}}}}}})",
        tiles.xs[k], tiles.ys[k], tiles.xs[k] + tiles.side, tiles.ys[k] + tiles.side,
        fmt::join(scale(tiles.evidence[k]), ","), measurements));
  }
  file.write("\n]}\n");
  file.commit();
}

}  // namespace

std::vector<std::string> write_heatmaps(const std::filesystem::path& folder, const Dataset& data,
                                        const std::vector<Prediction>& predictions) {
  const Specimens bags = data.specimens();
  require(bags.size() == predictions.size(), "write_heatmaps: {} predictions for {} bags", predictions.size(),
          bags.size());
  const app::ColourScale scale(predictions);
  std::set<std::string> taken;
  std::vector<std::string> warnings, unplaced, in_micrometres;
  for (std::size_t i = 0; i < bags.size(); ++i) {
    if (predictions[i].logits.empty()) continue;
    if (!predictions[i].weights.defined() && !predictions[i].contributions.defined())
      return {"There are no heat maps: the model has neither weights nor contributions."};
    if (!bags[i].coordinates.defined()) {
      unplaced.push_back(bags[i].id);
      continue;
    }
    if (bags[i].in_micrometres) in_micrometres.push_back(bags[i].id);
    std::filesystem::create_directories(folder);
    for (const app::Slide& slide : app::slides_of(bags[i])) {
      const std::string wanted = file_stem_for(slide.id);
      std::string stem = wanted;
      for (int copy = 2; !taken.insert(caseless(stem).value_or(stem)).second; ++copy)
        stem = fmt::format("{}~{}", wanted, copy);
      if (stem != wanted)
        warnings.push_back(fmt::format("The heat map of {} is {}.png, as another's name is too like it.",
                                       app::in_quotes(slide.id), stem));
      const app::Tiles tiles(bags[i], slide, predictions[i]);
      io::write_file(folder / (stem + ".png"), slide.image ? tiles.png(scale, slide.image(any_side))
                                                           : tiles.png(scale, most_heatmap_pixels));
      if (!bags[i].in_micrometres)
        write_geojson(folder / (stem + ".geojson"), tiles, slide.begin, predictions[i], scale);
    }
  }
  if (taken.empty()) return {"There are no heat maps: no bag has coordinates."};
  if (!unplaced.empty())
    warnings.push_back(
        fmt::format("Bags without coordinates have no heat map: {}.", app::in_quotes(unplaced)));
  if (!in_micrometres.empty()) {
    warnings.push_back(
        fmt::format("There is no GeoJSON for {}: it is in a slide's pixels, but their coordinates are in "
                    "micrometres. Give the size of a pixel with {}.",
                    app::in_quotes(in_micrometres), app::OptionName{"ReadOptions::mpp"}));
  }
  return warnings;
}

}  // namespace milgrad
