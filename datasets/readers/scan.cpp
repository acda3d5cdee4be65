#include <milgrad/datasets/readers/scan.hpp>

#include <cmath>
#include <numeric>
#include <set>
#include <span>

#include <milgrad/datasets/summary.hpp>
#include <milgrad/datasets/words.hpp>
#include <milgrad/tensor/elementwise.hpp>

namespace milgrad::detail {
namespace {

using Floats = std::span<const float>;

constexpr std::size_t enough_values = 8;
constexpr Index sampled_values = 1024;

void require_finite(const Bag& bag, Floats values, Index position) {
  const auto value = std::find_if_not(values.begin(), values.end(), [](float x) { return std::isfinite(x); });
  if (value == values.end()) return;
  const Shape at = unravel(position + (value - values.begin()), bag.shape);
  fail("bag {} holds {} at {}", in_quotes(bag.id), std::isnan(*value) ? "a NaN" : "an infinity",
       at.rank() == 4 ? fmt::format("x {}, y {} of {}", at[3], at[2], name_of_image(bag, at[0]))
                      : fmt::format("instance {}, feature {} (both from 0)", at[0], at[1]));
}

/// Each feature's value of the largest size.
std::vector<float> peaks_of(const Statistics& features) {
  std::vector<float> peaks = features.high;
  for (std::size_t j = 0; j < peaks.size(); ++j) {
    if (-features.low[j] >= peaks[j]) peaks[j] = features.low[j];
  }
  return peaks;
}

bool has_many_distinct_values(Floats values) {
  std::set<float> different;
  for (std::size_t i = 0; i < values.size() && different.size() < enough_values; ++i)
    different.insert(values[i]);
  return different.size() == enough_values;
}

}  // namespace

Scan scan(Bag& bag) {
  const Index width = bag.instance_shape().count();
  Index stride = bag.shape.count() / sampled_values + 1, position = 0, last_nonzero = -1;
  while (std::gcd(stride, width) != 1) ++stride;  // so that the sample meets every feature
  Scan result;
  std::vector<float> sample;
  summarise(bag, [&](const Tensor& x) {
    const Floats values(x.data<float>(), x.count());
    if (!all_finite(x)) require_finite(bag, values, position);
    if (position == 0) result.has_many_distinct_values = has_many_distinct_values(values);
    for (Index i = (stride - position % stride) % stride; i < x.count(); i += stride) {
      if (values[i] != 0) sample.push_back(std::abs(values[i]));
    }
    const auto nonzero = std::find_if(values.rbegin(), values.rend(), [](float value) { return value != 0; });
    if (nonzero != values.rend()) last_nonzero = position + (values.rend() - nonzero) - 1;
    position += x.count();
  });
  require(!bag.coordinates.defined() || all_finite(bag.coordinates),
          "bag {} has a NaN or an infinity among its coordinates", in_quotes(bag.id));

  const BagSummary& summary = summary_of(bag);
  result.hash = summary.hash;
  if (summary.features.low == summary.features.high) result.constant_features = summary.features.low;
  result.peaks = peaks_of(bag.shape.rank() == 2 ? summary.features : summary.channels);
  if (bag.shape.rank() > 2)
    result.peaks = {std::ranges::max(result.peaks, {}, [](float peak) { return std::abs(peak); })};
  result.trailing_zeros = bag.size() - (last_nonzero + width) / width;
  result.has_many_zeros = 4 * std::ssize(sample) * stride <= last_nonzero || last_nonzero < 0;
  std::sort(sample.begin(), sample.end());
  if (sample.size() >= enough_values)
    result.scale = sample[sample.size() * (bag.shape.rank() == 4 ? 9 : 5) / 10];
  return result;
}

}  // namespace milgrad::detail
