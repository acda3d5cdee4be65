#include <milgrad/nn/training/step.hpp>

#include <span>

#include <milgrad/autograd/inspect.hpp>
#include <milgrad/autograd/ops/arithmetic.hpp>
#include <milgrad/autograd/ops/losses.hpp>
#include <milgrad/autograd/ops/reductions.hpp>
#include <milgrad/nn/training/chunks.hpp>
#include <milgrad/tensor/elementwise.hpp>

namespace milgrad::detail {
namespace {

Variable packed_logits(const MilModel& model, std::span<const Bag> bags) {
  std::vector<Tensor> instances;
  std::vector<Index> sizes;
  for (const Bag& bag : bags) {
    instances.push_back(bag.instances());
    sizes.push_back(bag.size());
  }
  const Tensor x = concat(instances);
  instances.clear();
  Profiler::lap("(data)");
  return model.forward(x, Segments(sizes)).logits;
}

/// The cross-entropy against (1 - s) one_hot + s / classes is the plain one, plus s times this:
/// the label's logit - the mean logit. Of two classes, the first has no column, and its logit is 0.
Variable confidence(const Variable& logits, Index classes, const std::vector<int>& labels,
                    const std::vector<double>& weights) {
  std::vector<double> factors;
  for (std::size_t row = 0; row < labels.size(); ++row) {
    const double share = (weights.empty() ? 1 : weights[row]) / double(labels.size());
    for (Index c = classes - logits.size(1); c < classes; ++c)
      factors.push_back(share * ((c == labels[row] ? 1 : 0) - 1.0 / double(classes)));
  }
  return sum(logits * Tensor::from(logits.shape(), factors, logits.value().dtype()));
}

}  // namespace

Tally add_gradients(const MilModel& model, const Bags& batch, const std::vector<double>& class_weights,
                    Index chunk, double smoothing) {
  const Index room = instances_at_once(batch.at(0), chunk);
  Tally tally;
  for (std::size_t begin = 0, end = 0; begin < batch.size(); begin = end) {
    Index rows = batch[end++].size();
    while (end < batch.size() && rows + batch[end].size() <= room) rows += batch[end++].size();
    const std::span pack(batch.data() + begin, end - begin);
    std::vector<int> labels;
    std::vector<double> weights;
    for (const Bag& bag : pack) {
      labels.push_back(bag.label);
      if (!class_weights.empty()) weights.push_back(class_weights[bag.label]);
    }

    const Variable logits =
        rows <= room ? packed_logits(model, pack) : logits_in_chunks(model, pack[0], chunk);
    const Variable loss = model.classes() == 2 ? binary_cross_entropy(logits, labels, weights)
                                               : cross_entropy(logits, labels, weights);
    const Variable objective =
        smoothing == 0 ? loss : loss + smoothing * confidence(logits, model.classes(), labels, weights);
    objective.backward(scalar_like(loss.value(), double(pack.size()) / double(batch.size())));

    tally.loss += loss.item() * double(pack.size());
    const std::vector<int> predicted = MilOutput{logits, {}}.predictions();
    for (std::size_t i = 0; i < labels.size(); ++i) tally.correct += predicted[i] == labels[i] ? 1 : 0;
  }
  return tally;
}

}  // namespace milgrad::detail
