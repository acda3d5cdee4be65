#include <milgrad/apps/study/explanation.hpp>

#include <numeric>
#include <set>

#include <milgrad/core.hpp>

namespace milgrad::app {

std::vector<Index> largest_of(const std::vector<double>& values, Index count) {
  std::vector<Index> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return std::abs(values[a]) > std::abs(values[b]); });
  order.resize(std::min<Index>(count, std::ssize(order)));
  return order;
}

std::vector<Index> heaviest(const Prediction& prediction, Index count) {
  return largest_of(prediction.weights.to_vector(), count);
}

std::optional<InstanceMetrics> score_instances(const Specimens& bags,
                                               const std::vector<Prediction>& predictions) {
  if (std::ranges::all_of(bags, [](const Details& bag) { return bag.instance_labels.empty(); }))
    return std::nullopt;
  std::vector<double> weights;
  std::vector<bool> is_target;
  double positives = 0, hits = 0;
  for (std::size_t i = 0; i < bags.size(); ++i) {
    const std::vector<int>& labels = bags[i].instance_labels;
    if (std::ranges::count(labels, 1) == 0 || !predictions[i].weights.defined()) continue;
    for (Index k = 0; k < bags[i].size(); ++k) {
      if (labels[k] < 0) continue;
      weights.push_back(predictions[i].weights.at({k}));
      is_target.push_back(labels[k] == 1);
    }
    positives += 1;
    hits += labels[heaviest(predictions[i], 1)[0]] == 1 ? 1 : 0;
  }
  return InstanceMetrics{auc(weights, is_target),
                         positives > 0 ? std::optional(hits / positives) : std::nullopt};
}

std::vector<std::string> warnings_about(const Dataset& data, const std::vector<Prediction>& predictions,
                                        const std::string& model) {
  const bool has_classes = data.has_classes();
  std::set<double> predicted;
  std::set<int> labels;
  Index tested = 0, several = 0, flat = 0;
  for (std::size_t i = 0; i < predictions.size(); ++i) {
    const Bag& bag = data.bags[i];
    if (predictions[i].logits.empty()) continue;
    ++tested;
    predicted.insert(has_classes ? predictions[i].predicted() : predictions[i].logits.at(0));
    if (has_classes && bag.label != Bag::unlabelled) labels.insert(bag.label);
    if (bag.size() < 2 || !predictions[i].weights.defined()) continue;
    ++several;
    if (max(predictions[i].weights).item() * double(bag.size()) < 1.05) ++flat;
  }
  std::vector<std::string> warnings;
  const bool may_be_of_one_class = has_classes && labels.empty() && tested < 20;
  if (tested > 1 && predicted.size() == 1 && !may_be_of_one_class) {
    const double only = *predicted.begin();
    warnings.push_back(fmt::format("The model predicts {}, for every bag. It may have learned nothing.",
                                   has_classes ? fmt::format("one class, '{}'", data.classes[int(only)])
                                               : fmt::format("one value, {:.5g}", only)));
  }
  if (labels.size() == 1)
    warnings.emplace_back("All the labelled bags are of one class, so the AUC is undefined.");
  if (model.ends_with("attention") && several > 0 && flat * 10 >= several * 9) {
    warnings.push_back(
        fmt::format("The attention is flat: in {} of {} bags all weights are nearly equal, so they do not "
                    "show which instances matter.",
                    flat, several));
  }
  return warnings;
}

}  // namespace milgrad::app
