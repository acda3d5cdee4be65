#include <milgrad/datasets/readers/scan.hpp>

#include <bit>
#include <cmath>
#include <numeric>
#include <set>
#include <span>

#include <milgrad/datasets/words.hpp>
#include <milgrad/tensor/elementwise.hpp>

namespace milgrad::detail {
namespace {

using Floats = std::span<const float>;

constexpr std::size_t telling_values = 8;
constexpr Index sampled_values = 1024;

/// With the sign bit moved to the end, a float's bits sort by size, with infinity and NaN last.
void hash_and_find_peaks(Floats values, Hash& hash, std::vector<std::uint32_t>& peaks) {
  Hash own = hash;  // stays in a register
  const std::size_t width = peaks.size();
  std::uint32_t* peak = peaks.data();
  for (const float* row = values.data(); row != values.data() + values.size(); row += width) {
    for (std::size_t j = 0; j < width; ++j) {
      const auto bits = std::bit_cast<std::uint32_t>(row[j]);
      own.add(bits);
      peak[j] = std::max(peak[j], std::rotl(bits, 1));
    }
  }
  hash = own;
}

[[noreturn]] void fail_at_first_non_finite(const Bag& bag, Floats values, Index position) {
  const auto value = std::find_if_not(values.begin(), values.end(), [](float x) { return std::isfinite(x); });
  const Shape at = unravel(position + (value - values.begin()), bag.shape);
  fail("bag {} holds {} at instance {}, feature {} (both from 0)", in_quotes(bag.id),
       std::isnan(*value) ? "a NaN" : "an infinity", at[0], fmt::join(at.without(0), ","));
}

bool has_telling_values(Floats values) {
  std::set<float> different;
  for (std::size_t i = 0; i < values.size() && different.size() < telling_values; ++i)
    different.insert(values[i]);
  return different.size() == telling_values;
}

}  // namespace

Scan scan(const Bag& bag) {
  const Index width = bag.instance_shape().count();
  Index stride = bag.shape.count() / sampled_values + 1, position = 0, last_nonzero = -1;
  while (std::gcd(stride, width) != 1) ++stride;  // so that the sample meets every feature
  Scan result;
  Hash hash;
  std::vector<std::uint32_t> peaks(bag.shape.rank() == 2 ? width : bag.shape[bag.shape.rank() - 1]);
  std::vector<float> first, sample;
  for_each_chunk(bag, [&](const Tensor& chunk) {
    const Tensor x = chunk.contiguous();
    const Floats values(x.data<float>(), x.count());
    hash_and_find_peaks(values, hash, peaks);
    if (!std::isfinite(std::bit_cast<float>(std::rotr(*std::max_element(peaks.begin(), peaks.end()), 1))))
      fail_at_first_non_finite(bag, values, position);
    if (position == 0) {
      first.assign(values.begin(), values.begin() + width);
      result.has_telling_values = has_telling_values(values);
    }
    for (Index i = 0; i < x.count() && !result.instances_differ; i += width)
      result.instances_differ = !std::equal(first.begin(), first.end(), values.begin() + i);
    for (Index i = (stride - position % stride) % stride; i < x.count(); i += stride) {
      if (values[i] != 0) sample.push_back(std::abs(values[i]));
    }
    const auto nonzero = std::find_if(values.rbegin(), values.rend(), [](float value) { return value != 0; });
    if (nonzero != values.rend()) last_nonzero = position + (values.rend() - nonzero) - 1;
    position += x.count();
  });
  require(!bag.coordinates.defined() || all_finite(bag.coordinates),
          "bag {} has a NaN or an infinity among its coordinates", in_quotes(bag.id));

  result.hash = hash.value;
  result.first_instance =
      std::hash<std::string_view>()({reinterpret_cast<const char*>(first.data()), sizeof(float) * width});
  result.trailing_zeros = bag.size() - (last_nonzero + width) / width;
  if (bag.shape.rank() != 2) peaks = {*std::max_element(peaks.begin(), peaks.end())};
  for (const std::uint32_t peak : peaks) result.peaks.push_back(std::bit_cast<float>(std::rotr(peak, 1)));
  result.has_many_zeros = 4 * std::ssize(sample) * stride <= last_nonzero || last_nonzero < 0;
  std::sort(sample.begin(), sample.end());
  if (sample.size() >= telling_values) result.scale = sample[sample.size() / 2];
  return result;
}

}  // namespace milgrad::detail
