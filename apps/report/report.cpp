#include <milgrad/apps/report/report.hpp>

#include <milgrad/apps/report/bag_card.hpp>
#include <milgrad/apps/report/charts.hpp>
#include <milgrad/apps/report/explanation.hpp>
#include <milgrad/apps/report/html.hpp>
#include <milgrad/apps/report/style.hpp>
#include <milgrad/datasets/readers/text.hpp>
#include <milgrad/tensor/io/files.hpp>

namespace milgrad {
namespace {

using namespace app;

constexpr std::size_t most_charted_classes = 12, example_bags = 6, worst_mistakes = 4;

/// Class c against the rest. Tied scores move along a slope.
std::optional<Series> roc_curve(const Dataset& data, const std::vector<Prediction>& predictions, int c) {
  std::map<double, std::array<double, 2>, std::greater<>> by_score;  // negatives, positives
  std::array<double, 2> totals{}, above{};
  for (std::size_t i = 0; i < predictions.size(); ++i) {
    if (data.bags[i].label == Bag::unlabelled) continue;
    ++by_score[predictions[i].probabilities()[c]][data.bags[i].label == c ? 1 : 0];
    ++totals[data.bags[i].label == c ? 1 : 0];
  }
  if (totals[0] == 0 || totals[1] == 0) return std::nullopt;
  Series curve{"class " + data.classes[c], {{0, 0}}};
  for (const auto& entry : by_score)
    curve.points.push_back(
        {(above[0] += entry.second[0]) / totals[0], (above[1] += entry.second[1]) / totals[1]});
  return curve;
}

std::string confusion_matrix(const Dataset& data, const std::vector<Prediction>& predictions) {
  const std::size_t classes = data.classes.size();
  std::vector<Index> counts(classes * classes);
  for (std::size_t i = 0; i < predictions.size(); ++i) {
    if (data.bags[i].label != Bag::unlabelled)
      ++counts[data.bags[i].label * classes + predictions[i].predicted()];
  }
  std::vector<std::vector<std::string>> rows = {{"label"}};
  for (std::size_t label = 0; label < classes; ++label) {
    rows[0].push_back(data.classes[label]);
    rows.push_back({data.classes[label]});
    for (std::size_t c = 0; c < classes; ++c)
      rows.back().push_back(std::to_string(counts[label * classes + c]));
  }
  return fmt::format(
      R"(<figure class="chart"><figcaption>Confusion matrix</figcaption><p>A column for each predicted class.</p>{}</figure>)",
      html_table(rows));
}

}  // namespace

void Report::notice(const std::string& text) {
  notices_ += fmt::format(R"(<p class="notice">{}</p>)", html_text(text));
}

void Report::figure(const std::string& name, std::optional<double> value, const std::string& remark) {
  figures_ += fmt::format(R"(<div class="figure">{}<b>{}</b><small>{}</small></div>)", html_text(name),
                          rounded(value), html_text(remark));
}

void Report::table(const std::string& heading, const Rows& rows, const std::string& lead) {
  section(heading, html_table(rows), lead);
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
  if (loss[1].points.empty()) loss.pop_back(), accuracy.pop_back();
  charts_ += line_chart({"Learning curve: loss", "epoch", "loss"}, loss);
  if (!accuracy[0].points.empty())
    charts_ += line_chart({"Learning curve: accuracy", "epoch", "accuracy"}, accuracy);
}

void Report::predictions(const Dataset& data, const std::vector<Prediction>& predictions,
                         const std::string& target) {
  if (data.task != "classification" ||
      std::any_of(predictions.begin(), predictions.end(), [](const Prediction& one) {
        return !one.contributions.defined() || !one.weights.defined();
      }))
    return;
  const int classes = data.classes.size() <= most_charted_classes ? int(data.classes.size()) : 0;
  std::vector<Series> curves;
  for (int c = classes == 2 ? 1 : 0; c < classes; ++c) {
    if (const auto curve = roc_curve(data, predictions, c)) curves.push_back(*curve);
  }
  if (!curves.empty())
    charts_ += line_chart({"ROC curve", "false positive rate", "true positive rate"}, curves, true) +
               confusion_matrix(data, predictions);

  std::multimap<double, std::size_t> mistakes;  // by the probability of the true class
  std::multimap<Index, std::size_t>
      others;  // by their turn within their class, so that the classes alternate
  std::map<int, Index> turns;
  for (std::size_t i = 0; i < predictions.size(); ++i) {
    const int label = data.bags[i].label, predicted = predictions[i].predicted();
    if (label != Bag::unlabelled && label != predicted) {
      mistakes.emplace(predictions[i].log_probabilities()[label], i);
    } else {
      others.emplace(turns[predicted]++, i);
    }
  }
  const auto cards = [&](const auto& ranked, std::size_t count) {
    std::string html;
    for (auto entry = ranked.begin(); entry != ranked.end() && count-- > 0; ++entry)
      html += bag_card(data.bags[entry->second], predictions[entry->second], data.classes, target);
    return html;
  };
  section("What the model looked at", cards(others, example_bags),
          "The first bags of each class. An instance's weight (bold, under a picture) says how much it "
          "counts; its signed contribution says whether it argues for the "
          "class in p( ) or against it. Colours go by rank.");
  section("The worst mistakes", cards(mistakes, worst_mistakes),
          fmt::format("Of the {} predicted wrongly, these gave their true class the lowest probability.",
                      detail::counted(mistakes.size(), "bag")));
}

void Report::section(const std::string& heading, const std::string& html, const std::string& lead) {
  if (!html.empty())
    sections_ += fmt::format("<h2>{}</h2><p>{}</p>\n<div class=\"cards\">{}</div>\n", html_text(heading),
                             html_text(lead), html);
}

void Report::write(const std::filesystem::path& path, const Rows& settings) const {
  Rows rows = {{"setting", "value"}};
  rows.insert(rows.end(), settings.begin(), settings.end());
  detail::write_file(path, fmt::format(R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>{0}</title><style>{1}</style></head><body>
<h1>{0}</h1><p>{2}</p>{3}
<div class="cards">{4}</div>
<div class="cards">{5}</div>
{6}<details><summary>Settings</summary>{7}</details>
<footer>Made by milgrad {8}</footer></body></html>
)",
                                       html_text(title_), report_style, html_text(lead_), notices_, figures_,
                                       charts_, sections_, html_table(rows), MILGRAD_VERSION));
}

}  // namespace milgrad
