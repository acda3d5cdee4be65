// A task is what the label means: its loss, its metrics and its output columns. The loop knows no more of it.
#pragma once

#include <cmath>
#include <span>
#include <variant>

#include <milgrad/datasets/bag.hpp>
#include <milgrad/nn/mil/model.hpp>
#include <milgrad/nn/tasks/metrics.hpp>

namespace milgrad {

/// A task's loss, set up for one set of training bags.
struct Objective {
  struct Loss {
    /// The mean over the bags: what is minimised, and what is reported, which is without any smoothing.
    Variable trained;
    double reported;
    /// The share of the bags whose class is right; NaN without classes.
    double accuracy = NAN;
  };
  std::function<Loss(const Variable& logits, std::span<const Bag> bags)> loss;
  /// Turns the logits into predictions in the label's own units.
  Calibration units = {};

  /// The reported loss of such predictions.
  double loss_of(const Bags& bags, const std::vector<Prediction>& predictions) const;
};

/// The form of a task's labels: a class in `Bag::label`, or {value} or {time, event} in `Bag::target`.
enum class Outcome { classes, value, time_and_event };

/// For tasks with classes.
struct LossOptions {
  bool class_weights = false;
  double label_smoothing = 0;
};

class Task {
 public:
  struct Figure {
    std::string key, title;
  };
  using Cell = std::variant<std::string, double>;

  virtual ~Task() = default;
  virtual std::string name() const = 0;
  virtual Outcome outcome() const { return Outcome::value; }
  virtual bool is_labelled(const Bag& bag) const {
    return outcome() == Outcome::classes ? bag.label != Bag::unlabelled : !bag.target.empty();
  }

  /// For a model of `outputs` logits. It refuses bags that cannot be trained on.
  virtual Objective objective(const Bags& training, Index outputs, const LossOptions& options) const = 0;

  /// All the bags are labelled and tested.
  virtual Scorer scorer(std::span<const Bag> bags, const std::vector<Prediction>& predictions) const = 0;
  /// The scores to show. The first is the main one: higher is better, and knowing nothing gets `chance`.
  virtual std::vector<Figure> figures() const = 0;
  virtual double chance() const = 0;
  /// The scores that rank bags against each other. Each is computed within each stratum, and then averaged.
  virtual std::vector<std::string> ranking_scores() const { return {}; }
  /// For each score that is a share, from 0 to 1: the most independent cases that it can rest on, where the
  /// bags of a group count once. With it, a perfect score on few bags still gets an interval.
  virtual Scores cases(const Bags&, const std::vector<Prediction>&) const { return {}; }

  /// The columns of a table of predictions, after the bag's id. NaN is an empty cell.
  virtual std::vector<std::string> columns() const = 0;
  virtual std::vector<Cell> row(const Bag& bag, const Prediction& prediction) const = 0;
  /// One number for what `logits` say, in the units of that table. An ensemble's spread is of this.
  virtual double value(const std::vector<double>& logits, const Prediction&) const { return logits.at(0); }
};

using TaskMaker = std::function<std::shared_ptr<const Task>(const std::vector<std::string>& classes)>;

/// Lets a program ask for a task by its `name()`. Call it before work starts.
void register_task(const TaskMaker& make);

/// For a task that is constructed from the names of the classes, or from nothing.
template <std::derived_from<Task> T>
void register_task() {
  register_task([](const std::vector<std::string>& classes) {
    if constexpr (std::constructible_from<T, decltype(classes)>)
      return std::make_shared<T>(classes);
    else
      return std::make_shared<T>();
  });
}

std::vector<std::string> registered_tasks();
std::shared_ptr<const Task> make_task(const std::string& name, const std::vector<std::string>& classes = {});
/// Of the task with this name. A name that was never registered is taken to have a value.
Outcome outcome_of(const std::string& task);

/// Of the bags that are labelled and tested; no scores, if there are none.
Metrics evaluate(const Task& task, const Bags& bags, const std::vector<Prediction>& predictions);

/// Number `i` of each bag's target.
std::vector<double> targets_of(std::span<const Bag> bags, std::size_t i);
/// [bags, logits], in float64
Tensor logits_of(const std::vector<Prediction>& predictions);

/// `task.scorer`, for bags of which some may be unlabelled or untested.
Scorer scorer_of_tested(const Task& task, const Bags& bags, const std::vector<Prediction>& predictions);
/// Whether the models of several folds made them.
bool are_cross_validated(const std::vector<Prediction>& predictions);

namespace detail {

/// How many groups have a bag whose position passes the test.
double count_groups(const Bags& bags, const std::function<bool(Index)>& test);
std::vector<double> first_logits(const std::vector<Prediction>& predictions);

}  // namespace detail
}  // namespace milgrad
