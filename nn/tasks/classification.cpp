#include <milgrad/nn/tasks/classification.hpp>

#include <milgrad/autograd/ops/arithmetic.hpp>
#include <milgrad/autograd/ops/losses.hpp>
#include <milgrad/autograd/ops/reductions.hpp>

namespace milgrad {
namespace {

/// bags / (classes * the class's bags), as scikit-learn's "balanced".
std::vector<double> balancing_weights(const Bags& bags, Index classes) {
  std::vector<double> weights(classes);
  for (const Bag& bag : bags) ++weights[bag.label];
  for (double& weight : weights) weight = double(bags.size()) / (double(classes) * std::max(1.0, weight));
  return weights;
}

/// How far the label's logit lies above the mean of all the classes' logits, as a weighted mean over the
/// rows. The cross-entropy against a label smoothed by s, (1 - s) one_hot + s / classes, is the plain one
/// plus s times this.
Variable label_margin(const Variable& logits, Index classes, const std::vector<int>& labels,
                      const std::vector<double>& weights) {
  const Index first_column = classes - logits.size(1);  // of two classes, the first has the logit 0
  std::vector<double> factors;
  for (std::size_t row = 0; row < labels.size(); ++row) {
    const double share = weights[row] / double(labels.size());
    for (Index c = first_column; c < classes; ++c)
      factors.push_back(share * ((c == labels[row] ? 1 : 0) - 1.0 / double(classes)));
  }
  return sum(logits * Tensor::from(logits.shape(), factors, logits.dtype()));
}

}  // namespace

Objective Classification::objective(const Bags& training, Index outputs, const LossOptions& options) const {
  const Index classes = std::max<Index>(2, outputs);
  const double smoothing = options.label_smoothing;
  require(smoothing >= 0 && smoothing < 1, "fit: label smoothing must be in [0, 1)");
  require(classes_.size() <= 2 || std::ssize(classes_) == classes,
          "the model gives {} logits for a bag, but there are {} classes", outputs, classes_.size());
  const auto label_of = [classes](const Bag& bag) {
    require(bag.label >= 0 && bag.label < classes, "bag '{}' has label {}, but the model has {} classes",
            bag.id, bag.label, classes);
    return bag.label;
  };
  std::for_each(training.begin(), training.end(), label_of);
  const std::vector<double> class_weights =
      options.class_weights ? balancing_weights(training, classes) : std::vector<double>(classes, 1);

  return {[=](const Variable& logits, std::span<const Bag> bags) {
    const std::vector<int> predicted = Output{logits}.predictions();
    std::vector<int> labels;
    std::vector<double> weights;
    double correct = 0;
    for (std::size_t i = 0; i < bags.size(); ++i) {
      labels.push_back(label_of(bags[i]));
      weights.push_back(class_weights[labels[i]]);
      correct += predicted.at(i) == labels[i] ? 1 : 0;
    }
    const Variable plain =
        outputs == 1 ? binary_cross_entropy(logits, labels, weights) : cross_entropy(logits, labels, weights);
    return Objective::Loss{
        smoothing == 0 ? plain : plain + smoothing * label_margin(logits, classes, labels, weights),
        plain.item(), correct / double(bags.size())};
  }};
}

std::vector<Task::Figure> Classification::figures() const {
  const std::string positive = classes_.size() == 2 ? fmt::format(" for '{}'", classes_[1]) : "";
  return {{"auc", "AUC"},
          {"accuracy", "accuracy"},
          {"balanced_accuracy", "balanced accuracy"},
          {"auprc", "AUPRC" + positive},
          {"sensitivity", "sensitivity" + positive},
          {"specificity", "specificity"},
          {"ppv", "PPV" + positive},
          {"npv", "NPV"},
          {"brier", "Brier score"}};
}

/// An AUC on a class of m is about as sure as a share of 3m cases. With many classes, a score is a mean over
/// them, and is given the cases of its rarest one, times the classes.
Scores Classification::cases(const Bags& bags, const std::vector<Prediction>& predictions) const {
  const int classes = int(predictions.at(0).probabilities().size());
  std::vector<double> labelled, predicted;
  for (int c = 0; c < classes; ++c) {
    labelled.push_back(detail::count_groups(bags, [&](Index i) { return bags[i].label == c; }));
    predicted.push_back(detail::count_groups(bags, [&](Index i) { return predictions[i].predicted() == c; }));
  }
  const double all = detail::count_groups(bags, [](Index) { return true; });
  const double rarest = std::max(1.0, std::ranges::min(labelled)), balanced = classes * rarest;
  const bool are_two = classes == 2;
  return {{"auc", 1.5 * balanced},
          {"accuracy", all},
          {"balanced_accuracy", balanced},
          {"auprc", are_two ? labelled[1] : balanced},
          {"sensitivity", are_two ? labelled[1] : balanced},
          {"specificity", are_two ? labelled[0] : all},
          {"ppv", are_two ? predicted[1] : balanced},
          {"npv", are_two ? predicted[0] : all}};
}

std::vector<std::string> Classification::columns() const {
  std::vector<std::string> names = {"label", "predicted"};
  for (const std::string& own : classes_) names.push_back("p_" + own);
  return names;
}

std::vector<Task::Cell> Classification::row(const Bag& bag, const Prediction& prediction) const {
  std::vector<Cell> cells = {is_labelled(bag) ? classes_.at(bag.label) : "",
                             classes_.at(prediction.predicted())};
  for (const double probability : prediction.probabilities()) cells.emplace_back(probability);
  return cells;
}

double Classification::value(const std::vector<double>& logits, const Prediction& prediction) const {
  return Prediction{logits}.probabilities()[prediction.predicted()];
}

}  // namespace milgrad
