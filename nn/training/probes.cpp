#include <milgrad/nn/training/probes.hpp>

#include <set>

#include <milgrad/autograd/node.hpp>
#include <milgrad/nn/training/chunks.hpp>
#include <milgrad/tensor/elementwise.hpp>
#include <milgrad/tensor/reduce.hpp>

namespace milgrad::detail {
namespace {

constexpr double rounding = 1e-4;

bool agree(const Tensor& a, const Tensor& b) {
  return a.defined() == b.defined() && (!a.defined() || are_close(a.to_vector(), b.to_vector(), rounding));
}

Bag small_bag_like(const Model& model, const Bag& bag, Index size) {
  Bag small = made_up_bag(model, bag.instance_shape(), std::clamp<Index>(instances_at_once(bag, 0), 3, size));
  small.label = bag.label;
  small.target = bag.target;
  return small;
}

/// A model that fails on a made-up bag has proved nothing.
bool holds(const Model& model, const std::function<bool()>& proof) {
  if (const std::optional<bool> declared = model.allows_shortcuts()) return *declared;
  const NoGrad no_grad;
  try {
    return proof();
  } catch (const std::exception&) {
    return false;
  }
}

/// With an objective, the model's loss must agree too.
bool chunks_change_nothing(const Model& model, const Bag& like, const Objective* objective) {
  const auto* in_steps = dynamic_cast<const MilModel*>(&model);
  return in_steps != nullptr && holds(model, [&] {
           const Bags bag = {small_bag_like(model, like, 23)};
           const Index chunk = (bag[0].size() + 2) / 3;
           const Output whole = run_whole(model, bag), cut = explain_in_chunks(*in_steps, bag[0], chunk);
           const auto weights = [](const Output& output) {
             return output.pooled.shares.defined() ? output.weights() : Tensor();
           };
           const auto loss = [&](const Output& output) {
             return loss_of(model, output, bag, *objective).trained.value();
           };
           return agree(whole.logits.value(), cut.logits.value()) &&
                  agree(whole.pooled.embedding.value(), cut.pooled.embedding.value()) &&
                  agree(weights(whole), weights(cut)) &&
                  (objective == nullptr || agree(loss(whole), loss(run_in_chunks(*in_steps, bag[0], chunk))));
         });
}

bool packing_changes_nothing(const Model& model, const Bags& bags, const Objective& objective) {
  return holds(model, [&] {
    const auto other = std::find_if(bags.begin(), bags.end() - 1,
                                    [&](const Bag& bag) { return bag.label != bags[0].label; });
    const Bags pack = {small_bag_like(model, bags[0], 19), small_bag_like(model, *other, 12),
                       small_bag_like(model, bags[0], 16)};
    std::vector<Tensor> logits, losses;
    for (const Bag& bag : pack) {
      const Output alone = run_whole(model, {&bag, 1});
      logits.push_back(alone.logits.value());
      losses.push_back(loss_of(model, alone, {&bag, 1}, objective).trained.value());
    }
    const Output together = run_whole(model, pack);
    return agree(together.logits.value(), concat(logits)) &&
           agree(loss_of(model, together, pack, objective).trained.value(), mean(stack(losses)));
  });
}

}  // namespace

Bag made_up_bag(const Model& model, const Shape& instance, Index size) {
  const UseGenerator own_numbers((Random(size)));
  const Shape shape = instance.inserting(0, size);
  Shape column = {size};
  while (column.rank() < shape.rank()) column.push_back(1);
  Tensor x = uniform(shape, -2, 2) * uniform(column, 0.3, 3) + uniform(instance, -1, 1);
  if (const auto& scaling = model.normalization)
    x = x * scaling->deviation.to(x.dtype()) + scaling->mean.to(x.dtype());
  const std::vector<Variable> parameters = model.parameters();
  return {"made up", parameters.empty() ? x : x.to(parameters[0].value().dtype()), Bag::unlabelled};
}

bool can_predict_in_chunks(const Model& model, const Bag& bag) {
  return chunks_change_nothing(model, bag, nullptr);
}

/// The model is tried in training mode, where a batch norm mixes the instances, but without dropout. Its
/// weights are shaken first: one that starts at 0 could hide a path between instances that training will
/// open.
Shortcuts prove_shortcuts(Model& model, const Bags& bags, const Objective& objective, Index batch_size,
                          Index chunk) {
  const Index room = instances_at_once(bags.at(0), chunk);
  const bool any_huge =
      std::any_of(bags.begin(), bags.end(), [&](const Bag& bag) { return bag.size() > room; });
  if (batch_size == 1 && !any_huge) return {.chunk = chunk};
  const Trial trial(model);
  for (const auto& named : model.named_modules()) {
    if (const auto* layer = dynamic_cast<const Dropout*>(named.second))
      Dropout(*layer).eval();  // a copy shares its mode
  }
  for (const Variable& variable : model.parameters()) {
    Tensor value = variable.value();
    const double fan_in = value.rank() < 2 ? 16 : double(value.count()) / double(value.size(0));
    value += uniform(value.shape(), -1, 1, value.dtype()) / std::sqrt(fan_in);
  }
  return {.packs = batch_size > 1 && packing_changes_nothing(model, bags, objective),
          .chunks = any_huge && chunks_change_nothing(model, bags[0], &objective),
          .chunk = chunk};
}

std::vector<double> digest(const Output& output) {
  std::vector<double> numbers = output.logits.value().to_vector();
  const Tensor& z = output.pooled.embedding.value();
  if (z.defined()) numbers.push_back(std::sqrt(mean(z * z).item()));
  return numbers;
}

bool are_close(const std::vector<double>& a, const std::vector<double>& b, double tolerance) {
  double largest = 0.01;  // below it, a sum of larger terms has lost its digits
  for (const double value : a) largest = std::max(largest, std::abs(value));
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [&](double x, double y) { return std::abs(x - y) <= tolerance * largest; });
}

std::vector<Shape> unregistered_parameters(const Model& model, const Variable& loss) {
  std::set<const Node*> seen = {nullptr};
  for (const Variable& variable : model.parameters()) seen.insert(node_of(variable).get());
  std::vector<Shape> shapes;
  for (std::vector<const Node*> waiting = {node_of(loss).get()}; !waiting.empty();) {
    const Node* node = waiting.back();
    waiting.pop_back();
    if (!seen.insert(node).second) continue;
    if (node->is_leaf) shapes.push_back(node->shape);
    for (const auto& input : node->inputs) waiting.push_back(input.get());
  }
  return shapes;
}

}  // namespace milgrad::detail
