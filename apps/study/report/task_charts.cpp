// The charts of each task.
#include <milgrad/apps/study/lists.hpp>
#include <milgrad/apps/study/report/charts.hpp>

namespace milgrad::app {
namespace {

constexpr std::size_t most_charted_classes = 12, longest_matrix_header = 50;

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
  const auto is_of_a_later_stratum = [](const Prediction& one) { return one.stratum > 0; };
  const bool has_strata = std::ranges::any_of(predictions, is_of_a_later_stratum);
  Chart roc{.title = has_strata ? "ROC curve, pooled over the folds, unlike the AUC" : "ROC curve",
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
    Tallies ranks, chances;
    std::array<double, 2> totals{};
    for (std::size_t i = 0; i < predictions.size(); ++i) {
      const int is_member = data.bags[i].label == c ? 1 : 0;
      ++ranks[Prediction{predictions[i].ranked()}.log_probabilities().at(c)][is_member];
      ++chances[predictions[i].probabilities().at(c)][is_member];
      ++totals[is_member];
    }
    if (totals[0] == 0 || totals[1] == 0) continue;
    roc.series.push_back({"class " + data.classes[c], roc_points(ranks, totals)});
    reliability.series.push_back(
        {"class " + data.classes[c], reliability_points(chances, totals[0] + totals[1])});
  }
  if (roc.series.empty()) return {};
  return {{"roc", roc}, {"reliability", reliability}};
}

std::string column_for(const Dataset& data, const std::string& role) {
  const auto column = std::ranges::find(data.schema.columns, role, &Schema::Column::role);
  return column == data.schema.columns.end() ? role : column->name;
}

Chart scatter_plot(const Bags& bags, const std::vector<Prediction>& predictions, const std::string& name) {
  Series dots{"bags; dashed: no error"};
  for (std::size_t i = 0; i < bags.size(); ++i)
    dots.points.push_back({bags[i].target.at(0), predictions[i].logits[0]});
  return {.title = "Scatter plot: predicted against true",
          .x = name,
          .y = "predicted " + name,
          .series = {dots},
          .marks = Chart::Marks::dots,
          .diagonal = true};
}

Chart survival_curves(const Bags& bags, const std::vector<Prediction>& predictions, const std::string& name) {
  const double p = evaluate(Survival(), bags, predictions)["log_rank_p"];
  Chart chart{.title = "Kaplan-Meier curves, split at the median risk: log-rank p " +
                       std::string(std::isnan(p) ? "" : "= ") + rounded(p),
              .x = name,
              .y = "share without the event",
              .marks = Chart::Marks::line,
              .shares = true};
  const RiskGroups groups(bags, predictions);
  const char* noun = groups.cases.size() < bags.size() ? "patient" : "bag";
  for (const bool high : {false, true}) {
    const Bags group =
        app::picked(groups.cases,
                    positions_where(groups.cases.size(), [&](Index i) { return groups.is_high[i] == high; }));
    if (group.empty()) continue;
    Series steps{fmt::format("{} risk ({}); marks: censored; at risk:", high ? "high" : "low",
                             app::counted(group.size(), noun)),
                 {},
                 targets_of(group, 0)};
    const auto curve = kaplan_meier(group);
    std::multimap<double, double> event_at;
    for (const Bag& bag : group) event_at.emplace(bag.target[0], bag.target[1]);
    steps.points.push_back({0, 1});
    for (const auto& [time, event] : event_at) {
      const double share = std::prev(std::ranges::upper_bound(curve, std::pair(time, 1.0)))->second;
      steps.points.push_back({time, steps.points.back().y});
      steps.points.push_back({time, share, event == 1 ? 0 : 0.02});
    }
    chart.series.push_back(steps);
  }
  return chart;
}

}  // namespace

std::vector<std::pair<std::string, Chart>> charts_of(const Dataset& data,
                                                     const std::vector<Prediction>& predictions) {
  if (data.bags.empty()) return {};
  if (data.outcome() == Outcome::value)
    return {{"scatter", scatter_plot(data.bags, predictions, column_for(data, "label"))}};
  if (data.outcome() == Outcome::time_and_event)
    return {{"kaplan-meier", survival_curves(data.bags, predictions, column_for(data, "time"))}};
  if (data.classes.size() <= most_charted_classes) return class_charts(data, predictions);
  return {};
}

std::string confusion_matrix(const Dataset& data, const std::vector<Prediction>& predictions) {
  if (data.bags.empty() || !data.has_classes()) return "";
  const std::size_t classes = data.classes.size();
  if (classes > most_charted_classes)
    return fmt::format(
        "<p>Curves and a confusion matrix are drawn for up to {} classes, and there are {}.</p>",
        most_charted_classes, classes);
  std::vector counts(classes, std::vector<Index>(classes));
  for (std::size_t i = 0; i < predictions.size(); ++i)
    ++counts[data.bags[i].label][predictions[i].predicted()];
  const bool is_numbered = fmt::to_string(fmt::join(data.classes, "   ")).size() > longest_matrix_header;
  std::vector<std::vector<std::string>> rows = {{"label"}};
  for (std::size_t label = 0; label < classes; ++label) {
    const std::string& name = data.classes[label];
    rows[0].push_back(is_numbered ? fmt::format("({})", label + 1) : name);
    rows.push_back({is_numbered ? rows[0].back() + " " + name : name});
    for (const Index count : counts[label]) rows.back().push_back(std::to_string(count));
  }
  return fmt::format(
      R"(<figure class="matrix"><figcaption>Confusion matrix</figcaption><p>A column for each predicted class.</p>{}</figure>)",
      html_table(rows));
}

}  // namespace milgrad::app
