#include <milgrad/nn/training/preparation.hpp>

#include <milgrad/nn/training/chunks.hpp>
#include <milgrad/nn/training/scaling.hpp>
#include <milgrad/nn/training/step.hpp>

namespace milgrad::detail {
namespace {

/// Frozen weights were trained on other numbers than the data's scaling would give. In a model with no part
/// named "encoder", any of them may be the first to see the input.
bool has_frozen_encoder(const Model& model) {
  const Module* encoder = &model;
  for (const auto& [name, part] : model.named_modules()) {
    if (name == "encoder" && !part->parameters().empty()) encoder = part;
  }
  return !std::ranges::all_of(encoder->parameters(), &Variable::requires_grad);
}

/// For a frozen encoder it changes nothing, so that it stays so if the encoder is thawed and fitted again.
Normalization scaling_for(const Model& model, const Bags& bags, const TrainOptions& options) {
  if (has_frozen_encoder(model)) {
    Shape shape = bags[0].instance_shape();
    for (Index axis = 1; axis < shape.rank(); ++axis) shape[axis] = 1;
    return {Tensor::zeros(shape), Tensor::ones(shape)};
  }
  const Normalization usual = fit_normalization(bags, options.robust_scaling);
  return options.quartile_scaling ? fit_quartiles(bags, usual) : usual;
}

}  // namespace

Split split_for_training(const Bags& bags, const TrainOptions& options) {
  require(!bags.empty(), "fit: there are no bags");
  require(options.epochs >= 1 && options.batch_size >= 1,
          "fit: the epochs and the batch size must be at least 1");
  require(options.patience == 0 || options.validation > 0 || !options.validation_bags.empty(),
          "patience needs a validation fraction above 0, or validation bags");
  Split split = options.validation_bags.empty() ? hold_out(bags, options.validation, options.seed)
                                                : Split{bags, options.validation_bags};
  for (const Bags* side : {&split.kept, &split.held_out}) {
    for (const Bag& bag : *side) {
      require(bag.instance_shape() == bags[0].instance_shape(),
              "bag '{}' has instances of {}, but bag '{}' of {}", bag.id, bag.instance_shape(), bags[0].id,
              bags[0].instance_shape());
      require(task_in(options).is_labelled(bag), "bag '{}' has no label for {}", bag.id,
              task_in(options).name());
    }
  }
  return split;
}

Objective prepare_model(Model& model, const Split& split, const TrainOptions& options) {
  if (options.normalize && !model.normalization)
    model.normalization = scaling_for(model, split.kept, options);
  model.adapt_to(segments_of(split.kept));
  Objective objective;
  {
    const RestoreOnExit restore(model);
    model.train();
    const Bags sample = {sample_of(split.kept, options)};
    const Output output = run_whole(model, sample);
    objective = objective_of(options, split.kept, output.logits.size(1));
    const Objective::Loss loss = loss_of(model, output, sample, objective);
    require(
        !options.augmentation.redraw_negatives || (output.logits.size(1) <= 2 && !std::isnan(loss.accuracy)),
        "fit: only two classes have negative bags to redraw");
    require(loss.trained.requires_grad(),
            "fit: the loss depends on no parameter: all are frozen, or it runs under NoGrad");
  }
  model.calibration = objective.units;
  return objective;
}

std::unique_ptr<Optimizer> optimizer_for(const Model& model, const TrainOptions& o) {
  if (o.make_optimizer) return o.make_optimizer(model.parameters());
  const AdamOptions adam{.lr = o.lr, .weight_decay = o.weight_decay};
  const SgdOptions sgd{.lr = o.lr, .momentum = o.momentum, .weight_decay = o.weight_decay};
  if (o.optimizer == "adam") return std::make_unique<Adam>(model.parameters(), adam);
  if (o.optimizer == "adamw") return std::make_unique<AdamW>(model.parameters(), adam);
  if (o.optimizer == "sgd") return std::make_unique<Sgd>(model.parameters(), sgd);
  fail("there is no optimizer '{}'; there are: adam, adamw, sgd", o.optimizer);
}

const Task& task_in(const TrainOptions& options) {
  static const Classification classes;
  return options.task ? *options.task : classes;
}

Objective objective_of(const TrainOptions& options, const Bags& training, Index outputs) {
  return task_in(options).objective(training, outputs, {options.class_weights, options.label_smoothing});
}

Bag first_instances(const Bag& bag, Index most) {
  Bag first(bag.id, bag.read(0, std::min(bag.size(), most)), bag.label);
  first.target = bag.target;
  return first;
}

Bag sample_of(const Bags& bags, const TrainOptions& options) {
  const Index room = chunks_of(bags.at(0), options.chunk)[0].second;
  return first_instances(bags[0], options.max_instances > 0 ? std::min(room, options.max_instances) : room);
}

void warn_through(const TrainOptions& options, const std::string& message) {
  options.on_warning ? options.on_warning(message) : fmt::print(stderr, "warning: {}\n", message);
}

}  // namespace milgrad::detail
