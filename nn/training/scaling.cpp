#include <milgrad/nn/training/scaling.hpp>

#include <cmath>

#include <milgrad/datasets/augmentation.hpp>
#include <milgrad/datasets/summary.hpp>
#include <milgrad/tensor/random.hpp>

namespace milgrad {

Normalization fit_normalization(const Bags& bags, bool robust) {
  const Shape instance = bags.at(0).instance_shape();
  const Bags known = summarised(bags);
  const auto statistics = [&](const Bag& bag) -> const FeatureStatistics& {
    return instance.rank() == 1 ? summary_of(bag).features : summary_of(bag).channels;
  };
  // Sums are taken around the first bag's mean, so that a large mean does not swamp a small deviation.
  const Index features = instance[0];
  const std::vector<float> origin = statistics(known[0]).mean;
  std::vector<double> sums(features), squares(features), lows(features, INFINITY), highs(features, -INFINITY);
  double count = 0;
  for (const Bag& bag : known) {
    const FeatureStatistics& own = statistics(bag);
    for (Index f = 0; f < features; ++f) {
      const double offset = double(own.mean[f]) - origin[f];
      sums[f] += double(bag.size()) * offset;
      squares[f] += double(bag.size()) * (offset * offset + std::pow(own.deviation[f], 2.0));
      lows[f] = std::min<double>(lows[f], own.low[f]);
      highs[f] = std::max<double>(highs[f], own.high[f]);
    }
    count += double(bag.size());
  }
  std::vector<double> means(features), deviations(features);
  for (Index f = 0; f < features; ++f) {
    means[f] = origin[f] + sums[f] / count;
    double deviation = std::sqrt(std::max(0.0, squares[f] / count - std::pow(sums[f] / count, 2)));
    if (robust) deviation = std::sqrt(deviation * (highs[f] - lows[f]) / 4);
    deviations[f] = deviation > 1e-30 ? deviation : 1;
  }
  Shape shape = {features};
  while (shape.rank() < instance.rank()) shape.push_back(1);
  return {Tensor::from(shape, means), Tensor::from(shape, deviations)};
}

Normalization detail::fit_quartiles(const Bags& bags, const Normalization& usual) {
  require(bags.at(0).shape.rank() == 2, "scaling by quartiles is for features, not images");
  const UseGenerator fixed((Random()));
  const Index from_each = 1 + 4096 / std::ssize(bags);
  std::vector<Tensor> drawn;
  drawn.reserve(bags.size());
  for (const Bag& bag : bags) drawn.push_back(draw_instances(bag, from_each).instances());
  const Tensor sample = transpose(concat(drawn)).contiguous();  // [features, instances]
  std::vector<double> centres = usual.mean.to_vector(), deviations = usual.deviation.to_vector();
  for (Index f = 0; f < sample.size(0); ++f) {
    std::vector<double> values = slice(sample, 0, f, f + 1).to_vector();
    std::sort(values.begin(), values.end());
    const double spread = (values[3 * values.size() / 4] - values[values.size() / 4]) / 1.349;
    if (spread < 1e-30) continue;
    centres[f] = values[values.size() / 2];
    deviations[f] = spread;
  }
  return {Tensor::from(usual.mean.shape(), centres), Tensor::from(usual.mean.shape(), deviations)};
}

}  // namespace milgrad
