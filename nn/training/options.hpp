// How `fit` trains, and what it reports.
#pragma once

#include <milgrad/datasets/augmentation.hpp>
#include <milgrad/nn/optimizers.hpp>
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

/// All that training needs to go on after an epoch. It has no random state: each epoch seeds its own.
struct Checkpoint {
  History history;
  NamedTensors weights, optimizer, average, kept;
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
  /// Training goes on from here. It must come from the same model, bags and options.
  std::optional<Checkpoint> resume_from = {};

  std::function<void(double share_done)> on_step = nullptr;
  std::function<void(const Epoch&)> on_epoch = nullptr;
  /// Called after the last epoch and, as time allows, after others. The model has the weights to keep then.
  std::function<void(const Checkpoint&)> on_checkpoint = nullptr;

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

}  // namespace milgrad
