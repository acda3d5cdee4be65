#include <milgrad/nn/training/fit.hpp>

#include <cmath>
#include <numbers>
#include <numeric>

#include <milgrad/autograd/inspect.hpp>
#include <milgrad/datasets/splits.hpp>
#include <milgrad/nn/optimizers.hpp>
#include <milgrad/nn/training/checkpoint.hpp>
#include <milgrad/nn/training/scaling.hpp>
#include <milgrad/nn/training/step.hpp>
#include <milgrad/tensor/elementwise.hpp>
#include <milgrad/tensor/random.hpp>
#include <milgrad/tensor/runtime/threads.hpp>

namespace milgrad {
namespace {

void require_trainable(const MilModel& model, const Bags& bags, const TrainOptions& options) {
  require(!bags.empty(), "fit: there are no bags");
  require(options.epochs >= 1 && options.batch_size >= 1,
          "fit: the epochs and the batch size must be at least 1");
  require(options.label_smoothing >= 0 && options.label_smoothing < 1,
          "fit: label smoothing must be in [0, 1)");
  require(options.patience == 0 || options.validation > 0, "patience needs a validation fraction above 0");
  require(!options.augmentation.redraw_negatives || model.classes() == 2,
          "fit: only two classes have negative bags to redraw");
  for (const Bag& bag : bags) {
    require(bag.label >= 0 && bag.label < model.classes(),
            "bag '{}' has label {}, but the model has {} classes", bag.id, bag.label, model.classes());
    require(bag.instance_shape() == bags[0].instance_shape(),
            "bag '{}' has instances of {}, but bag '{}' of {}", bag.id, bag.instance_shape(), bags[0].id,
            bags[0].instance_shape());
  }
}

std::unique_ptr<Optimizer> make_optimizer(const MilModel& model, const TrainOptions& o) {
  if (o.optimizer == "adam")
    return std::make_unique<Adam>(model.parameters(), AdamOptions{o.lr, o.weight_decay});
  if (o.optimizer == "adamw")
    return std::make_unique<AdamW>(model.parameters(), AdamOptions{o.lr, o.weight_decay});
  if (o.optimizer == "sgd")
    return std::make_unique<Sgd>(model.parameters(), SgdOptions{o.lr, o.momentum, o.weight_decay});
  fail("there is no optimizer '{}'; there are: adam, adamw, sgd", o.optimizer);
}

/// bags / (classes * the class's bags), as scikit-learn's "balanced".
std::vector<double> balancing_weights(const Bags& bags, Index classes) {
  std::vector<double> weights(classes);
  for (const Bag& bag : bags) ++weights[bag.label];
  for (double& weight : weights) weight = double(bags.size()) / (double(classes) * std::max(1.0, weight));
  return weights;
}

class Trainer {
 public:
  Trainer(MilModel& model, const Split& split, const TrainOptions& options)
      : model_(model),
        split_(split),
        options_(options),
        optimizer_(make_optimizer(model, options)),
        augmenter_(split.kept, options.augmentation),
        class_weights_(options.class_weights ? balancing_weights(split.kept, model.classes())
                                             : std::vector<double>()) {
    state_.weights = state_.kept = model.state();
    if (options.checkpoint.empty() || !std::filesystem::exists(options.checkpoint)) return;
    state_ = detail::load_checkpoint(options.checkpoint);
    require(epochs_done() <= options.epochs, "the checkpoint is at epoch {} already, past {}", epochs_done(),
            options.epochs);
    model.load_state(state_.weights);
    optimizer_->load_state(state_.optimizer);
  }

  History run() {
    Profiler::lap("(setup)");
    while (!finished()) {
      Epoch epoch = train_epoch(epochs_done() + 1);
      judge(epoch);
      if (options_.on_epoch) options_.on_epoch(epoch);
      if (!options_.checkpoint.empty() && (finished() || Clock::now() >= next_checkpoint_)) save();
      Profiler::lap("(end of epoch)");
    }
    model_.load_state(state_.kept);
    model_.eval();
    return state_.history;
  }

 private:
  using Clock = std::chrono::steady_clock;

  int epochs_done() const { return int(state_.history.epochs.size()); }
  bool finished() const {
    return epochs_done() >= options_.epochs ||
           (options_.patience > 0 && epochs_done() - state_.history.kept_epoch >= options_.patience);
  }

  Epoch train_epoch(int number) {
    const kernels::FlushDenormals flush;
    const detail::UseGenerator own_numbers(Random(options_.seed, number));
    const Index count = std::ssize(split_.kept);
    std::vector<Index> order(count);
    std::iota(order.begin(), order.end(), 0);
    generator().shuffle(order);
    model_.train();

    detail::Tally total;
    for (Index begin = 0; begin < count; begin += options_.batch_size) {
      const double done = (number - 1 + double(begin) / double(count)) / options_.epochs;
      if (options_.cosine_schedule)
        optimizer_->learning_rate = options_.lr * (1 + std::cos(std::numbers::pi * done)) / 2;
      Bags batch;
      for (Index i = begin; i < std::min(count, begin + options_.batch_size); ++i)
        batch.push_back(augmenter_(order[i]));

      optimizer_->zero_grad();
      const detail::Tally tally =
          detail::add_gradients(model_, batch, class_weights_, options_.chunk, options_.label_smoothing);
      if (!std::isfinite(tally.loss)) diverge(number);
      optimizer_->step();

      total = {total.loss + tally.loss, total.correct + tally.correct};
      if (options_.on_step) options_.on_step(done);
    }
    return {number, optimizer_->learning_rate, total.loss / double(count), total.correct / double(count),
            std::nullopt};
  }

  /// Adds the epoch's weights to the average, validates them, and keeps them if they are the best so far.
  void judge(Epoch& epoch) {
    NamedTensors weights = model_.state();
    const int averaged = epoch.number - int(std::floor(options_.epochs * (1 - options_.averaging)));
    for (const auto& [name, weight] : weights) {
      if (!all_finite(weight)) diverge(epoch.number);
    }
    for (const auto& [name, weight] : weights) {
      if (averaged < 1) break;
      state_.average[name] =
          averaged == 1 ? weight : state_.average[name] + (weight - state_.average[name]) / averaged;
    }
    const NamedTensors& candidate = averaged >= 1 ? state_.average : weights;
    History& history = state_.history;
    bool is_best = true;
    if (!split_.held_out.empty()) {
      model_.load_state(candidate);
      epoch.validation =
          evaluate(predict(model_, split_.held_out, options_.chunk), labels_of(split_.held_out));
      if (!std::isfinite(epoch.validation->loss)) diverge(epoch.number);
      model_.load_state(weights);
      is_best = history.kept_epoch == 0 ||
                epoch.validation->loss < history.epochs[history.kept_epoch - 1].validation.value().loss;
    }
    if (is_best) {
      state_.kept = candidate;
      history.kept_epoch = epoch.number;
    }
    history.epochs.push_back(epoch);
    state_.weights = std::move(weights);
  }

  /// Short epochs are not all saved: checkpoints take about a fiftieth of the time at most.
  void save() {
    const auto start = Clock::now();
    state_.optimizer = optimizer_->state();
    detail::save_checkpoint(options_.checkpoint, state_);
    model_.load_state(state_.kept);
    if (options_.on_checkpoint) options_.on_checkpoint();
    model_.load_state(state_.weights);
    next_checkpoint_ = Clock::now() + 50 * (Clock::now() - start);
  }

  [[noreturn]] void diverge(int epoch) {
    const int kept = state_.history.kept_epoch;
    model_.load_state(state_.kept);
    if (kept > 0 && options_.on_checkpoint) options_.on_checkpoint();
    throw Diverged(
        fmt::format("training stopped in epoch {}: the loss is NaN or infinite; try a lower learning rate{}",
                    epoch, kept > 0 ? fmt::format(". The model of epoch {} is kept", kept) : ""));
  }

  MilModel& model_;
  const Split& split_;
  const TrainOptions& options_;
  std::unique_ptr<Optimizer> optimizer_;
  detail::Augmenter augmenter_;
  std::vector<double> class_weights_;
  detail::Checkpoint state_;
  Clock::time_point next_checkpoint_;
};

}  // namespace

History fit(MilModel& model, const Bags& bags, const TrainOptions& options) {
  require_trainable(model, bags, options);
  const Split split = hold_out(bags, options.validation, options.seed);
  if (options.normalize && !model.normalization)
    model.normalization = detail::fit_normalization(split.kept, options.robust_scaling);
  return Trainer(model, split, options).run();
}

}  // namespace milgrad
