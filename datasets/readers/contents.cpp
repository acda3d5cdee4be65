// The one pass over all numbers.
#include <atomic>
#include <cmath>
#include <numeric>
#include <span>

#include <milgrad/datasets/readers/cohort/words.hpp>
#include <milgrad/datasets/readers/labels/audit.hpp>
#include <milgrad/datasets/summary.hpp>
#include <milgrad/tensor/elementwise.hpp>
#include <milgrad/tensor/runtime/threads.hpp>

namespace milgrad::app {
namespace {

constexpr Index most_scanners = 4;  // each may hold a whole volume

/// Returns whether all the bags have instances that one model can take.
bool check_shapes(const ReadOptions& options, Reading& reading) {
  std::map<std::string, Index> counts;
  const auto width_of = [&](const Specimen& bag) {
    const bool may_differ =
        is_for_encoder(bag.instance_shape(), options) && std::min(bag.shape[2], bag.shape[3]) >= summary_side;
    if (may_differ) return fmt::format("large images of {}", counted(bag.shape[1], "channel"));
    return bag.shape.rank() == 2 ? fmt::format("{} features", bag.shape[1])
                                 : fmt::format("images of {}", bag.instance_shape());
  };
  for (const Specimen& bag : reading.bags) {
    if (bag.read) ++counts[width_of(bag)];
  }
  const auto usual = std::max_element(counts.begin(), counts.end(),
                                      [](const auto& a, const auto& b) { return a.second < b.second; });
  for (const Specimen& bag : reading.bags) {
    if (!bag.read || width_of(bag) == usual->first) continue;
    reading.problems.push_back(
        fmt::format("the widths differ: bag {} has {}, but the usual is {} ({}){}", in_quotes(bag.id),
                    width_of(bag), usual->first, counted(usual->second, "bag"),
                    bag.shape.rank() == 4 ? fmt::format("; {} gives images one size", option::resize) : ""));
  }
  const auto is_single = [](const Specimen& bag) { return bag.read && bag.size() == 1; };
  if (reading.bags.size() > 1 && std::ranges::all_of(reading.bags, is_single))
    reading.notes.push_back(
        "every bag has one instance: is the bag's column, or the arrays' first axis, right?");
  return counts.size() == 1;
}

/// `values` start at this position in the bag, and one of them is not finite.
[[noreturn]] void refuse_non_finite(const Specimen& bag, std::span<const float> values, Index position) {
  const auto value = std::find_if_not(values.begin(), values.end(), [](float x) { return std::isfinite(x); });
  const Shape at = unravel(position + (value - values.begin()), bag.shape);
  fail("bag {} holds {} at {}", in_quotes(bag.id), std::isnan(*value) ? "a NaN" : "an infinity",
       at.rank() == 4 ? fmt::format("x {}, y {} of {}", at[3], at[2], name_of_image(bag, at[0]))
                      : fmt::format("instance {}, feature {} (both from 0)", at[0], at[1]));
}

/// It also gives the bag its summary.
NumberSample scan(Specimen& bag) {
  constexpr std::size_t enough_values = 8, enough_bits = 32;
  const Index width = bag.instance_shape().count();
  Index stride = bag.shape.count() / 1024 + 1;
  while (std::gcd(stride, width) != 1) ++stride;  // so that the sample meets every feature
  NumberSample sample;
  Index position = 0, last_sampled = 0;
  std::vector<float> sizes;  // other than 0
  std::set<float> different;
  summarise(bag, [&](const Tensor& x) {
    const std::span values(x.data<float>(), x.count());
    if (!all_finite(x)) refuse_non_finite(bag, values, position);
    for (Index i = 0; position == 0 && i < x.count() && different.size() < enough_values; ++i)
      different.insert(values[i]);
    for (Index i = (stride - position % stride) % stride; i < x.count(); i += stride) {
      if (values[i] == 0) continue;
      sizes.push_back(std::abs(values[i]));
      last_sampled = position + i;
    }
    sample.ends_in_zeros = std::ranges::count(values.last(width), 0.0F) == width;
    position += x.count();
  });
  require(!bag.coordinates.defined() || all_finite(bag.coordinates),
          "bag {} has a NaN or an infinity among its coordinates", in_quotes(bag.id));
  const bool has_many_bits = bag.shape.rank() == 2 && different.size() > 1 && sizes.size() >= enough_bits;
  sample.is_varied = different.size() == enough_values || has_many_bits;
  sample.density = double(sizes.size()) / double(Index{last_sampled / stride + 1});
  std::sort(sizes.begin(), sizes.end());
  const std::size_t decile = bag.shape.rank() == 4 ? 9 : 5;
  if (sizes.size() >= enough_values) sample.scale = sizes[sizes.size() * decile / 10];
  return sample;
}

/// A bag that cannot be read gets a fault.
std::vector<NumberSample> scan_all(Reading& reading) {
  Specimens& bags = reading.bags;
  std::vector<NumberSample> samples(bags.size());
  std::atomic<std::size_t> next = 0;
  parallel_jobs(most_scanners, [&](Index) {
    for (std::size_t i = next++; i < bags.size(); i = next++) {
      try {
        if (bags[i].read) samples[i] = scan(bags[i]);
      } catch (const Error& error) {
        reading.records[i].fault = error.what();
      }
    }
  });
  return samples;
}

}  // namespace

void check_contents(const ReadOptions& options, Reading& reading) {
  const bool have_one_shape = check_shapes(options, reading);
  const std::vector<NumberSample> samples = scan_all(reading);
  std::vector<std::string> faults;
  for (const Record& record : reading.records) {
    if (!record.fault.empty()) faults.push_back(record.fault);
  }
  reading.problems.insert(reading.problems.begin(), faults.begin(), faults.end());
  if (!have_one_shape || !faults.empty()) return;
  find_odd_numbers(samples, options, reading);
  if (options.labels_required && reading.problems.empty()) find_giveaways(options, reading);
  tie_duplicates(samples, reading);
}

}  // namespace milgrad::app
