#include <milgrad/nn/training/step.hpp>

#include <milgrad/autograd/node.hpp>
#include <milgrad/nn/training/chunks.hpp>
#include <milgrad/tensor/elementwise.hpp>

namespace milgrad::detail {
namespace {

/// The first bag, and as many after it as there is room for.
std::span<const Bag> next_pack(std::span<const Bag> bags, Index room) {
  std::size_t count = 1;
  for (Index rows = bags[0].size(); count < bags.size() && rows + bags[count].size() <= room; ++count)
    rows += bags[count].size();
  return bags.first(count);
}

/// Any other parameter would be neither trained nor saved. But the model may make one to call `grad` with,
/// in a step that began at `start`.
void require_registered(const Model& model, const BackwardPass& pass, Time start) {
  std::vector<Shape> strays;
  for (const auto& [time, leaf] : pass.leaves) {
    const bool is_temporary = time > start && !leaf.node->is_in_module;
    if (!is_temporary && !ModuleInternals::owns(model, *leaf.node)) strays.push_back(leaf.node->shape);
  }
  if (strays.empty()) return;
  fail(
      "fit: the loss uses parameters of {} that the model has not registered, so they would be neither "
      "trained nor saved: use add_module or add_parameter, or freeze them",
      fmt::join(strays, ", "));
}

}  // namespace

Objective::Loss loss_of(const Model& model, const Output& output, std::span<const Bag> bags,
                        const Objective& objective) {
  Objective::Loss loss = objective.loss(output.logits, bags);
  Targets targets{segments_of(bags), {}, [&](const Variable& logits) {
                    const bool is_known = logits.requires_grad() && node_of(logits) == node_of(output.logits);
                    return is_known ? loss.trained : objective.loss(logits, bags).trained;
                  }};
  for (const Bag& bag : bags) {
    if (!std::isnan(loss.accuracy)) targets.classes.push_back(bag.label);
  }
  loss.trained = model.loss(output, targets);
  require(loss.trained.value().count() == 1, "the model's loss must be one number, not {}",
          loss.trained.shape());
  return loss;
}

Tally add_gradients(const Model& model, const Bags& batch, const Objective& objective,
                    const Shortcuts& shortcuts) {
  const Index room = instances_at_once(batch.at(0), shortcuts.chunk);
  Tally tally;
  for (std::span<const Bag> rest = batch; !rest.empty();) {
    const std::span<const Bag> pack = next_pack(rest, shortcuts.packs ? room : 0);
    rest = rest.subspan(pack.size());
    const Time start = tick();
    const Output output = pack[0].size() > shortcuts.most_whole
                              ? run_in_chunks(dynamic_cast<const MilModel&>(model), pack[0], shortcuts.chunk)
                              : run_whole(model, pack);
    const Objective::Loss loss = loss_of(model, output, pack, objective);
    const double bags = double(pack.size());
    BackwardPass pass;
    pass.start_at(loss.trained,
                  Tensor::full(loss.trained.shape(), bags / double(batch.size()), loss.trained.dtype()));
    pass.run();
    require_registered(model, pass, start);
    pass.add_to_parameters();
    tally.loss += std::isfinite(loss.trained.item()) ? loss.reported * bags : NAN;
    tally.correct += loss.accuracy * bags;
  }
  return tally;
}

}  // namespace milgrad::detail
