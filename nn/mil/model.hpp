// A model is its forward pass: from the instances of some bags to a row of logits for each bag.
#pragma once

#include <optional>

#include <milgrad/nn/layers.hpp>
#include <milgrad/nn/mil/pooling.hpp>

namespace milgrad {

struct Architecture;

/// (x - mean) / deviation. Both broadcast against one instance: [features], or [channels, 1, 1].
struct Normalization {
  Tensor mean, deviation;
};

/// Of the second of two classes; or, with many, of any.
struct ProbabilityRange {
  double least, greatest;
  bool operator==(const ProbabilityRange&) const = default;
};

/// A model gives slope * logit + intercept: calibrated log-odds, or a regression's value in its own units.
struct Calibration {
  double slope = 1;
  /// One for each logit, or none.
  std::vector<double> intercepts = {};
  /// Of two classes, the second is predicted from these log-odds on.
  double threshold = 0;
  /// If set, it changes only the probabilities, and holds those in this range. Bags are then ranked, and one
  /// of many classes is chosen, by the logits from before.
  std::optional<ProbabilityRange> range = {};
  bool operator==(const Calibration&) const = default;
};

/// A bag's logit is the bias, plus the parts of its instances.
struct Contributions {
  Tensor parts;  // [instances]
  double bias = 0;
};

struct Output {
  /// [bags, classes], or [bags, 1] for two classes and for a number
  Variable logits;
  /// The bags' embeddings and the instances' weights, where the model has them.
  Pooled pooled = {};
  /// Of the logits' column `output`, where the model has exact ones. Only `predict` calls it.
  std::function<Contributions(Index output)> contributions = nullptr;
  /// Whatever else the model's own `loss` needs.
  std::map<std::string, Variable> extras = {};
  /// What `model(x)` applied to the logits. If that has a range, also the logits from before it.
  Calibration calibration = {};
  Tensor raw_logits = {};

  /// [bags, classes], within the calibration's range
  Tensor probabilities() const;
  /// The likeliest class of each bag; of two, class 1 from the calibration's threshold on.
  std::vector<int> predictions() const;
  /// [instances]
  Tensor weights() const { return pooled.weights(); }
};

/// What is known of the bags in a training step.
struct Targets {
  Segments bags;
  /// Each bag's class; empty if the task has no classes.
  std::vector<int> classes;
  /// The task's mean loss, for any logits of the shape of the output's.
  std::function<Variable(const Variable& logits)> loss;
};

class Model : public Module {
 public:
  /// x: [instances, ...], the bags one after another, scaled already
  virtual Output forward(const Variable& x, const Segments& bags) const = 0;
  /// What training minimises: a mean over the bags.
  virtual Variable loss(const Output& output, const Targets& targets) const {
    return targets.loss(output.logits);
  }

  /// Scales raw instances, calls `forward`, and calibrates: in eval mode, it gives the logits that `predict`
  /// gives. Calibrated logits are float64.
  Output operator()(const Variable& x, const Segments& bags) const;
  /// For a single bag.
  Output operator()(const Variable& x) const { return (*this)(x, Segments::single(x.size(0))); }
  /// Without the calibration: what training sees, and so what `loss` takes.
  Output uncalibrated(const Variable& x, const Segments& bags) const { return forward(prepare(x), bags); }

  /// Whether several bags may go through `forward` at once and, in a MilModel, a large bag in chunks. Unless
  /// the model says so, each bag goes whole and alone. `check_shortcuts` tests what it says.
  virtual std::optional<bool> allows_shortcuts() const { return std::nullopt; }

  /// `fit` calls it before the first step, with the sizes of the training bags.
  virtual void adapt_to(const Segments&) {}

  std::optional<Normalization> normalization;
  Calibration calibration;

 protected:
  Variable scaled(const Variable& x) const;
  /// For `allows_shortcuts`: true if these parts all treat instances apart, and otherwise no answer.
  template <class... Parts>
  static std::optional<bool> if_all_declare(const Parts&... parts) {
    return (parts.treats_instances_apart() && ...) ? std::optional(true) : std::nullopt;
  }
  virtual Variable prepare(const Variable& x) const { return scaled(x); }

 private:
  NamedTensors optional_state() const override;
  void load_optional_state(const NamedTensors& state) override;
};

/// The output of a linear head on embeddings that were pooled from h, with its contributions.
Output read_out(const Linear& head, const Variable& h, const Pooled& pooled);

namespace detail {

Output calibrated(Output output, const Calibration& calibration);

/// logit = bias + head . z = bias + the sum over k of head . (shares_k h_k)
Tensor linear_contributions(const Linear& head, const Tensor& h, const Tensor& shares, Index output);

}  // namespace detail
}  // namespace milgrad
