#include <milgrad/apps/report/explanation.hpp>

#include <numeric>
#include <set>

#include <milgrad/tensor/reduce.hpp>

namespace milgrad::app {

std::vector<Index> heaviest(const Prediction& prediction, Index count) {
  const std::vector<double> weights = prediction.weights.to_vector();
  std::vector<Index> order(weights.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](Index a, Index b) { return weights[a] > weights[b]; });
  order.resize(std::min(count, std::ssize(order)));
  return order;
}

std::vector<double> shades(const Tensor& weights) {
  std::vector<double> values = weights.to_vector(), levels = values;
  std::sort(levels.begin(), levels.end());
  levels.erase(std::unique(levels.begin(), levels.end()), levels.end());
  for (double& value : values) {
    value = levels.size() == 1
                ? 0.5
                : double(std::lower_bound(levels.begin(), levels.end(), value) - levels.begin()) /
                      double(levels.size() - 1);
  }
  return values;
}

std::vector<std::string> warnings_about(const Dataset& data, const std::vector<Prediction>& predictions,
                                        const std::string& model) {
  if (data.task != "classification" || !predictions[0].weights.defined()) return {};
  std::set<int> predicted, labels;
  Index several = 0, flat = 0;
  for (std::size_t i = 0; i < predictions.size(); ++i) {
    predicted.insert(predictions[i].predicted());
    if (data.bags[i].label != Bag::unlabelled) labels.insert(data.bags[i].label);
    several += data.bags[i].size() > 1 ? 1 : 0;
    flat += data.bags[i].size() > 1 && max(predictions[i].weights).item() * double(data.bags[i].size()) < 1.05
                ? 1
                : 0;
  }
  std::vector<std::string> warnings;
  if (predictions.size() > 1 && predicted.size() == 1) {
    warnings.push_back(
        fmt::format("The model predicts one class, '{}', for every bag. It may have learned nothing.",
                    data.classes[*predicted.begin()]));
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
