// Each rule looks for a wide gap between some bags and all the others, so that a long tail is no alarm.
#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <set>

#include <milgrad/datasets/readers/cohort/words.hpp>
#include <milgrad/datasets/readers/labels/audit.hpp>
#include <milgrad/datasets/summary.hpp>

namespace milgrad::app {
namespace {

struct Sizes {
  const Specimen* bag;
  /// Of each feature, or of each channel.
  const FeatureStatistics* ranges;
  /// As in NumberSample; the median deviation of a feature; and the largest size of any number.
  float scale, spread = 0, largest = 0;

  float peak(std::size_t j) const {
    return -ranges->low[j] >= ranges->high[j] ? ranges->low[j] : ranges->high[j];
  }
};

/// The lowest, the median and the highest of the run about the median that has no gap.
struct UsualRun {
  float low = 0, median = INFINITY, high = INFINITY;
};

/// Zeros do not count. A `gap` is a ratio.
UsualRun usual_run(const std::vector<Sizes>& bags, const auto& size_of, float gap) {
  std::vector<float> sizes(bags.size());
  std::ranges::transform(bags, sizes.begin(), size_of);
  std::erase(sizes, 0.0F);
  if (sizes.size() < 3) return {};
  std::sort(sizes.begin(), sizes.end());
  std::size_t low = sizes.size() / 2, high = low;
  while (low > 0 && sizes[low] < gap * sizes[low - 1]) --low;
  while (high + 1 < sizes.size() && sizes[high + 1] < gap * sizes[high]) ++high;
  return {sizes[low], sizes[sizes.size() / 2], sizes[high]};
}

Sizes sizes_of(const Specimen& bag, float scale) {
  Sizes own{&bag, bag.shape.rank() == 2 ? &summary_of(bag).features : &summary_of(bag).channels, scale};
  for (std::size_t j = 0; j < own.ranges->low.size(); ++j)
    own.largest = std::max(own.largest, std::abs(own.peak(j)));
  std::vector<float> deviations = own.ranges->deviation;
  std::erase(deviations, 0.0F);
  std::sort(deviations.begin(), deviations.end());
  if (!deviations.empty()) own.spread = deviations[deviations.size() / 2];
  return own;
}

std::string bags_named(const std::vector<std::string>& ids) {
  return ids.size() == 1 ? "bag " + in_quotes(ids) : fmt::format("{} bags ({})", ids.size(), in_quotes(ids));
}

/// Removes those bags, so that their values make no finding of their own. Other units change the spread too,
/// which a strong sign in every instance does not.
void find_other_scales(std::vector<Sizes>& bags, Reading& reading) {
  const float gap = bags[0].bag->shape.rank() == 4 ? 10 : 5;  // images differ more by nature
  const UsualRun usual = usual_run(bags, &Sizes::scale, gap);
  const auto is_apart = [&](const Sizes& own) {
    return own.scale > usual.high || (own.scale > 0 && own.scale < usual.low);
  };
  const Index apart = std::ranges::count_if(bags, is_apart);
  const float usual_spread = usual_run(
                                 bags, [&](const Sizes& own) { return is_apart(own) ? 0 : own.spread; }, 1)
                                 .median;
  const auto is_odd = [&](const Sizes& own) {
    if (!is_apart(own) || apart <= 2) return is_apart(own);
    if (own.spread == 0) return 10 * apart <= std::ssize(bags);  // one instance has no spread
    return own.scale > usual.high ? own.spread >= gap * usual_spread : gap * own.spread <= usual_spread;
  };
  const auto odd = std::stable_partition(bags.begin(), bags.end(), std::not_fn(is_odd));
  if (odd == bags.end()) return;
  std::vector<std::string> ids;
  for (auto own = odd; own != bags.end(); ++own) ids.push_back(own->bag->id);
  reading.audit.add("other-scale",
                    fmt::format("the numbers of {} are on another scale: about {:.2g}, against {:.2g} in the "
                                "others. Make all bags in the same way, or leave those out with {}",
                                bags_named(ids), odd->scale, usual.median, option::where),
                    ids);
  bags.erase(odd, bags.end());
}

/// A value in feature or channel j of a bag.
struct OddValue {
  const Specimen* bag;
  std::size_t j;
  float value;
};

void report_values(const std::string& finding, const std::vector<OddValue>& odd, std::string_view fault,
                   Reading& reading) {
  if (odd.empty()) return;
  const OddValue& first = odd[0];
  std::string place = name_of_feature(reading.data, first.j);
  for (Index k = 0; first.bag->shape.rank() == 4 && k < first.bag->size(); ++k) {
    if (std::ranges::count(first.bag->read(k, k + 1).to_vector(), first.value) == 0) continue;
    place = name_of_image(*first.bag, k);
    break;
  }
  std::set<std::string> different;
  for (const OddValue& one : odd) different.insert(one.bag->id);
  const std::vector<std::string> ids(different.begin(), different.end());
  reading.audit.add(
      finding,
      fmt::format("{} in {} of bag {} {}, and would ruin the scaling.{} Put a true value in its "
                  "place, or leave a column out with {}",
                  first.value, place, in_quotes(first.bag->id), fault,
                  ids.size() > 1 ? " There are such values in " + bags_named(ids) + "." : "",
                  option::ignore_columns),
      ids);
}

/// A code dwarfs its bag's other numbers, or lies far from the feature's other values, or below 0 where they
/// do not. A count may well be 99, or 999 where others are in the hundreds.
std::vector<OddValue> missing_codes(const std::vector<Sizes>& bags) {
  std::vector<OddValue> codes;
  for (std::size_t j = 0; j < bags[0].ranges->low.size(); ++j) {
    std::vector<OddValue> found;
    std::vector<float> others;
    for (const Sizes& own : bags) {
      const float low = own.ranges->low[j], high = own.ranges->high[j];
      if (!looks_like_missing_code(low) && !looks_like_missing_code(high)) {
        others.insert(others.end(), {low, high});
        continue;
      }
      const float value = looks_like_missing_code(low) ? low : high;
      const bool dwarfs = std::abs(value) == own.largest && own.scale > 0 &&
                          own.largest >= std::max(999.0F, 1000 * own.scale);
      (dwarfs ? codes : found).push_back({own.bag, j, value});
    }
    if (found.empty() || others.size() < 6) continue;
    const float lowest = std::ranges::min(others), size = std::max(-lowest, std::ranges::max(others));
    for (const OddValue& one : found) {
      const bool is_far =
          one.value < 0 ? -one.value >= 5 * size || lowest >= 0 : one.value >= 999 && one.value >= 5 * size;
      if (is_far && size > 0) codes.push_back(one);
    }
  }
  return codes;
}

/// The size from which a value of feature j is wild. A rare feature has gaps by nature, so a peak counts as
/// no smaller than `least`; and a longer tail needs a wider gap.
float far_out(const std::vector<Sizes>& bags, std::size_t j, float least) {
  constexpr float gap = 20;
  std::vector<float> peaks;
  for (const Sizes& own : bags) {
    if (own.peak(j) != 0) peaks.push_back(std::abs(own.peak(j)));
  }
  if (peaks.size() < 3) return INFINITY;
  std::sort(peaks.begin(), peaks.end());
  std::size_t last = peaks.size() / 2;
  const float median = peaks[last];
  if (1000 * median < least) return INFINITY;  // it is all but absent from most bags
  while (last + 1 < peaks.size() && peaks[last + 1] < gap * std::max(least, peaks[last])) ++last;
  return gap * std::max(least, peaks[last]) * peaks[last] / median;
}

/// Far values in several bags are a long tail or a strong sign, unless they are one number in any class.
std::vector<OddValue> wild_values(const std::vector<Sizes>& bags) {
  const float least = std::min(49.0F, usual_run(bags, &Sizes::largest, 1).median);
  std::vector<OddValue> wild;
  std::set<const Specimen*> holders;
  std::set<float> values;
  std::set<int> labels;
  for (std::size_t j = 0; j < bags[0].ranges->low.size(); ++j) {
    const float far = far_out(bags, j, least);
    for (const Sizes& own : bags) {
      if (std::abs(own.peak(j)) < far) continue;
      wild.push_back({own.bag, j, own.peak(j)});
      holders.insert(own.bag);
      values.insert(own.peak(j));
      labels.insert(own.bag->label);
    }
  }
  const bool are_few = holders.size() <= std::max<std::size_t>(2, bags.size() / 50);
  return are_few || (values.size() == 1 && labels.size() > 1) ? wild : std::vector<OddValue>();
}

/// Around 1.7e9, float32 has steps of 128.
void find_flattened_features(const std::vector<Sizes>& bags, Reading& reading) {
  std::vector<std::string> flat;
  for (std::size_t j = 0; bags[0].bag->shape.rank() == 2 && j < bags[0].ranges->low.size(); ++j) {
    const float offset = bags[0].peak(j);
    if (std::abs(offset) < 1e5 || reading.constant_features.contains(j)) continue;
    float reach = 0;
    for (const Sizes& own : bags)
      reach = std::max({reach, own.ranges->high[j] - offset, offset - own.ranges->low[j]});
    // A feature with no step at all may truly be constant, as long as float32 still tells whole numbers
    // apart.
    if (reach <= std::abs(offset) * 0x1p-20 && (reach > 0 || std::abs(offset) >= 0x1p24))
      flat.push_back(fmt::format("{} hardly varies about {:.3g}", name_of_feature(reading.data, j), offset));
  }
  if (flat.empty()) return;
  const std::string more = flat.size() > 1 ? fmt::format(" (like {} more)", flat.size() - 1) : "";
  reading.audit.add("lost-digits",
                    fmt::format("{} in float32, which keeps 7 digits{}: subtract that offset, or give {}",
                                flat[0], more, option::ignore_columns));
}

/// Images may be black, and sparse features all 0, by nature.
void find_zero_rows(const std::vector<NumberSample>& samples, Reading& reading) {
  const Shape& shape = reading.bags[0].shape;
  if (shape.rank() != 2 || shape[1] < 8 || std::ranges::none_of(samples, &NumberSample::is_varied)) return;
  std::vector<double> densities(samples.size());
  std::ranges::transform(samples, densities.begin(), &NumberSample::density);
  std::sort(densities.begin(), densities.end());
  const double density = densities[densities.size() / 2];
  if (density < 0.25 || std::pow(1 - density, shape[1]) > 1e-8) return;
  std::vector<std::string> ids;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    if (samples[i].ends_in_zeros) ids.push_back(reading.bags[i].id);
  }
  if (ids.empty()) return;
  reading.audit.add(
      "zero-rows",
      fmt::format("the last instances of {} hold only zeros. Remove them if they are padding, or "
                  "write the file again if it was cut short",
                  bags_named(ids)),
      ids);
}

/// A value or a time that lies far outside all the others.
void find_odd_outcomes(Reading& reading) {
  std::map<double, std::vector<std::string>> holders;
  for (const Specimen& bag : reading.bags) {
    if (!bag.target.empty()) holders[bag.target[0]].push_back(bag.id);
  }
  if (holders.size() < 6) return;
  for (const auto& [value, ids] : {*holders.begin(), *holders.rbegin()}) {
    std::vector<double> others;
    for (const auto& entry : holders) {
      if (entry.first != value && !looks_like_missing_code(entry.first)) others.push_back(entry.first);
    }
    if (others.size() < 5) continue;
    const double range = others.back() - others.front();
    const double distance = std::max(others.front() - value, value - others.back());
    const bool is_code = looks_like_missing_code(value) || value == -1 || value == -9;
    const bool has_other_sign = value < -1 && others.front() >= 0;
    if (is_code ? distance <= range && !has_other_sign : distance <= 20 * range) continue;
    reading.audit.add(
        is_code ? "missing-code" : "wild-value",
        fmt::format("the outcome of {} is {}, but the others are from {} to {}. If it stands for a "
                    "missing one, empty the cell and give {}",
                    bags_named(ids), value, others.front(), others.back(), option::skip_missing),
        ids);
  }
}

}  // namespace

bool looks_like_missing_code(double value) {
  if (std::abs(value) < 99) return false;
  const bool is_nines = fmt::format("{:.7g}", std::abs(value)).find_first_not_of(".9") == std::string::npos;
  return is_nines || value == -32'768 || std::abs(value) == 0x1p31 || std::abs(value) >= 1e30;
}

std::string name_of_feature(const Dataset& data, std::size_t j) {
  return j < data.feature_names.size() ? "column " + in_quotes(data.feature_names[j])
                                       : fmt::format("feature {} (from 0)", j);
}

void find_odd_numbers(const std::vector<NumberSample>& samples, const ReadOptions& options,
                      Reading& reading) {
  find_zero_rows(samples, reading);
  find_odd_outcomes(reading);
  // The rest spoils a training. A prediction compares each bag with the model's training bags instead.
  if (!options.labels_required || samples.size() < 3) return;
  std::vector<Sizes> bags;
  bags.reserve(samples.size());
  for (std::size_t i = 0; i < samples.size(); ++i)
    bags.push_back(sizes_of(reading.bags[i], samples[i].scale));
  find_other_scales(bags, reading);
  const std::vector<OddValue> codes = missing_codes(bags);
  report_values("missing-code", codes, "looks like a code for a missing value", reading);
  if (codes.empty())
    report_values("wild-value", wild_values(bags), "lies far outside the other values", reading);
  find_flattened_features(bags, reading);
}

}  // namespace milgrad::app
