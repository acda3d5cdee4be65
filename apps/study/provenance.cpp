#include <milgrad/apps/study/provenance.hpp>

#include <set>

namespace milgrad {
namespace {

// How far past the training bags' own range an input may lie: a value, in widths of its feature's range; a
// bag's root mean square, and its distance from the centre, as factors.
constexpr double most_widths = 4, most_larger = 3, most_farther = 2.5;

double root_mean_square(const FeatureStatistics& bag) {
  double squares = 0;
  for (std::size_t f = 0; f < bag.mean.size(); ++f)
    squares += std::pow(bag.mean[f], 2.0) + std::pow(bag.deviation[f], 2.0);
  return std::sqrt(squares / double(bag.mean.size()));
}

std::uint64_t hash_of_patient(const Details& bag) {
  return hash_bytes(app::without_zero_decimals(app::lower_case(bag.patient)));
}

/// Of each feature's range. A constant feature gets the median of the others'.
std::vector<double> widths_of(const Provenance& known) {
  std::vector<double> widths(known.low.size()), varying;
  std::transform(known.high.begin(), known.high.end(), known.low.begin(), widths.begin(), std::minus());
  std::ranges::copy_if(widths, std::back_inserter(varying), [](double width) { return width > 0; });
  std::sort(varying.begin(), varying.end());
  std::replace(widths.begin(), widths.end(), 0.0, varying.empty() ? 1 : varying[varying.size() / 2]);
  return widths;
}

double distance_from_centre(const FeatureStatistics& bag, const Provenance& known,
                            const std::vector<double>& widths) {
  double squares = 0;
  for (std::size_t f = 0; f < widths.size(); ++f)
    squares += std::pow((bag.mean[f] - known.centre[f]) / widths[f], 2);
  return std::sqrt(squares);
}

/// The first image whose feature f has this value.
std::string image_with(const Specimen& bag, std::size_t f, float value) {
  const auto has_value = [&](Index k) {
    Bag image("", bag.read(k, k + 1), 0);
    summarise(image);
    return summary_of(image).features.low[f] == value;
  };
  Index k = 0;
  while (k + 1 < bag.size() && !has_value(k)) ++k;
  return "a part of " + app::name_of_image(bag, k);
}

std::string oddity_of(const Specimen& whole, const Provenance& known, const std::vector<double>& widths) {
  const FeatureStatistics& bag = summary_of(whole).features;
  const bool is_comparable = widths.empty() || widths.size() == bag.mean.size();
  if (known.greatest_rms == 0 || !is_comparable) return "";
  const auto is_too_low = [&](std::size_t f) { return bag.low[f] < known.low[f] - most_widths * widths[f]; };
  const std::vector<Index> wild = app::positions_where(widths.size(), [&](Index f) {
    return is_too_low(f) || bag.high[f] > known.high[f] + most_widths * widths[f];
  });
  if (!wild.empty()) {
    const std::size_t f = wild[0];
    const float value = is_too_low(f) ? bag.low[f] : bag.high[f];
    return fmt::format(
        "{} reaches {:.4g}, and lay between {:.4g} and {:.4g} in training{}",
        whole.shape.rank() == 4 ? image_with(whole, f, value) : fmt::format("feature {} (from 0)", f), value,
        known.low[f], known.high[f],
        wild.size() > 1 ? fmt::format("; {} more are as far out", wild.size() - 1) : "");
  }
  const double size = root_mean_square(bag);
  if (size > most_larger * known.greatest_rms || size < known.least_rms / most_larger) {
    return fmt::format(
        "its numbers have a size of {:.3g}, against {:.3g} to {:.3g} in training: are they in the same "
        "units?",
        size, known.least_rms, known.greatest_rms);
  }
  const double distance = distance_from_centre(bag, known, widths);
  if (known.farthest == 0 || distance <= most_farther * known.farthest) return "";
  return fmt::format("its mean is {:.1f} times as far from the usual as any training bag's",
                     distance / known.farthest);
}

/// An extreme is one patient's own value, so it is kept only to within a quarter of the range.
void round_outwards(double& low, double& high) {
  if (low == high) return;
  const double step = std::exp2(std::floor(std::log2((high - low) / 4)));
  low = step * std::floor(low / step);
  high = step * std::ceil(high / step);
}

Specimens summarised_specimens(Dataset data) {
  data.bags = summarised(data.bags);
  Specimens all = data.specimens();
  for (Specimen& bag : all) {
    if (bag.part_hashes.empty()) bag.part_hashes = {summary_of(bag).unordered_hash};
  }
  return all;
}

}  // namespace

Provenance provenance_of(const Dataset& data) {
  const Specimens bags = summarised_specimens(data);
  const std::size_t features = summary_of(bags.at(0)).features.mean.size();
  std::set<std::uint64_t> hashes, patients;
  std::vector<double> low(features, INFINITY), high(features, -INFINITY), centre(features);
  for (const Specimen& bag : bags) {
    const BagSummary& own = summary_of(bag);
    require(own.features.mean.size() == features, "bag '{}' has instances of another size than the first",
            bag.id);
    hashes.insert(bag.part_hashes.begin(), bag.part_hashes.end());
    if (!bag.patient.empty()) patients.insert(hash_of_patient(bag));
    for (std::size_t f = 0; f < features; ++f) {
      low[f] = std::min<double>(low[f], own.features.low[f]);
      high[f] = std::max<double>(high[f], own.features.high[f]);
      centre[f] += own.features.mean[f] / double(bags.size());
    }
  }
  Provenance known;
  known.bags.assign(hashes.begin(), hashes.end());
  known.patients.assign(patients.begin(), patients.end());
  for (std::size_t f = 0; f < features; ++f) round_outwards(low[f], high[f]);
  known.low = low;
  known.high = high;
  known.centre = centre;
  known.least_rms = INFINITY;
  const std::vector<double> widths = widths_of(known);
  for (const Specimen& bag : bags) {
    const FeatureStatistics& own = summary_of(bag).features;
    known.least_rms = std::min(known.least_rms, root_mean_square(own));
    known.greatest_rms = std::max(known.greatest_rms, root_mean_square(own));
    known.farthest = std::max(known.farthest, distance_from_centre(own, known, widths));
  }
  return known;
}

std::vector<Familiarity> app::overlap(const std::vector<Provenance>& models, const Dataset& data) {
  std::vector<Familiarity> all;
  for (const Specimen& bag : summarised_specimens(data)) {
    Familiarity& own = all.emplace_back();
    for (const Provenance& known : models) {
      for (const std::uint64_t hash : bag.part_hashes)
        own.seen_bag |= std::ranges::binary_search(known.bags, hash);
      // An older file has the hash of an id such as 58.0 as it was written.
      for (const std::uint64_t hash : {hash_of_patient(bag), hash_bytes(app::lower_case(bag.patient))})
        own.seen_patient |= std::ranges::binary_search(known.patients, hash);
    }
  }
  return all;
}

std::vector<std::string> app::oddities(const std::vector<Provenance>& models, const Dataset& data) {
  const Specimens bags = summarised_specimens(data);
  std::vector<std::string> all(bags.size());
  for (const Provenance& known : models) {
    const std::vector<double> widths = widths_of(known);
    const bool is_first = &known == models.data();
    for (std::size_t i = 0; i < bags.size(); ++i) {
      if (is_first || !all[i].empty()) all[i] = oddity_of(bags[i], known, widths);
    }
  }
  return all;
}

std::vector<Familiarity> familiarity(const std::vector<Provenance>& models, const Dataset& data) {
  std::vector<Familiarity> all = app::overlap(models, data);
  const std::vector<std::string> odd = app::oddities(models, data);
  for (std::size_t i = 0; i < all.size(); ++i) all[i].oddity = odd[i];
  return all;
}

}  // namespace milgrad
