// How `fit` trains, and what it reports.
#pragma once

#include <filesystem>

#include <milgrad/datasets/augmentation.hpp>
#include <milgrad/nn/optimizers.hpp>
#include <milgrad/nn/settings.hpp>
#include <milgrad/nn/tasks/task.hpp>

namespace milgrad {

struct Epoch {
  int number;  // from 1
  double learning_rate;
  /// On the training bags, as they were met. Without classes, the accuracy is NaN.
  double loss, accuracy;
  /// Its loss is weighted as the training's is. It has no `scores`.
  std::optional<Metrics> validation;
};

struct History {
  std::vector<Epoch> epochs;
  /// Whose weights the model has: the one with the lowest validation loss, or without validation the last.
  int kept_epoch = 0;
};

/// The defaults are the paper's, for MNIST-bags.
struct TrainOptions {
  int epochs = 20;
  std::string optimizer = "adam";  // or "adamw", "sgd"
  double lr = 5e-4;
  double weight_decay = 1e-4;
  double momentum = 0.9;  // SGD's
  /// Bags in a step. The loss is their mean.
  Index batch_size = 1;
  /// Each class counts equally in the loss, however rare it is.
  bool class_weights = false;
  /// The share of each label that is spread evenly over the classes. The reported loss is the plain one.
  double label_smoothing = 0;
  /// The share of the bags that is held out to choose the epoch.
  double validation = 0;
  /// Stop after this many epochs without a lower validation loss; 0 for never.
  int patience = 0;
  /// Let the rate fall to 0 along half a cosine.
  bool cosine_schedule = false;
  /// The model is the mean of the weights after each epoch of this last share of the training.
  double averaging = 0;
  Augmentation augmentation = {};
  /// Give a model that has no normalisation that of the training bags.
  bool normalize = true;
  /// Let that normalisation damp features that have rare, large values.
  bool robust_scaling = false;
  /// The most instances that go through the model at once; 0 chooses by their size.
  Index chunk = 0;
  std::uint64_t seed = 1;
  /// If set, the whole state is saved here after epochs, and `fit` goes on from the file if it is there.
  /// One from other data, another model or other options is refused.
  std::filesystem::path checkpoint = {};

  std::function<void(double share_done)> on_step = nullptr;
  std::function<void(const Epoch&)> on_epoch = nullptr;
  /// Called after each checkpoint, while the model has the weights that would be kept.
  std::function<void()> on_checkpoint = nullptr;

  /// What the labels mean; by default, classes.
  std::shared_ptr<const Task> task = nullptr;
  /// An optimiser of your own, in place of `optimizer`, `lr`, `weight_decay` and `momentum`.
  std::function<std::unique_ptr<Optimizer>(std::vector<Variable> parameters)> make_optimizer = nullptr;
  /// A factor on the optimiser's rate, asked for before each step.
  std::function<double(double share_done)> schedule = nullptr;
  /// A gradient that is longer is shortened to this length; 0 for never.
  double clip_norm = 0;
  /// Each step draws at most so many instances from a bag; 0 for all. Validation and prediction use them all.
  Index max_instances = 0;
  /// Bags to choose the epoch on, in place of a `validation` share.
  Bags validation_bags = {};
  /// Scale by the median and the quartiles, which heavy tails do not inflate. Outliers then need squashing.
  bool quartile_scaling = false;
  /// By default, warnings go to stderr.
  std::function<void(const std::string&)> on_warning = nullptr;
};

namespace detail {

/// The options that decide a result. A row here is all that an option needs to be set by name, stored with a
/// run, and compared when that run goes on. Its default must leave older runs as they were.
inline std::vector<Setting> settings_of(TrainOptions& o) {
  Distortion& d = o.augmentation.distortion;
  return {
      {"epochs", &o.epochs, "Passes over the bags (20; augmented images: 100 to 400)", 1, 100'000},
      {"optimizer", &o.optimizer, "The optimiser (adam)", 0, 0, {"adam", "adamw", "sgd"}},
      {"lr", &o.lr, "The learning rate (0.0005; augmented images: 0.0004)"},
      {"weight_decay", &o.weight_decay, "Weight decay (0.0001)", 0, 1e6},
      {"momentum", &o.momentum, "SGD's momentum (0.9)", 0, 0.999},
      {"batch_size", &o.batch_size, "Bags in a step; the loss is their mean (1)", 1, 1e6},
      {"class_weights",
       &o.class_weights,
       "By default, balanced if a class has over twice the bags of another, unless you ask for the plain "
       "recipe",
       0,
       0,
       {"none", "balanced"}},
      {"validation", &o.validation,
       "The share of the bags that chooses the epoch (0: the last epoch is kept)", 0, 0.999},
      {"patience", &o.patience,
       "Stop after so many epochs without a lower validation loss; implies a validation of 0.2", 0, 100'000},
      {"max_instances", &o.max_instances, "Draw at most so many instances from a bag at each step (0: all)",
       0, 1e9},
      {"clip_norm", &o.clip_norm, "Shorten a gradient that is longer (0: never)"},
      {"label_smoothing", &o.label_smoothing},
      {"cosine_schedule", &o.cosine_schedule},
      {"averaging", &o.averaging},
      {"distortion/degrees", &d.degrees},
      {"distortion/scale", &d.scale},
      {"distortion/shear", &d.shear},
      {"distortion/shift", &d.shift},
      {"mirror", &d.mirror},
      {"quarter_turns", &d.quarter_turns},
      {"stain", &d.stain},
      {"redraw_negatives", &o.augmentation.redraw_negatives},
      {"normalize", &o.normalize},
      {"robust_scaling", &o.robust_scaling},
      {"quartile_scaling", &o.quartile_scaling},
      {"chunk_size", &o.chunk},
      {"seed", &o.seed}};
}

}  // namespace detail
}  // namespace milgrad
