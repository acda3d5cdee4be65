#include <milgrad/nn/optimizers.hpp>

#include <cmath>
#include <numeric>
#include <set>

#include <milgrad/autograd/inspect.hpp>
#include <milgrad/autograd/node.hpp>
#include <milgrad/tensor/elementwise.hpp>
#include <milgrad/tensor/kernels/fast.hpp>
#include <milgrad/tensor/runtime/threads.hpp>

namespace milgrad {
namespace {

std::vector<Variable> each_once(std::vector<Variable> parameters) {
  std::set<const detail::Node*> seen;
  std::erase_if(parameters, [&](const Variable& x) { return !seen.insert(detail::node_of(x).get()).second; });
  return parameters;
}

/// In double: the square of a gradient that needs clipping may overflow a float.
double sum_of_squares(const Tensor& x) {
  const Tensor flat = x.contiguous();
  return with_dtype(x.dtype(), [&]<class T>(T) {
    return std::transform_reduce(flat.data<T>(), flat.data<T>() + flat.count(), 0.0, std::plus(),
                                 [](double v) { return v * v; });
  });
}

}  // namespace

Optimizer::Optimizer(std::vector<Variable> parameters, double rate)
    : learning_rate(rate), parameters_(each_once(std::move(parameters))), slots_(parameters_.size()) {
  require(std::isfinite(rate), "the learning rate must be a finite number, not {}", rate);
}

void Optimizer::step() {
  const kernels::FlushDenormals flush;
  for (std::size_t i = 0; i < parameters_.size(); ++i) {
    const Variable& variable = parameters_[i];
    const Tensor g = variable.grad();
    if (!g.defined()) continue;
    Tensor w = variable.value();
    for (Tensor* moment : {&slots_[i].mean, &slots_[i].square}) {
      if (moment->defined() && moment->dtype() != w.dtype()) *moment = moment->to(w.dtype());
    }
    ++slots_[i].steps;
    update(w, g, slots_[i]);
  }
  Profiler::lap("(optimizer)");
}

void Optimizer::zero_grad() {
  for (const Variable& variable : parameters_) variable.zero_grad();
}

NamedTensors Optimizer::state() const {
  NamedTensors state = {{"learning_rate", Tensor::full({}, learning_rate, DType::float64)}};
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    state[fmt::format("{}.steps", i)] = Tensor::full({}, double(slots_[i].steps), DType::float64);
    if (slots_[i].mean.defined()) state[fmt::format("{}.mean", i)] = slots_[i].mean.clone();
    if (slots_[i].square.defined()) state[fmt::format("{}.square", i)] = slots_[i].square.clone();
  }
  return state;
}

void Optimizer::load_state(const NamedTensors& state) {
  require(!state.contains(fmt::format("{}.steps", slots_.size())),
          "the optimiser's state is for more than {} parameters", slots_.size());
  std::vector<Slot> loaded;
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    const auto copy = [&](std::string_view part) {
      const auto found = state.find(fmt::format("{}.{}", i, part));
      return found == state.end() ? Tensor() : found->second.clone();
    };
    require(copy("steps").defined(), "the optimiser's state has nothing for parameter {}", i);
    const Slot& slot = loaded.emplace_back(Slot{Index(copy("steps").item()), copy("mean"), copy("square")});
    const auto fits = [&](const Tensor& moment) {
      return int(moment.defined() && moment.shape() == parameters_[i].shape());
    };
    require(moment_count() == 0 || slot.steps == 0 || fits(slot.mean) + fits(slot.square) == moment_count(),
            "the optimiser's state for parameter {}, which is {}, comes from another model or another kind "
            "of optimiser",
            i, parameters_[i].shape());
  }
  if (state.contains("learning_rate")) learning_rate = state.at("learning_rate").item();
  slots_ = std::move(loaded);
}

Sgd::Sgd(std::vector<Variable> parameters, const SgdOptions& options)
    : Optimizer(std::move(parameters), options.lr), options_(options) {
  require(std::isfinite(options.momentum + options.weight_decay),
          "Sgd: the momentum and the weight decay must be finite");
}

void Sgd::update(Tensor& w, const Tensor& g, Slot& slot) {
  const Tensor gradient = g + options_.weight_decay * w;
  slot.mean = slot.steps == 1 ? gradient : options_.momentum * slot.mean + gradient;
  w -= learning_rate * slot.mean;
}

Adam::Adam(std::vector<Variable> parameters, const AdamOptions& options)
    : Optimizer(std::move(parameters), options.lr), options_(options) {
  for (const double beta : {options.beta1, options.beta2})
    require(beta >= 0 && beta < 1, "Adam: a beta must be in [0, 1), not {}", beta);
  require(options.epsilon >= 0 && std::isfinite(options.weight_decay),
          "Adam: epsilon must be at least 0, and the weight decay finite");
}

void Adam::update(Tensor& w, const Tensor& g, Slot& slot) {
  Tensor &m = slot.mean, &v = slot.square;
  if (slot.steps == 1) {
    m = Tensor::zeros(w.shape(), w.dtype());
    v = Tensor::zeros(w.shape(), w.dtype());
  }
  // The moments start at 0, and so are too small by 1 - beta^steps. Rate and epsilon make up for both.
  const double first = 1 - std::pow(options_.beta1, slot.steps),
               second = std::sqrt(1 - std::pow(options_.beta2, slot.steps));
  const kernels::AdamStep s{.l2 = decays_directly() ? 0 : options_.weight_decay,
                            .beta1 = options_.beta1,
                            .beta2 = options_.beta2,
                            .shrink = decays_directly() ? 1 - learning_rate * options_.weight_decay : 1,
                            .rate = learning_rate * second / first,
                            .epsilon = options_.epsilon * second};
  if (fast::adam(s, w, g, m, v)) return;
  const Tensor gradient = g + s.l2 * w;
  m = s.beta1 * m + (1 - s.beta1) * gradient;
  v = s.beta2 * v + (1 - s.beta2) * gradient * gradient;
  w.assign(s.shrink * w - s.rate * m / (sqrt(v) + s.epsilon));
}

double clip_grad_norm(const std::vector<Variable>& parameters, double limit) {
  require(limit > 0, "clip_grad_norm: the limit must be above 0, not {}", limit);
  std::vector<Tensor> gradients;
  for (const Variable& each : each_once(parameters)) {
    if (each.requires_grad() && each.grad().defined()) gradients.push_back(each.grad());
  }
  double squares = 0;
  for (const Tensor& gradient : gradients) squares += sum_of_squares(gradient);
  const double norm = std::sqrt(squares);
  if (norm > limit && std::isfinite(norm)) {
    for (Tensor& gradient : gradients) gradient.assign(gradient * (limit / norm));
  }
  return norm;
}

}  // namespace milgrad
