#include <milgrad/nn/training/fit.hpp>

#include <chrono>
#include <numbers>
#include <numeric>

#include <milgrad/autograd/inspect.hpp>
#include <milgrad/nn/training/preparation.hpp>
#include <milgrad/nn/training/shortcuts.hpp>
#include <milgrad/tensor/elementwise.hpp>
#include <milgrad/tensor/runtime/threads.hpp>

namespace milgrad {
namespace {

class Trainer {
 public:
  Trainer(Model& model, const Split& split, const TrainOptions& options)
      : model_(model),
        split_(split),
        options_(options),
        objective_(detail::prepare_model(model, split, options)),
        shortcuts_(detail::shortcuts_for(model, split.kept, objective_, options)),
        optimizer_(detail::optimizer_for(model, options)),
        full_rate_(optimizer_->learning_rate),
        augmenter_(split.kept, options.augmentation) {
    state_.weights = state_.kept = model.state();
    if (options.resume_from) resume(*options.resume_from);
  }

  History run() {
    Profiler::lap("(setup)");
    while (!finished()) {
      Epoch epoch = train_epoch(epochs_done() + 1);
      end_epoch(epoch);
      if (options_.on_epoch) options_.on_epoch(epoch);
      if (options_.on_checkpoint && (finished() || Clock::now() >= next_checkpoint_)) hand_over_checkpoint();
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

  double rate_at(double done) const {
    const double rate =
        options_.cosine_schedule ? full_rate_ * (1 + std::cos(std::numbers::pi * done)) / 2 : full_rate_;
    return options_.schedule ? rate * options_.schedule(done) : rate;
  }

  Epoch train_epoch(int number) {
    const kernels::FlushDenormals flush;
    const UseGenerator own_numbers(Random(options_.seed, number));
    const Index count = std::ssize(split_.kept);
    std::vector<Index> order(count);
    std::iota(order.begin(), order.end(), 0);
    generator().shuffle(order);
    model_.train();

    detail::Tally total;
    for (Index begin = 0; begin < count; begin += options_.batch_size) {
      const double done = (number - 1 + double(begin) / double(count)) / options_.epochs;
      optimizer_->learning_rate = rate_at(done);
      Bags batch;
      for (Index i = begin; i < std::min(count, begin + options_.batch_size); ++i)
        batch.push_back(augmenter_(order[i], options_.max_instances));

      if (const Index next = begin + options_.batch_size; next < count && split_.kept[order[next]].read_ahead)
        split_.kept[order[next]].read_ahead();

      optimizer_->zero_grad();
      const detail::Tally tally = detail::add_gradients(model_, batch, objective_, shortcuts_);
      if (!std::isfinite(tally.loss)) diverge(number);
      if (options_.clip_norm > 0) clip_grad_norm(model_.parameters(), options_.clip_norm);
      optimizer_->step();

      total = {total.loss + tally.loss, total.correct + tally.correct};
      if (options_.on_step) options_.on_step(done);
    }
    return {number, optimizer_->learning_rate, total.loss / double(count), total.correct / double(count),
            std::nullopt};
  }

  /// Adds the epoch's weights to the average, validates them, and keeps them if they are the best so far.
  void end_epoch(Epoch& epoch) {
    NamedTensors weights = model_.state();
    for (const auto& named : weights) {
      if (!all_finite(named.second)) diverge(epoch.number);
    }
    const NamedTensors candidate = averaged(weights, epoch.number);
    History& history = state_.history;
    bool is_best = true;
    if (!split_.held_out.empty()) {
      model_.load_state(candidate);
      epoch.validation = validate();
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

  /// The running mean with these weights in it; before the averaging starts, just these.
  NamedTensors averaged(const NamedTensors& weights, int epoch) {
    const int span = int(std::ceil(options_.epochs * options_.averaging - 1e-9));  // 0.7 * 10 is not quite 7
    const int count = epoch - (options_.epochs - span);
    if (count < 1) return weights;
    for (const auto& [name, weight] : weights) {
      Tensor& mean = state_.average[name];
      mean = count == 1 || !mean.defined() ? weight : mean + (weight - mean) / count;
    }
    return state_.average;
  }

  Metrics validate() {
    const std::vector<Prediction> predictions = predict(model_, split_.held_out, options_.chunk);
    Metrics metrics = evaluate(detail::task_in(options_), split_.held_out, predictions);
    if (options_.class_weights || std::isnan(metrics.loss))
      metrics.loss = objective_.loss_of(split_.held_out, predictions);
    metrics.scores.clear();
    return metrics;
  }

  void resume(const Checkpoint& checkpoint) {
    require(std::ssize(checkpoint.history.epochs) <= options_.epochs,
            "the checkpoint is at epoch {} already, past {}", checkpoint.history.epochs.size(),
            options_.epochs);
    const NamedTensors prepared = std::exchange(state_, checkpoint).weights;
    for (const auto& named : prepared) {  // a checkpoint without a scaling gets the one that was just fitted
      if (!named.first.starts_with("normalization.")) continue;
      state_.weights.insert(named);
      state_.kept.insert(named);
    }
    model_.load_state(state_.weights);
    optimizer_->load_state(state_.optimizer);
  }

  /// Short epochs do not all get one: checkpoints take about a fiftieth of the time at most.
  void hand_over_checkpoint() {
    const auto start = Clock::now();
    state_.optimizer = optimizer_->state();
    model_.load_state(state_.kept);
    options_.on_checkpoint(state_);
    model_.load_state(state_.weights);
    next_checkpoint_ = Clock::now() + 50 * (Clock::now() - start);
  }

  [[noreturn]] void diverge(int epoch) {
    const int kept = state_.history.kept_epoch;
    model_.load_state(state_.kept);
    throw Diverged(
        fmt::format("training stopped in epoch {}: the loss is NaN or infinite; try a lower learning rate{}",
                    epoch, kept > 0 ? fmt::format(". The model of epoch {} is kept", kept) : ""));
  }

  Model& model_;
  const Split& split_;
  const TrainOptions& options_;
  Objective objective_;
  detail::Shortcuts shortcuts_;
  std::unique_ptr<Optimizer> optimizer_;
  double full_rate_;
  detail::Augmenter augmenter_;
  Checkpoint state_;
  Clock::time_point next_checkpoint_;
};

}  // namespace

History fit(Model& model, const Bags& bags, const TrainOptions& options) {
  const Split split = detail::split_for_training(bags, options);
  return Trainer(model, split, options).run();
}

}  // namespace milgrad
