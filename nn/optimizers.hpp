// The update rules are PyTorch's.
#pragma once

#include <milgrad/autograd/variable.hpp>

namespace milgrad {

class Optimizer {
 public:
  /// A parameter that is listed twice is stepped once.
  Optimizer(std::vector<Variable> parameters, double rate);
  virtual ~Optimizer() = default;

  /// Updates every parameter that has a gradient.
  void step();
  void zero_grad();

  /// A copy of its rate, and of what it remembers between steps.
  NamedTensors state() const;
  /// The state of other parameters is an Error, and changes nothing.
  void load_state(const NamedTensors& state);

  double learning_rate;

 protected:
  /// What is remembered for one parameter.
  struct Slot {
    Index steps = 0;  // this one included
    Tensor mean, square;
  };
  virtual void update(Tensor& w, const Tensor& g, Slot& slot) = 0;
  /// How many of `mean` and `square` it keeps, each in the parameter's shape. With 0, `load_state` takes any.
  virtual int moment_count() const { return 0; }

 private:
  std::vector<Variable> parameters_;
  std::vector<Slot> slots_;
};

struct SgdOptions {
  double lr = 1e-2, momentum = 0;
  detail::ByName by_name = {};
  double weight_decay = 0;
};

class Sgd : public Optimizer {
 public:
  explicit Sgd(std::vector<Variable> parameters, const SgdOptions& options = {});

 private:
  void update(Tensor& w, const Tensor& g, Slot& slot) override;
  int moment_count() const override { return 1; }
  SgdOptions options_;
};

struct AdamOptions {
  double lr = 1e-3;
  detail::ByName by_name = {};
  double weight_decay = 0, beta1 = 0.9, beta2 = 0.999, epsilon = 1e-8;
};

/// The weight decay is added to the gradient.
class Adam : public Optimizer {
 public:
  explicit Adam(std::vector<Variable> parameters, const AdamOptions& options = {});

 private:
  virtual bool decays_directly() const { return false; }
  void update(Tensor& w, const Tensor& g, Slot& slot) override;
  int moment_count() const override { return 2; }
  AdamOptions options_;
};

/// The weight decay shrinks the weights directly.
class AdamW : public Adam {
 public:
  using Adam::Adam;

 private:
  bool decays_directly() const override { return true; }
};

/// If the gradients, as one vector, are longer than `limit`, shrinks them to it. Returns their length before.
/// Call it between backward and the optimiser's step. If the length is not finite, nothing changes.
/// A parameter that is listed twice counts once.
double clip_grad_norm(const std::vector<Variable>& parameters, double limit);

}  // namespace milgrad
