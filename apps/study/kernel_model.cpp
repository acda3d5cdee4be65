#include <milgrad/apps/study/kernel_model.hpp>

#include <mutex>

#include <milgrad/apps/study/calibration.hpp>

namespace milgrad::app {
namespace {

constexpr Index frequencies = 2048;

Index statistics_for(const Shape& instance) {
  if (instance.rank() != 3) return 3 * instance.count() + 1;
  return 3 * instance[0] * std::min(instance[1], summary_side) * std::min(instance[2], summary_side) + 1;
}

/// [width, frequencies] of +1 and -1. They are the same everywhere, so no file holds them, and models share
/// them.
Tensor directions_for(Index width) {
  static std::mutex in_turn;
  static Tensor last;
  const std::lock_guard lock(in_turn);
  if (last.defined() && last.size(0) == width) return last;
  last = Tensor::empty({width, frequencies});
  Random random(frequencies);
  for (float& sign : std::span(last.mutable_data<float>(), last.count()))
    sign = random.bits() % 2 == 0 ? 1 : -1;
  return last;
}

}  // namespace

Normalization scaling_of(const Tensor& rows) { return fit_normalization({Bag("", rows, 0)}); }

Tensor standardised(const Tensor& rows, const Normalization& scaling) {
  return clamp((rows - scaling.mean) / scaling.deviation, -5, 5);
}

Linear fit_ridge(const Tensor& rows, const Bags& bags, const Objective& objective, Index outputs) {
  constexpr double prior_variance = 16;
  const UseGenerator untouched((Random()));
  Linear layer(rows.size(1), outputs);
  layer.load_state({{"weight", Tensor::zeros({outputs, rows.size(1)})}, {"bias", Tensor::zeros({outputs})}});
  minimise(layer.parameters(), 0.3, 100, [&] {
    const Variable penalty = sum(layer.weight * layer.weight) / (2 * prior_variance * double(bags.size()));
    return objective.loss(layer(rows), bags).trained + penalty;
  });
  return layer;
}

Tensor statistics_of(const Bags& bags) {
  std::vector<double> rows;
  for (const Bag& bag : summarised(bags)) {
    const FeatureStatistics& features = summary_of(bag).features;
    for (const std::vector<float>* part : {&features.mean, &features.high, &features.low})
      rows.insert(rows.end(), part->begin(), part->end());
    rows.push_back(std::log(bag.size()));
  }
  return Tensor::from({std::ssize(bags), std::ssize(rows) / std::ssize(bags)}, rows);
}

KernelModel::KernelModel(const Architecture& a)
    : centre_(add_buffer("centre", Tensor::zeros({statistics_for(a.input)}))),
      deviation_(add_buffer("deviation", Tensor::ones(centre_.shape()))),
      bandwidth_(add_buffer("bandwidth", Tensor::ones({}))),
      head_(add_module("head", Linear(2 * frequencies, a.outputs()))) {}

/// The product of two bags' waves is about exp(-|a - b|^2 / bandwidth).  -> [bags, 2 frequencies]
Tensor KernelModel::waves_of(const Tensor& statistics) const {
  const Tensor z = standardised(statistics, {centre_, deviation_}) * std::sqrt(2 / bandwidth_.item());
  const Tensor phases = matmul(z, directions_for(z.size(1)));
  return concat({cos(phases), sin(phases)}, 1) / std::sqrt(frequencies);
}

/// The bandwidth is the mean squared length of a row, so there is nothing to tune.
void KernelModel::fit(const Tensor& statistics, const Bags& bags, const Objective& objective) {
  const Normalization scaling = scaling_of(statistics);
  const Tensor z = standardised(statistics, scaling);
  centre_ = scaling.mean;
  deviation_ = scaling.deviation;
  bandwidth_ = Tensor::full({}, std::max(1.0, sum(z * z).item() / double(bags.size())));

  // What all the rows share would slow the fit, so it goes into the bias.
  const Tensor waves = waves_of(statistics), shared = mean(waves, 0);
  const Linear layer = fit_ridge(waves - shared, bags, objective, head_.bias.size(0));
  const Tensor& weight = layer.weight.value();
  head_.load_state({{"weight", weight}, {"bias", layer.bias.value() - sum(weight * shared, 1)}});
  calibration = objective.units;
}

Output KernelModel::forward(const Variable& x, const Segments& bags) const {
  Bags each;
  for (Index i = 0; i < bags.count(); ++i) each.emplace_back("", bags.rows(x.value(), i), Bag::unlabelled);
  return {logits_from(statistics_of(each))};
}

void register_kernel_model() {
  static std::once_flag once;
  std::call_once(once, [] { register_model<KernelModel>(kernel_model); });
}

}  // namespace milgrad::app
