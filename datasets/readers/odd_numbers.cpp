// Each rule looks for a wide gap between some bags and all the others, so that a long tail is no alarm.
#include <cmath>
#include <set>

#include <milgrad/datasets/readers/scan.hpp>
#include <milgrad/datasets/words.hpp>

namespace milgrad::detail {
namespace {

constexpr float scale_gap = 5, peak_gap = 20;

/// A size for each of some bags, with the bag's position, from the smallest up.
using Sizes = std::vector<std::pair<float, std::size_t>>;

/// 999, -9999, 999.9 and the like, which stand for "missing".
bool is_all_nines(float value) {
  return std::abs(value) >= 999 && fmt::to_string(value).find_first_not_of("-.9") == std::string::npos;
}

std::string holder_of(float value, const Bag& bag) {
  for (Index k = 0; bag.shape.rank() == 4 && k < bag.size(); ++k) {
    if (std::ranges::count(bag.read(k, k + 1).to_vector(), value) > 0) return name_of_image(bag, k);
  }
  return "the numbers";
}

class Oddities {
 public:
  Oddities(const Dataset& data, const std::vector<Scan>& scans) : data_(data), scans_(scans) {
    for (std::size_t i = 0; i < scans.size(); ++i) {
      if (scans[i].peaks.empty()) continue;
      if (usual_.empty() || scans[i].peaks.size() == scans[usual_[0]].peaks.size()) usual_.push_back(i);
    }
  }

  std::vector<std::string> warnings() && {
    find_zeros();
    if (usual_.size() >= 3) find_other_scales();
    if (usual_.size() >= 3) find_wild_values();
    if (usual_.size() >= 3) find_flattened_features();
    return std::move(warnings_);
  }

 private:
  template <class SizeOf>
  Sizes sorted(SizeOf size_of) const {
    Sizes sizes;
    for (const std::size_t i : usual_) sizes.emplace_back(std::abs(size_of(scans_[i])), i);
    std::sort(sizes.begin(), sizes.end());
    return sizes;
  }

  static float peak_of(const Scan& scan) {
    return *std::max_element(scan.peaks.begin(), scan.peaks.end(),
                             [](float a, float b) { return std::abs(a) < std::abs(b); });
  }

  std::string bags_named(const std::set<std::size_t>& positions) const {
    std::vector<std::string> ids;
    ids.reserve(positions.size());
    for (const std::size_t i : positions) ids.push_back(data_.bags[i].id);
    return ids.size() == 1 ? "bag " + in_quotes(ids)
                           : fmt::format("{} bags ({})", ids.size(), in_quotes(ids));
  }

  std::string feature_named(std::size_t j) const {
    return j < data_.feature_names.size() ? "column " + in_quotes(data_.feature_names[j])
                                          : fmt::format("feature {} (from 0)", j);
  }

  /// Images may be black, and sparse features all 0, by nature.
  void find_zeros() {
    std::set<std::size_t> found;
    for (const std::size_t i : usual_) {
      const Bag& bag = data_.bags[i];
      const bool is_dense = scans_[i].peaks.size() >= 8 && !scans_[i].has_many_zeros;
      if (scans_[i].trailing_zeros > 0 &&
          (is_dense || (scans_[i].trailing_zeros == bag.size() && bag.shape.count() >= 64)))
        found.insert(i);
    }
    if (!found.empty())
      warnings_.push_back(fmt::format(
          "the last instances of {} hold only zeros: is that padding, or was a file half written?",
          bags_named(found)));
  }

  void find_other_scales() {
    Sizes scales = sorted([](const Scan& scan) { return scan.scale; });
    std::erase_if(scales, [](const auto& entry) { return entry.first == 0; });
    if (scales.size() < 3) return;
    std::size_t low = scales.size() / 2, high = low;  // the run about the median that has no gap
    while (low > 0 && scales[low].first < scale_gap * scales[low - 1].first) --low;
    while (high + 1 < scales.size() && scales[high + 1].first < scale_gap * scales[high].first) ++high;
    std::set<std::size_t> odd;
    for (std::size_t k = 0; k < scales.size(); ++k) {
      if (k < low || k > high) odd.insert(scales[k].second);
    }
    if (odd.empty()) return;
    warnings_.push_back(
        fmt::format("the numbers of {} are on another scale: about {:.2g}, against {:.2g} in the others. "
                    "Were they made in the same way?",
                    bags_named(odd), scans_[*odd.begin()].scale, scales[(low + high) / 2].first));
    std::erase_if(usual_, [&](std::size_t i) { return odd.contains(i); });
  }

  /// A sparse feature has such gaps by nature, so the value must also dwarf most bags' values, or be huge.
  void find_wild_values() {
    const float dwarfing = peak_gap * sorted(peak_of)[usual_.size() / 2].first;
    std::set<std::size_t> wild;
    std::string example;
    for (std::size_t j = 0; j < scans_[usual_[0]].peaks.size(); ++j) {
      const Sizes peaks = sorted([j](const Scan& scan) { return scan.peaks[j]; });
      bool is_past_gap = false;
      for (std::size_t k = 0; k < peaks.size(); ++k) {
        const float size = peaks[k].first, below = k > peaks.size() / 2 ? peaks[k - 1].first : size;
        const Scan& own = scans_[peaks[k].second];
        is_past_gap =
            is_past_gap || (size > peak_gap * below && (size > dwarfing || (size >= 999 && below > 0)));
        if (!is_past_gap && !(is_all_nines(own.peaks[j]) && size > 100 * own.scale && own.scale > 0 &&
                              own.peaks[j] == peak_of(own)))
          continue;
        if (wild.empty())
          example = fmt::format(
              "{} in {} of bag {}", own.peaks[j],
              own.peaks.size() > 1 ? feature_named(j) : holder_of(own.peaks[j], data_.bags[peaks[k].second]),
              in_quotes(data_.bags[peaks[k].second].id));
        wild.insert(peaks[k].second);
      }
    }
    if (wild.empty()) return;
    warnings_.push_back(fmt::format(
        "{} lies far outside the other values, and can ruin the scaling: is it a code for a missing value?{}",
        example, wild.size() > 1 ? " There are such values in " + bags_named(wild) : ""));
  }

  /// Around 1.7e9, float32 has steps of 128.
  void find_flattened_features() {
    std::vector<std::string> flat;
    float offset = 0;
    std::vector<std::vector<double>> first_instances;
    for (std::size_t j = 0; data_.bags[usual_[0]].shape.rank() == 2 && j < scans_[usual_[0]].peaks.size();
         ++j) {
      const float size = std::abs(scans_[usual_[0]].peaks[j]);
      const auto is_near = [&](double value) { return std::abs(std::abs(value) - size) <= size * 0x1p-20; };
      if (size < 1e5 || !std::all_of(usual_.begin(), usual_.end(),
                                     [&](std::size_t i) { return is_near(scans_[i].peaks[j]); }))
        continue;
      for (std::size_t k = first_instances.size(); k < std::min<std::size_t>(8, usual_.size()); ++k)
        first_instances.push_back(data_.bags[usual_[k]].read(0, 1).to_vector());
      if (!std::all_of(first_instances.begin(), first_instances.end(),
                       [&](const auto& row) { return is_near(row[j]); }))
        continue;
      flat.push_back(feature_named(j));
      offset = scans_[usual_[0]].peaks[j];
    }
    if (flat.empty()) return;
    warnings_.push_back(fmt::format(
        "{}{} hardly varies about {:.3g} in float32, which keeps 7 digits: if it does in the file, subtract "
        "that offset first",
        flat.back(), flat.size() > 1 ? fmt::format(", like {} more,", flat.size() - 1) : "", offset));
  }

  const Dataset& data_;
  const std::vector<Scan>& scans_;
  std::vector<std::size_t> usual_;  // the bags that have been scanned, and are not odd as a whole
  std::vector<std::string> warnings_;
};

}  // namespace

std::vector<std::string> odd_numbers(const Dataset& data, const std::vector<Scan>& scans) {
  return Oddities(data, scans).warnings();
}

}  // namespace milgrad::detail
