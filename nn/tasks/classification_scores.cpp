#include <numeric>

#include <milgrad/nn/tasks/classification.hpp>

namespace milgrad {
namespace {

/// Whether each fold's model gives all its bags the same logits, but for rounding. They then rank nothing,
/// however the folds differ, and the AUC is a half.
bool is_indifferent(const std::vector<Prediction>& predictions) {
  const auto close = [](double a, double b) { return std::abs(a - b) <= 1e-6 * (1 + std::abs(a)); };
  std::map<int, const Prediction*> first_of_fold;
  for (const Prediction& one : predictions) {
    const std::vector<double>& first = first_of_fold.emplace(one.fold, &one).first->second->ranked();
    if (!std::equal(one.ranked().begin(), one.ranked().end(), first.begin(), first.end(), close))
      return false;
  }
  return first_of_fold.size() < predictions.size();
}

/// log(p / (1 - p)) of one class. It ranks as p does, and does not round to a tie where p rounds to 1.
double log_odds(const std::vector<double>& logits, int own) {
  if (logits.size() == 1) return own == 1 ? logits[0] : -logits[0];
  std::vector<double> others = logits;
  others.at(own) = -std::numeric_limits<double>::infinity();
  const double top = *std::max_element(others.begin(), others.end());
  double total = 0;
  for (const double logit : others) total += std::exp(logit - top);
  return logits[own] - top - std::log(total);
}

class OneAgainstRest {
 public:
  OneAgainstRest(std::span<const Bag> bags, const std::vector<Prediction>& predictions, int own) {
    std::vector<double> odds;
    for (std::size_t i = 0; i < bags.size(); ++i) {
      odds.push_back(log_odds(predictions[i].ranked(), own));
      probability_.push_back(predictions[i].probabilities()[own]);
      is_member_.push_back(bags[i].label == own);
      is_predicted_.push_back(predictions[i].predicted() == own);
    }
    ranking_ = detail::ties_of(is_indifferent(predictions) ? std::vector<double>(odds.size()) : odds);
  }

  /// The calibration error is the mean gap between probability and frequency, in ten even bins.
  Scores operator()(const std::vector<double>& times) const {
    double hits = 0, misses = 0, false_alarms = 0, rejections = 0, squares = 0, gap = 0;
    std::array<double, 10> excess{};
    for (std::size_t i = 0; i < times.size(); ++i) {
      if (is_member_[i]) (is_predicted_[i] ? hits : misses) += times[i];
      if (!is_member_[i]) (is_predicted_[i] ? false_alarms : rejections) += times[i];
      const double error = probability_[i] - (is_member_[i] ? 1 : 0);
      squares += times[i] * error * error;
      excess[probability_[i] < 1 ? std::size_t(10 * probability_[i]) : 9] += times[i] * error;
    }
    for (const double bin : excess) gap += std::abs(bin);
    const double total = hits + misses + false_alarms + rejections;
    const detail::Areas areas = detail::areas_under_curves(ranking_, is_member_, times);
    return {{"auc", areas.roc},
            {"auprc", areas.precision_recall},
            {"sensitivity", hits / (hits + misses)},
            {"specificity", rejections / (rejections + false_alarms)},
            {"ppv", hits / (hits + false_alarms)},
            {"npv", rejections / (rejections + misses)},
            {"brier", squares / total},
            {"calibration_error", gap / total}};
  }

 private:
  std::vector<double> probability_;
  std::vector<bool> is_member_, is_predicted_;
  detail::Ties ranking_;
};

/// Of the classes for which it is defined.
double mean_over_classes(const std::vector<Metrics>& by_class, std::string_view name) {
  double total = 0, count = 0;
  for (std::size_t c = 0; c < by_class.size(); ++c) {
    if (std::isnan(by_class[c][name])) continue;
    total += by_class[c][name];
    ++count;
  }
  return total / count;
}

}  // namespace

Scorer Classification::scorer(std::span<const Bag> bags, const std::vector<Prediction>& predictions) const {
  const int classes = int(predictions.at(0).probabilities().size());
  std::vector<double> correct, losses;
  for (std::size_t i = 0; i < bags.size(); ++i) {
    const int label = bags[i].label;
    require(label >= 0 && label < classes, "evaluate: label {} is not one of {} classes", label, classes);
    correct.push_back(predictions[i].predicted() == label ? 1 : 0);
    losses.push_back(-predictions[i].log_probabilities().at(label));
  }
  std::vector<OneAgainstRest> each;
  each.reserve(classes);
  for (int c = 0; c < classes; ++c) each.emplace_back(bags, predictions, c);

  return [=](const std::vector<double>& times) {
    const auto mean_of = [&](const std::vector<double>& values) {
      return std::inner_product(values.begin(), values.end(), times.begin(), 0.0) /
             std::accumulate(times.begin(), times.end(), 0.0);
    };
    std::vector<Metrics> by_class(classes);
    for (int c = 0; c < classes; ++c) by_class[c].scores = each[c](times);
    Scores scores = by_class[1].scores;  // of two classes, the positive one's
    for (auto& [key, value] : scores) {
      if (classes > 2) value = mean_over_classes(by_class, key) * (key == "brier" ? classes : 1);
    }
    scores.insert(scores.begin() + 1, {{"accuracy", mean_of(correct)},
                                       {"balanced_accuracy", mean_over_classes(by_class, "sensitivity")},
                                       {"loss", mean_of(losses)}});
    return scores;
  };
}

Metrics evaluate(const std::vector<Prediction>& predictions, const std::vector<int>& labels) {
  require(!labels.empty() && predictions.size() == labels.size(), "evaluate: {} predictions for {} labels",
          predictions.size(), labels.size());
  Bags bags(labels.size());
  for (std::size_t i = 0; i < labels.size(); ++i) bags[i].label = labels[i];
  return Metrics::from(Classification().scorer(bags, predictions)(std::vector<double>(labels.size(), 1)));
}

std::vector<Metrics> evaluate_by_class(const Bags& bags, const std::vector<Prediction>& predictions) {
  /// Classification, scored for one class against the rest.
  struct OfClass : Classification {
    Scorer scorer(std::span<const Bag> tested, const std::vector<Prediction>& made) const override {
      return OneAgainstRest(tested, made, own);
    }
    int own = 0;
  } task;
  const auto first =
      std::ranges::find_if(predictions, [](const Prediction& one) { return !one.logits.empty(); });
  std::vector<Metrics> by_class;
  for (; first != predictions.end() && task.own < std::ssize(first->probabilities()); ++task.own) {
    Metrics own = evaluate(task, bags, predictions);
    if (!own.scores.empty()) by_class.push_back(std::move(own));
  }
  return by_class;
}

}  // namespace milgrad
