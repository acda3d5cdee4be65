#include <milgrad/apps/study/report/colours.hpp>

#include <cmath>
#include <numeric>

namespace milgrad::app {
namespace {

constexpr double rank_share = 0.15;
constexpr std::size_t most_levels_of_a_bag = 256;
constexpr double least_full_attention = 4;  // even shares, so that flat attention is not painted in full

// Half and full strength, from ColorBrewer's RdBu and Purples, which colour-blind readers can tell apart.
constexpr Colour neutral = {232, 232, 232};
constexpr std::array<Colour, 2> reds = {{{239, 138, 98}, {165, 15, 35}}},
                                blues = {{{103, 169, 207}, {24, 84, 160}}},
                                purples = {{{158, 154, 200}, {63, 0, 125}}};

Colour mixed_colour(const Colour& from, const Colour& to, double share) {
  Colour colour{};
  for (std::size_t c = 0; c < colour.size(); ++c)
    colour[c] = static_cast<unsigned char>(std::lround(std::lerp(double(from[c]), double(to[c]), share)));
  return colour;
}

}  // namespace

std::vector<double> evidence_of(const Prediction& prediction) {
  if (prediction.contributions.defined()) return prediction.contributions.to_vector();
  if (!prediction.weights.defined()) return {};
  std::vector<double> multiples = prediction.weights.to_vector();
  for (double& value : multiples) value *= double(multiples.size());
  return multiples;
}

ColourScale::ColourScale(const std::vector<Prediction>& cohort) {
  std::vector<double> peaks;
  for (const Prediction& prediction : cohort) {
    is_signed_ = is_signed_ || prediction.contributions.defined();
    std::vector<double> sizes = evidence_of(prediction);
    for (double& size : sizes) size = std::abs(size);
    std::erase_if(sizes, [](double size) { return !std::isfinite(size) || size == 0; });
    if (sizes.empty()) continue;
    peaks.push_back(*std::max_element(sizes.begin(), sizes.end()));
    for (std::size_t k = 0; k < sizes.size(); k += 1 + sizes.size() / most_levels_of_a_bag)
      levels_.push_back(sizes[k]);
  }
  std::sort(levels_.begin(), levels_.end());
  std::sort(peaks.begin(), peaks.end());
  if (!peaks.empty()) limit_ = peaks[peaks.size() * 3 / 4];
  if (!is_signed_) limit_ = std::max(limit_, least_full_attention);
}

double ColourScale::shade(double evidence) const {
  if (std::isnan(evidence) || levels_.empty()) return 0;
  const double size = std::min(std::abs(evidence), limit_);
  const auto levels_up_to = [&](double value) {
    return double(std::upper_bound(levels_.begin(), levels_.end(), value) - levels_.begin());
  };
  const double rank = levels_up_to(size) / std::max(1.0, levels_up_to(limit_));
  return std::copysign(std::lerp(std::sqrt(size / limit_), rank, rank_share), evidence);
}

Colour ColourScale::operator()(double evidence) const {
  const double depth = std::abs(shade(evidence));
  const auto& [half, full] = !is_signed_ ? purples : evidence < 0 ? blues : reds;
  return depth < 0.5 ? mixed_colour(neutral, half, 2 * depth) : mixed_colour(half, full, 2 * depth - 1);
}

std::string as_hex(const Colour& colour) { return fmt::format("#{:02x}", fmt::join(colour, "")); }

}  // namespace milgrad::app
