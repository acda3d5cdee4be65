// Each rule looks for a wide gap between some bags and all the others, so that a long tail is no alarm.
#include <cmath>

#include <milgrad/datasets/readers/cohort/words.hpp>
#include <milgrad/datasets/readers/reading.hpp>
#include <milgrad/datasets/summary.hpp>

namespace milgrad::app {
namespace {

constexpr float scale_gap = 5, peak_gap = 20;

struct Sizes {
  const Specimen* bag;
  float scale;
  /// Each feature's value of the largest size, or each channel's; and the largest size of all.
  std::vector<float> peaks = {};
  float largest = 0;
};

Sizes sizes_of(const Specimen& bag, float scale) {
  const FeatureStatistics& own = bag.shape.rank() == 2 ? summary_of(bag).features : summary_of(bag).channels;
  Sizes sizes{&bag, scale};
  for (std::size_t j = 0; j < own.low.size(); ++j) {
    sizes.peaks.push_back(-own.low[j] >= own.high[j] ? own.low[j] : own.high[j]);
    sizes.largest = std::max(sizes.largest, std::abs(sizes.peaks[j]));
  }
  return sizes;
}

/// The lowest, the median and the highest of the run about the median that has no `gap`. Zeros do not count.
std::array<float, 3> usual_run(const std::vector<Sizes>& bags, const auto& size_of, float gap) {
  std::vector<float> sizes(bags.size());
  std::ranges::transform(bags, sizes.begin(), size_of);
  std::erase(sizes, 0.0F);
  if (sizes.size() < 3) return {0, INFINITY, INFINITY};
  std::sort(sizes.begin(), sizes.end());
  std::size_t low = sizes.size() / 2, high = low;
  while (low > 0 && sizes[low] < gap * sizes[low - 1]) --low;
  while (high + 1 < sizes.size() && sizes[high + 1] < gap * sizes[high]) ++high;
  return {sizes[low], sizes[sizes.size() / 2], sizes[high]};
}

std::string bags_named(const std::vector<std::string>& ids) {
  return ids.size() == 1 ? "bag " + in_quotes(ids) : fmt::format("{} bags ({})", ids.size(), in_quotes(ids));
}

/// The feature, or the image, that holds peak j.
std::string place_of(const Sizes& own, std::size_t j, const Dataset& data) {
  for (Index k = 0; own.bag->shape.rank() == 4 && k < own.bag->size(); ++k) {
    if (std::ranges::count(own.bag->read(k, k + 1).to_vector(), own.peaks[j]) > 0)
      return name_of_image(*own.bag, k);
  }
  return j < data.feature_names.size() ? "column " + in_quotes(data.feature_names[j])
                                       : fmt::format("feature {} (from 0)", j);
}

/// Removes those bags, so that their values get no warning of their own.
void find_other_scales(std::vector<Sizes>& bags, Reading& reading) {
  const std::array<float, 3> usual = usual_run(bags, &Sizes::scale, scale_gap);
  const auto odd = std::stable_partition(bags.begin(), bags.end(), [&](const Sizes& own) {
    return own.scale == 0 || (own.scale >= usual[0] && own.scale <= usual[2]);
  });
  if (odd == bags.end()) return;
  std::vector<std::string> ids;
  for (auto own = odd; own != bags.end(); ++own) ids.push_back(own->bag->id);
  reading.warnings.push_back(
      fmt::format("the numbers of {} are on another scale: about {:.2g}, against {:.2g} in the others. "
                  "Were they made in the same way?",
                  bags_named(ids), odd->scale, usual[1]));
  bags.erase(odd, bags.end());
}

/// 999, -9999, 999.9 and the like stand for "missing", where they dwarf the bag's other numbers.
bool is_missing_code(float value, const Sizes& own) {
  return std::abs(value) == own.largest && own.scale > 0 &&
         own.largest >= std::max(999.0F, 100 * own.scale) &&
         fmt::to_string(value).find_first_not_of("-.9") == std::string::npos;
}

/// A rare feature has gaps by nature, so a peak counts as no smaller than a usual bag's largest, or than 49.
void find_wild_values(const std::vector<Sizes>& bags, Reading& reading) {
  const float least = std::min(49.0F, usual_run(bags, &Sizes::largest, 1)[1]);
  std::set<std::string> wild;
  std::string example;
  for (std::size_t j = 0; j < bags[0].peaks.size(); ++j) {
    const auto size_of = [&](const Sizes& own) {
      return own.peaks[j] == 0 ? 0 : std::max(least, std::abs(own.peaks[j]));
    };
    const float highest = usual_run(bags, size_of, peak_gap)[2];
    for (const Sizes& own : bags) {
      if (size_of(own) <= highest && !is_missing_code(own.peaks[j], own)) continue;
      if (wild.empty())
        example = fmt::format("{} in {} of bag {}", own.peaks[j], place_of(own, j, reading.data),
                              in_quotes(own.bag->id));
      wild.insert(own.bag->id);
    }
  }
  if (wild.empty()) return;
  reading.warnings.push_back(fmt::format(
      "{} lies far outside the other values, and can ruin the scaling: is it a code for a missing value?{}",
      example, wild.size() > 1 ? " There are such values in " + bags_named({wild.begin(), wild.end()}) : ""));
}

/// Around 1.7e9, float32 has steps of 128.
void find_flattened_features(const std::vector<Sizes>& bags, Reading& reading) {
  std::vector<std::string> flat;
  for (std::size_t j = 0; bags[0].bag->shape.rank() == 2 && j < bags[0].peaks.size(); ++j) {
    const float offset = bags[0].peaks[j];
    const auto is_near = [&](const Sizes& own) {
      const FeatureStatistics& features = summary_of(*own.bag).features;
      return std::max(features.high[j] - offset, offset - features.low[j]) <= std::abs(offset) * 0x1p-20;
    };
    if (std::abs(offset) >= 1e5 && std::ranges::all_of(bags, is_near))
      flat.push_back(
          fmt::format("{} hardly varies about {:.3g}", place_of(bags[0], j, reading.data), offset));
  }
  if (flat.empty()) return;
  reading.warnings.push_back(
      fmt::format("{} in float32, which keeps 7 digits{}: if it does in the file, subtract that offset first",
                  flat[0], flat.size() > 1 ? fmt::format(" (like {} more)", flat.size() - 1) : ""));
}

}  // namespace

void warn_of_odd_numbers(Reading& reading) {
  std::vector<Sizes> bags;
  std::vector<std::string> padded;
  for (std::size_t i = 0; i < reading.records.size(); ++i) {
    const Specimen& bag = reading.bags[i];
    const Record& record = reading.records[i];
    if (record.is_padded) padded.push_back(bag.id);
    if (record.fault.empty() && (bags.empty() || bag.instance_shape() == bags[0].bag->instance_shape()))
      bags.push_back(sizes_of(bag, record.scale));
  }
  if (!padded.empty())
    reading.warnings.push_back(
        fmt::format("the last instances of {} hold only zeros: is that padding, or was a file half written?",
                    bags_named(padded)));
  if (bags.size() < 3) return;
  find_other_scales(bags, reading);
  find_wild_values(bags, reading);
  find_flattened_features(bags, reading);
}

}  // namespace milgrad::app
