// What the chosen bags' files say of themselves must agree, with each other and with a model.
#include <milgrad/datasets/readers/cohort/words.hpp>
#include <milgrad/datasets/readers/reading.hpp>

namespace milgrad::app {
namespace {

/// Features that were made in two ways tell the two groups apart, whatever the tissue shows.
void compare_making(Reading& reading) {
  Imaging& imaging = reading.data.imaging;
  std::map<std::string, std::map<std::string, std::vector<std::string>>> bags_with;  // by fact and value
  for (std::size_t i = 0; i < reading.bags.size(); ++i) {
    for (const auto& [fact, value] : reading.records[i].made_with)
      bags_with[fact][value].push_back(reading.bags[i].id);
  }
  for (const auto& [fact, values] : bags_with) {
    const bool is_models = imaging.made_with.contains(fact);
    const auto usual =
        std::ranges::max_element(values, {}, [](const auto& own) { return own.second.size(); });
    const std::string& wanted = imaging.made_with.try_emplace(fact, usual->first).first->second;
    const auto other = std::ranges::find_if(values, [&](const auto& own) { return own.first != wanted; });
    if (other == values.end()) continue;
    reading.audit.add(
        "mixed-features",
        fmt::format("the features were made in different ways: the {} of {} is {}, but {} is {}. "
                    "Extract them all alike",
                    fact, in_quotes(other->second, 5), in_quotes(other->first),
                    is_models ? "the model's" : "the usual", in_quotes(wanted)),
        other->second);
  }
}

void refuse_cropped_volumes(Reading& reading) {
  std::vector<std::string> ids;
  for (std::size_t i = 0; i < reading.bags.size(); ++i) {
    if (reading.records[i].is_cropped) ids.push_back(reading.bags[i].id);
  }
  if (ids.empty()) return;
  reading.audit.add(
      "field-of-view",
      fmt::format("the model's field of view is {:.4g} mm, and would cut more than a fifth off {}: crop "
                  "them as the training's volumes were",
                  fmt::join(reading.data.imaging.field_of_view, " x "), in_quotes(ids, 5)),
      ids);
}

void count_tiles(Reading& reading) {
  Index used = 0, blank = 0, edges = 0;
  for (std::size_t i = 0; i < reading.bags.size(); ++i) {
    used += reading.bags[i].tiled_images.empty() ? 0 : reading.bags[i].size();
    blank += reading.records[i].blank_tiles;
    edges += reading.records[i].edge_tiles;
  }
  if (used + blank == 0) return;
  reading.notes.push_back(
      fmt::format("tiles: {} used, {} blank{}, and {} left out as the right or lower edge cuts them", used,
                  blank, reading.data.imaging.drops_white_tiles ? " or three quarters white" : "", edges));
}

}  // namespace

void compare_files(Reading& reading) {
  compare_making(reading);
  refuse_cropped_volumes(reading);
  count_tiles(reading);
}

}  // namespace milgrad::app
