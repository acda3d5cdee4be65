#include <milgrad/apps/study/report/report.hpp>

#include <milgrad/apps/study/report/bag_card.hpp>
#include <milgrad/apps/study/report/style.hpp>
#include <milgrad/apps/study/report/text.hpp>
#include <milgrad/tensor/io/files.hpp>

namespace milgrad {
namespace {

using namespace app;

constexpr std::size_t example_bags = 6, worst_mistakes = 4;

/// Positions of bags, from the smallest key up.
using Ranking = std::multimap<double, std::size_t>;

struct Examples {
  Ranking typical = {}, mistakes = {};
  std::string typical_lead = {}, mistakes_lead = {};
};

Examples examples_of_classes(const Bags& bags, const std::vector<Prediction>& predictions) {
  Examples examples{
      .typical_lead = "The first bags that were predicted as each class. Known mistakes are not among them."};
  std::map<int, double> turns;  // within each class, so that the classes alternate
  for (std::size_t i = 0; i < bags.size(); ++i) {
    if (predictions[i].logits.empty()) continue;
    const int label = bags[i].label, predicted = predictions[i].predicted();
    if (label != Bag::unlabelled && label != predicted) {
      examples.mistakes.emplace(predictions[i].log_probabilities().at(label), i);
    } else {
      examples.typical.emplace(turns[predicted]++, i);
    }
  }
  examples.mistakes_lead =
      fmt::format("Of the {} predicted wrongly, these gave their true class the lowest probability.",
                  app::counted(examples.mistakes.size(), "bag"));
  return examples;
}

Examples examples_of_values(const Dataset& data, const std::vector<Prediction>& predictions) {
  Examples examples{.typical_lead = "Bags at even steps from the highest prediction to the lowest.",
                    .mistakes_lead = "These predictions are furthest from their labels."};
  std::vector<std::pair<double, std::size_t>> falling;
  for (std::size_t i = 0; i < data.bags.size(); ++i) {
    if (predictions[i].logits.empty()) continue;
    falling.emplace_back(-predictions[i].logits[0], i);
    if (data.outcome() == Outcome::value && !data.bags[i].target.empty())
      examples.mistakes.emplace(-std::abs(predictions[i].logits[0] - data.bags[i].target[0]), i);
  }
  std::sort(falling.begin(), falling.end());
  const std::size_t count = std::min(example_bags, falling.size());
  for (std::size_t step = 0; step < count; ++step)
    examples.typical.insert(falling[step * (falling.size() - 1) / std::max<std::size_t>(1, count - 1)]);
  return examples;
}

std::string how_to_read(const Prediction& prediction) {
  const bool weighs = prediction.weights.defined();
  if (prediction.contributions.defined()) {
    return std::string(weighs ? "An instance's weight (bold, under a picture) says how much it counts. "
                              : "") +
           "The signed contributions and the bias add up to the model's output. Instances and slices are "
           "numbered from 0.";
  }
  return weighs ? "This model has no exact contributions, so its attention is shown: where it looked, but "
                  "not whether what it saw argued for or against."
                : "This model has no exact contributions and no attention, so no instances are shown.";
}

}  // namespace

void Report::notice(const std::string& text) {
  notices_ += fmt::format(R"(<p class="notice">{}</p>)", html_text(text));
}

void Report::remark(const std::string& text) { remarks_ += fmt::format("<p>{}</p>", html_text(text)); }

void Report::link(const std::string& text, const std::string& file) {
  links_ += fmt::format(R"(<a href="{}">{}</a> )", html_text(file), html_text(text));
}

void Report::figure(const std::string& name, std::optional<double> value, const std::string& remark) {
  figures_ += fmt::format(R"(<div class="figure">{}<b>{}</b><small>{}</small></div>)", html_text(name),
                          rounded(value), html_text(remark));
}

void Report::table(const std::string& heading, const Rows& rows, const std::string& lead) {
  section(heading, html_table(rows), lead);
  text_ += "\n" + heading + "\n" + aligned(rows);
  say(lead);
}

void Report::learning_curves(const History& history) {
  std::vector<Series> loss = {{"training", {}}, {"validation", {}}}, accuracy = loss;
  for (const Epoch& epoch : history.epochs) {
    loss[0].points.push_back({double(epoch.number), epoch.loss});
    if (!std::isnan(epoch.accuracy)) accuracy[0].points.push_back({double(epoch.number), epoch.accuracy});
    if (!epoch.validation) continue;
    loss[1].points.push_back({double(epoch.number), epoch.validation->loss});
    accuracy[1].points.push_back({double(epoch.number), epoch.validation->accuracy});
  }
  if (history.epochs.empty()) return;
  if (loss[1].points.empty()) {
    loss.pop_back();
    accuracy.pop_back();
  }
  chart("loss", {"Learning curve: loss", "epoch", "loss", loss});
  if (accuracy[0].points.empty()) return;
  chart("accuracy", {.title = "Learning curve: accuracy",
                     .x = "epoch",
                     .y = "accuracy",
                     .series = accuracy,
                     .shares = true});
}

void Report::chart(const std::string& name, const Chart& chart) {
  if (std::ranges::all_of(chart.series, [](const Series& one) { return one.points.empty(); })) return;
  charts_ += as_figure(chart);
  std::string unique = name;
  for (int copy = 2; svg_files_.contains(unique); ++copy) unique = fmt::format("{}-{}", name, copy);
  svg_files_[unique] = as_svg(chart);
}

void Report::predictions(const Dataset& data, const std::vector<Prediction>& predictions,
                         const std::string& target, const std::vector<Prediction>& cohort) {
  require(data.bags.size() == predictions.size(), "Report: {} predictions for {} bags", predictions.size(),
          data.bags.size());
  const std::vector<Index> positions = app::scored_bags(*task_of(data), data.bags, {predictions});
  const Dataset scored = data.subset(positions);
  const std::vector<Prediction> scores = app::picked(predictions, positions);
  for (const auto& [name, own] : charts_of(scored, scores)) chart(name, own);
  charts_ += confusion_matrix(scored, scores);
  cards(data, predictions, target, cohort);
}

void Report::cards(const Dataset& data, const std::vector<Prediction>& predictions, const std::string& target,
                   const std::vector<Prediction>& cohort) {
  const auto tested = std::find_if(predictions.rbegin(), predictions.rend(),
                                   [](const Prediction& one) { return !one.logits.empty(); });
  if (tested == predictions.rend()) return;
  const ColourScale scale(cohort.empty() ? predictions : cohort);
  const auto cards_of = [&](const Ranking& ranked, std::size_t count) {
    std::string html;
    for (auto entry = ranked.begin(); entry != ranked.end() && count-- > 0; ++entry)
      html += bag_card(data, data.specimen(entry->second), predictions[entry->second], scale, target);
    return html;
  };
  const Examples examples = data.has_classes() ? examples_of_classes(data.bags, predictions)
                                               : examples_of_values(data, predictions);
  const std::string key = evidence_of(*tested).empty() ? "" : colour_key(data, scale);
  section("What the model looked at", key + cards_of(examples.typical, example_bags),
          examples.typical_lead + " " + how_to_read(*tested));
  section("The worst mistakes", cards_of(examples.mistakes, worst_mistakes), examples.mistakes_lead);
}

void Report::section(const std::string& heading, const std::string& html, const std::string& lead) {
  if (!html.empty())
    sections_ += fmt::format("<h2>{}</h2><p>{}</p>\n<div class=\"cards\">{}</div>\n", html_text(heading),
                             html_text(lead), html);
}

void Report::write(const std::filesystem::path& path, const Rows& settings) const {
  const std::filesystem::path svg_folder = path.parent_path() / (path.stem().string() + "-charts");
  std::string svg_note;
  for (const auto& [name, svg] : svg_files_) {
    std::filesystem::create_directory(svg_folder);
    io::write_file(svg_folder / (name + ".svg"), svg);
    svg_note = ". Each chart is also an SVG file in " + svg_folder.filename().string() + "/";
  }
  Rows rows = {{"setting", "value"}};
  rows.insert(rows.end(), settings.begin(), settings.end());
  const std::string details =
      settings.empty() ? "" : "<details><summary>Settings</summary>" + html_table(rows) + "</details>";
  io::write_file(path,
                 fmt::format(R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>{0}</title><style>{1}</style></head><body>
<h1>{0}</h1><p>{2} {10}</p>{3}
<div class="cards">{4}</div>
<div class="remarks">{11}</div>
<div class="cards">{5}</div>
{6}{7}
<footer>Made by milgrad {8}{9}</footer></body></html>
)",
                             html_text(title_), report_style, html_text(lead_), notices_, figures_, charts_,
                             sections_, details, MILGRAD_VERSION, html_text(svg_note), links_, remarks_));
}

}  // namespace milgrad
