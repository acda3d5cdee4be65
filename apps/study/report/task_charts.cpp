// The charts of each task.
#include <milgrad/apps/study/lists.hpp>
#include <milgrad/apps/study/report/charts.hpp>

namespace milgrad::app {
namespace {

constexpr std::size_t most_charted_classes = 12;

bool has_charted_classes(const Dataset& data) {
  return data.has_classes() && data.classes.size() <= most_charted_classes;
}

/// For each probability of one class, from the highest down: the bags of other classes, and of that one.
using Tallies = std::map<double, std::array<double, 2>, std::greater<>>;

/// Tied scores move along a slope.
std::vector<Series::Point> roc_points(const Tallies& tallies, const std::array<double, 2>& totals) {
  std::vector<Series::Point> points = {{0, 0}};
  double negatives = 0, positives = 0;
  for (const auto& [probability, count] : tallies) {
    negatives += count[0];
    positives += count[1];
    points.push_back({negatives / totals[0], positives / totals[1]});
  }
  return points;
}

/// Up to ten bins of about equally many bags, and of twenty or more where that leaves three bins.
std::vector<Series::Point> reliability_points(const Tallies& tallies, double bags) {
  const double bins = std::clamp(std::floor(bags / 20), 3.0, 10.0);
  std::vector<Series::Point> points;
  double seen = 0, size = 0, expected = 0, observed = 0;
  for (const auto& [probability, count] : tallies) {
    size += count[0] + count[1];
    expected += probability * (count[0] + count[1]);
    observed += count[1];
    if ((seen + size) * bins < bags * double(points.size() + 1) && seen + size < bags) continue;
    points.push_back({expected / size, observed / size});
    seen += size;
    size = expected = observed = 0;
  }
  return points;
}

std::vector<std::pair<std::string, Chart>> class_charts(const Dataset& data,
                                                        const std::vector<Prediction>& predictions) {
  Chart roc{.title = detail::strata_of(predictions).size() > 1
                         ? "ROC curve of all folds together, unlike the AUC"
                         : "ROC curve",
            .x = "false positive rate",
            .y = "true positive rate",
            .marks = Chart::Marks::line,
            .diagonal = true,
            .shares = true};
  Chart reliability{.title = "Reliability curve",
                    .x = "mean predicted probability",
                    .y = "observed share",
                    .diagonal = true,
                    .shares = true};
  for (int c = data.classes.size() == 2 ? 1 : 0; c < std::ssize(data.classes); ++c) {
    Tallies tallies;
    std::array<double, 2> totals{};
    for (std::size_t i = 0; i < predictions.size(); ++i) {
      const int is_member = data.bags[i].label == c ? 1 : 0;
      ++tallies[predictions[i].probabilities().at(c)][is_member];
      ++totals[is_member];
    }
    if (totals[0] == 0 || totals[1] == 0) continue;
    roc.series.push_back({"class " + data.classes[c], roc_points(tallies, totals)});
    reliability.series.push_back(
        {"class " + data.classes[c], reliability_points(tallies, totals[0] + totals[1])});
  }
  if (roc.series.empty()) return {};
  return {{"roc", roc}, {"reliability", reliability}};
}

Chart scatter_plot(const Bags& bags, const std::vector<Prediction>& predictions) {
  Series dots;
  for (std::size_t i = 0; i < bags.size(); ++i)
    dots.points.push_back({bags[i].target.at(0), predictions[i].logits[0]});
  return {.title = "Scatter plot: predicted against true",
          .x = "label",
          .y = "predicted",
          .series = {dots},
          .marks = Chart::Marks::dots,
          .diagonal = true};
}

Chart survival_curves(const Bags& bags, const std::vector<Prediction>& predictions) {
  const double p = evaluate(Survival(), bags, predictions)["log_rank_p"];
  Chart chart{
      .title = "Kaplan-Meier curves: log-rank p " + std::string(std::isnan(p) ? "" : "= ") + rounded(p),
      .x = "time",
      .y = "share without the event",
      .marks = Chart::Marks::line,
      .shares = true};
  const std::vector<bool> is_high = detail::high_risk_in_stratum(predictions);
  for (const bool high : {false, true}) {
    const auto group = detail::positions_where(bags.size(), [&](Index i) { return is_high[i] == high; });
    if (group.empty()) continue;
    Series steps{fmt::format("{} risk ({})", high ? "high" : "low", detail::counted(group.size(), "bag"))};
    for (const auto& [time, share] : kaplan_meier(detail::picked(bags, group))) {
      if (!steps.points.empty()) steps.points.push_back({time, steps.points.back().y});
      steps.points.push_back({time, share});
    }
    chart.series.push_back(steps);
  }
  return chart;
}

}  // namespace

std::vector<std::pair<std::string, Chart>> charts_of(const Dataset& data,
                                                     const std::vector<Prediction>& predictions) {
  if (data.bags.empty()) return {};
  if (data.outcome() == Outcome::value) return {{"scatter", scatter_plot(data.bags, predictions)}};
  if (data.outcome() == Outcome::time_and_event)
    return {{"kaplan-meier", survival_curves(data.bags, predictions)}};
  if (has_charted_classes(data)) return class_charts(data, predictions);
  return {};
}

std::string confusion_matrix(const Dataset& data, const std::vector<Prediction>& predictions) {
  if (data.bags.empty() || !has_charted_classes(data)) return "";
  const std::size_t classes = data.classes.size();
  std::vector counts(classes, std::vector<Index>(classes));
  for (std::size_t i = 0; i < predictions.size(); ++i)
    ++counts[data.bags[i].label][predictions[i].predicted()];
  std::vector<std::vector<std::string>> rows = {{"label"}};
  for (std::size_t label = 0; label < classes; ++label) {
    rows[0].push_back(data.classes[label]);
    rows.push_back({data.classes[label]});
    for (const Index count : counts[label]) rows.back().push_back(std::to_string(count));
  }
  return fmt::format(
      R"(<figure class="chart"><figcaption>Confusion matrix</figcaption><p>A column for each predicted class.</p>{}</figure>)",
      html_table(rows));
}

}  // namespace milgrad::app
