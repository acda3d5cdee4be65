#include <milgrad/apps/study/report/bag_card.hpp>

#include <milgrad/apps/study/report/html.hpp>
#include <milgrad/apps/study/report/pictures.hpp>
#include <milgrad/apps/study/report/slides.hpp>

namespace milgrad::app {
namespace {

constexpr Index most_rows = 8;
constexpr std::size_t most_maps = 6;
constexpr double most_map_pixels = 240, most_tissue_pixels = 450;  // a side

std::string top_instances(const Specimen& bag, const Prediction& prediction, const ColourScale& scale) {
  const std::vector<double> evidence = evidence_of(prediction);
  const bool joined = !bag.parts.empty(), placed = bag.coordinates.defined();
  std::string html = fmt::format(
      "<tr>{}{}{}{}</tr>", joined ? "<th>slide</th><th>tile</th>" : "<th>instance</th>",
      prediction.weights.defined() ? "<th>weight</th>" : "",
      prediction.contributions.defined() ? "<th>contribution</th>" : "", placed ? "<th>x, y</th>" : "");
  for (const Index k : largest_of(evidence, most_rows)) {
    const Slide slide = slide_with(bag, k);
    html += fmt::format(R"(<tr><td class="{}"><i style="background:{}"></i>)",
                        joined ? cell_class(slide.id) : "number", as_hex(scale(evidence[k])));
    if (joined) html += html_text(slide.id) + "</td><td>";
    html += fmt::format("{}</td>", k - slide.begin);
    if (prediction.weights.defined()) html += fmt::format("<td>{:.3g}</td>", prediction.weights.at({k}));
    if (prediction.contributions.defined()) html += fmt::format("<td>{:+.3g}</td>", evidence[k]);
    if (placed)
      html += fmt::format("<td>{:.7g}, {:.7g}</td>", bag.coordinates.at({k, 0}), bag.coordinates.at({k, 1}));
    html += "</tr>";
  }
  return fmt::format(R"(<div class="table"><table>{}</table></div>)", html);
}

std::string heat_maps(const Specimen& bag, const Prediction& prediction, const ColourScale& scale) {
  if (!bag.coordinates.defined()) return "";
  const std::vector<Slide> slides = slides_of(bag);
  std::string html;
  for (std::size_t i = 0; i < std::min(slides.size(), most_maps); ++i) {
    const Tiles tiles(bag, slides[i], prediction);
    const bool has_tissue = slides[i].image != nullptr;
    const auto add = [&](const std::string& png, const std::string& caption) {
      html += fmt::format(R"(<figure class="{}">{}<small>{}</small></figure>)", has_tissue ? "tissue" : "map",
                          html_image(png, caption), html_text(caption));
    };
    if (has_tissue) {
      const Picture tissue = slides[i].image(Index(most_tissue_pixels));
      add(as_png(tissue.pixels, int(tissue.width), 3), slides[i].id);
      add(tiles.png(scale, tissue), "heat map of " + slides[i].id);
    } else {
      add(tiles.png(scale, most_map_pixels),
          fmt::format("heat map of {}, from {:.7g}, {:.7g}", slides[i].id, std::ranges::min(tiles.xs),
                      std::ranges::min(tiles.ys)));
    }
  }
  return slides.size() > most_maps ? html + fmt::format("<p>and {} more</p>", slides.size() - most_maps)
                                   : html;
}

std::string what_red_argues_for(const Dataset& data) {
  if (data.outcome() == Outcome::time_and_event) return "an earlier event";
  if (!data.has_classes()) return "a higher value";
  return data.classes.size() == 2 ? fmt::format("class '{}'", data.classes[1]) : "the bag's predicted class";
}

}  // namespace

std::vector<std::string> outcome_facts(const Dataset& data, const Specimen& bag,
                                       const Prediction& prediction) {
  std::vector<std::string> facts;
  if (data.has_classes()) {
    const int explained = data.classes.size() == 2 ? 1 : prediction.predicted();
    if (bag.label != Bag::unlabelled) facts.push_back("label " + data.classes.at(bag.label));
    facts.push_back("predicted " + data.classes.at(prediction.predicted()));
    facts.push_back(
        fmt::format("p({}) = {:.3f}", data.classes[explained], prediction.probabilities()[explained]));
  } else if (data.outcome() == Outcome::time_and_event) {
    if (!bag.target.empty())
      facts.push_back(
          fmt::format("{} at {:.6g}", bag.target.at(1) == 1 ? "event" : "censored", bag.target[0]));
    facts.push_back(fmt::format("risk {:+.3f}", prediction.logits[0]));
  } else {
    if (!bag.target.empty()) facts.push_back(fmt::format("label {:.6g}", bag.target[0]));
    facts.push_back(fmt::format("predicted {:.5g}", prediction.logits[0]));
  }
  return facts;
}

std::string bag_card(const Dataset& data, const Specimen& bag, const Prediction& prediction,
                     const ColourScale& scale, const std::string& target) {
  const bool images = bag.shape.rank() == 4,
             explained = prediction.weights.defined() || prediction.contributions.defined();
  std::string verdict, instances;
  if (data.has_classes() && bag.label != Bag::unlabelled)
    verdict =
        fmt::format(R"(<em class="{0}">{0}</em>)", bag.label == prediction.predicted() ? "right" : "wrong");

  std::vector<std::string> facts = outcome_facts(data, bag, prediction);
  if (prediction.contributions.defined()) facts.push_back(fmt::format("bias {:+.3g}", prediction.bias));
  facts.push_back(app::counted(bag.size(), "instance"));
  if (explained) {
    const Index shown = images ? most_pictures(bag) : most_rows;
    if (bag.size() > shown)
      facts.back() += fmt::format(", the {} strongest{} shown", shown,
                                  images && scale.is_signed() ? " for and against" : "");
    instances = images ? pictures_of(bag, prediction, scale, target) : top_instances(bag, prediction, scale);
    instances += heat_maps(bag, prediction, scale);
  }
  return fmt::format(R"(<article{}><h3>Bag {} {}</h3><p>{}</p><div class="row">{}</div></article>)",
                     images && explained ? R"( class="wide")" : "", html_text(bag.id), verdict,
                     html_text(fmt::to_string(fmt::join(facts, " · "))), instances);
}

std::string colour_key(const Dataset& data, const ColourScale& scale) {
  std::string swatches;
  for (const double share : {-1.0, -0.3, -0.1, -0.01, 0.0, 0.01, 0.1, 0.3, 1.0}) {
    if (share < 0 && !scale.is_signed()) continue;
    const double value = share * scale.limit();
    swatches += fmt::format(R"(<span style="border-color:{}">{:.{}g}</span>)", as_hex(scale(value)), value,
                            std::abs(value) < 10 ? 2 : 4);
  }
  const std::string meaning =
      scale.is_signed()
          ? fmt::format(
                "The colour is the contribution, on one scale for all the bags. Red argues for {}, and blue "
                "against.",
                what_red_argues_for(data))
          : "The colour is the weight, as a multiple of an even share, on one scale for all the bags.";
  return fmt::format(R"(<div class="wide"><p>{}</p><div class="key">{}</div></div>)", html_text(meaning),
                     swatches);
}

}  // namespace milgrad::app
