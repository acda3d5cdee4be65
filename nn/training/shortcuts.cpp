#include <milgrad/nn/training/shortcuts.hpp>

#include <milgrad/autograd/ops/comparisons.hpp>
#include <milgrad/nn/training/chunks.hpp>
#include <milgrad/nn/training/preparation.hpp>
#include <milgrad/tensor/elementwise.hpp>
#include <milgrad/tensor/reduce.hpp>

namespace milgrad {
namespace detail {
namespace {

/// Within 1e-4 of the largest element. NaN equals nothing.
bool agree(const Tensor& a, const Tensor& b) {
  if (!a.defined() || !b.defined()) return a.defined() == b.defined();
  const double largest = std::max(0.01, max(abs(a)).item());  // below 0.01, a sum has lost its digits
  return a.count() == b.count() &&
         allclose(reshape(a, {-1}), reshape(b, {-1}).to(a.dtype()), 0, 1e-4 * largest);
}

/// With an objective, the model's loss must agree too.
bool chunks_agree(const MilModel& model, const Bag& bag, const Objective* objective) {
  const NoGrad no_grad;
  const Index chunk = (bag.size() + 2) / 3;
  const Output whole = run_whole(model, {&bag, 1}), cut = explain_in_chunks(model, bag, chunk);
  const auto weights = [](const Output& output) {
    return output.pooled.shares.defined() ? output.weights() : Tensor();
  };
  const auto loss = [&](const Output& output) {
    return loss_of(model, output, {&bag, 1}, *objective).trained.value();
  };
  return agree(whole.logits.value(), cut.logits.value()) &&
         agree(whole.pooled.embedding.value(), cut.pooled.embedding.value()) &&
         agree(weights(whole), weights(cut)) &&
         (objective == nullptr || agree(loss(whole), loss(run_in_chunks(model, bag, chunk))));
}

bool packs_agree(const Model& model, const Bags& bags, const Objective& objective) {
  const NoGrad no_grad;
  std::vector<Tensor> logits, losses;
  for (const Bag& bag : bags) {
    const Output alone = run_whole(model, {&bag, 1});
    logits.push_back(alone.logits.value());
    losses.push_back(loss_of(model, alone, {&bag, 1}, objective).trained.value());
  }
  const Output together = run_whole(model, bags);
  return agree(together.logits.value(), concat(logits)) &&
         agree(loss_of(model, together, bags, objective).trained.value(), mean(stack(losses)));
}

/// Turns the Dropout layers off, and adds noise to the weights: one that starts at 0 could hide a path
/// between instances that training will open.
void prepare_comparison(const Model& model) {
  for (const auto& named : model.named_modules()) {
    if (const auto* layer = dynamic_cast<const Dropout*>(named.second))
      Dropout(*layer).eval();  // a copy shares its mode
  }
  for (const Variable& variable : model.parameters()) {
    Tensor value = variable.value();
    const double fan_in = value.rank() < 2 ? 16 : double(value.count()) / double(value.size(0));
    value += uniform(value.shape(), -1, 1, value.dtype()) / std::sqrt(fan_in);
  }
}

/// The last resort for a bag that is too large to hold, if the model has declared nothing.
bool try_chunks(const MilModel& model, const Bag& bag, const Objective* objective,
                const TrainOptions& options) {
  const Bag sample = first_instances(bag, std::min(instances_at_once(bag, 0), instances_that_fit(bag) / 2));
  const bool passes = chunks_agree(model, sample, objective);
  warn_through(options, fmt::format("bag '{}' is too large to hold, and the model does not say whether it "
                                    "treats instances apart. On the bag's first {} instances, chunks gave {}",
                                    bag.id, sample.size(),
                                    passes ? "the same result, so chunks are used"
                                           : "another result, so it runs whole"));
  return passes;
}

}  // namespace

bool can_predict_in_chunks(const Model& model, const Bag& bag) {
  const auto* in_steps = dynamic_cast<const MilModel*>(&model);
  if (in_steps == nullptr) return false;
  if (const std::optional<bool> declared = model.allows_shortcuts()) return *declared;
  return bag.size() > instances_that_fit(bag) / 2 && try_chunks(*in_steps, bag, nullptr, {});
}

Shortcuts shortcuts_for(Model& model, const Bags& bags, const Objective& objective,
                        const TrainOptions& options) {
  model.train();
  const std::optional<bool> declared = model.allows_shortcuts();
  const auto* in_steps = dynamic_cast<const MilModel*>(&model);
  const Bag& largest = *std::ranges::max_element(bags, {}, &Bag::size);
  const Index size =
      options.max_instances > 0 ? std::min(largest.size(), options.max_instances) : largest.size();
  const Index room = instances_at_once(largest, options.chunk);
  Shortcuts shortcuts{.packs = declared == true, .chunk = options.chunk};
  if (size <= room) return shortcuts;
  if (in_steps != nullptr && declared == true) {
    shortcuts.most_whole = room;
  } else if (in_steps != nullptr && !declared && size > instances_that_fit(largest) / 2) {
    const RestoreOnExit restore(model);
    prepare_comparison(model);
    if (try_chunks(*in_steps, largest, &objective, options))
      shortcuts.most_whole = instances_that_fit(largest) / 2;
  } else if (options.chunk > 0) {
    warn_through(
        options,
        "each bag runs whole and not in chunks, since the model does not say that it treats instances apart");
  }
  return shortcuts;
}

}  // namespace detail

void check_shortcuts(Model& model, const Bags& bags, const TrainOptions& options) {
  require(bags.size() >= 2, "check_shortcuts: it takes at least two bags");
  const detail::RestoreOnExit restore(model);
  detail::prepare_comparison(model);
  const Objective objective = detail::objective_of(options, bags, model(bags[0].instances()).logits.size(1));
  require(detail::packs_agree(model, bags, objective),
          "check_shortcuts: the bags give another result together than alone");
  const auto* in_steps = dynamic_cast<const MilModel*>(&model);
  for (const Bag& bag : bags) {
    require(in_steps == nullptr || detail::chunks_agree(*in_steps, bag, &objective),
            "check_shortcuts: bag '{}' gives another result in chunks than whole", bag.id);
  }
}

}  // namespace milgrad
