#include <milgrad/apps/study/report/explanation.hpp>

#include <set>

#include <milgrad/apps/study/report/colours.hpp>
#include <milgrad/tensor/reduce.hpp>

namespace milgrad::app {

std::vector<Index> heaviest(const Prediction& prediction, Index count) {
  return largest_of(prediction.weights.to_vector(), count);
}

std::vector<std::string> warnings_about(const Dataset& data, const std::vector<Prediction>& predictions,
                                        const std::string& model) {
  const bool has_classes = data.has_classes();
  std::set<double> predicted;
  std::set<int> labels;
  Index several = 0, flat = 0;
  for (std::size_t i = 0; i < predictions.size(); ++i) {
    const Bag& bag = data.bags[i];
    predicted.insert(has_classes ? predictions[i].predicted() : predictions[i].logits.at(0));
    if (has_classes && bag.label != Bag::unlabelled) labels.insert(bag.label);
    if (bag.size() < 2 || !predictions[i].weights.defined()) continue;
    ++several;
    if (max(predictions[i].weights).item() * double(bag.size()) < 1.05) ++flat;
  }
  std::vector<std::string> warnings;
  if (predictions.size() > 1 && predicted.size() == 1) {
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
