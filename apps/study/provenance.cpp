#include <milgrad/apps/study/provenance.hpp>

#include <numeric>
#include <set>

#include <milgrad/autograd/ops/comparisons.hpp>
#include <milgrad/autograd/ops/images.hpp>
#include <milgrad/autograd/ops/statistics.hpp>
#include <milgrad/nn/training/stored_file.hpp>
#include <milgrad/tensor/random.hpp>
#include <milgrad/tensor/runtime/threads.hpp>

namespace milgrad {
namespace {

using detail::BagSummary;

// How far past the training bags' own range an input may lie: a value, in widths of its feature's range; a
// bag's size of numbers, and its distance from the centre, as factors.
constexpr double most_widths = 5, most_louder = 3, most_farther = 2.5;

Tensor as_features(const Tensor& x) {
  if (x.rank() != 4) return reshape(x, {x.size(0), -1});
  const Size2d grid(std::min<Index>(16, x.size(2)), std::min<Index>(16, x.size(3)));
  return reshape(adaptive_avg_pool2d(x, grid).value(), {x.size(0), -1});
}

BagSummary summarise_bag(const Bag& bag) {
  std::vector<Tensor> lows, highs, sums;
  std::vector<std::uint64_t> row_hashes;
  double squares = 0;
  detail::for_each_chunk(bag, [&](const Tensor& chunk) {
    const Tensor x = as_features(chunk.to(DType::float32));
    lows.push_back(min(x, 0));
    highs.push_back(max(x, 0));
    sums.push_back(sum(x, 0));
    squares += sum(x * x).item();
    for (Index k = 0; k < chunk.size(0); ++k)
      row_hashes.push_back(detail::hash_numbers(slice(chunk, 0, k, k + 1)));
  });
  BagSummary summary{
      {}, bag.patient, min(stack(lows), 0), max(stack(highs), 0), sum(stack(sums), 0) / double(bag.size())};
  summary.root_mean_square = std::sqrt(squares / double(bag.size() * summary.mean.count()));
  auto next = row_hashes.begin();
  for (const auto& part : bag.parts.empty() ? decltype(bag.parts){{bag.id, bag.size()}} : bag.parts) {
    summary.hashes.push_back(std::accumulate(next, next + part.second, std::uint64_t{0}));
    next += part.second;
  }
  return summary;
}

std::uint64_t hash_of_patient(std::string id) {
  for (char& letter : id) letter = char(std::tolower(static_cast<unsigned char>(letter)));
  return detail::hash_bytes(id);
}

/// Of each feature's range. A constant feature gets the median of the others'.
std::vector<double> widths_of(const Provenance& known) {
  std::vector<double> widths(known.low.size()), varying;
  std::transform(known.high.begin(), known.high.end(), known.low.begin(), widths.begin(), std::minus());
  std::copy_if(widths.begin(), widths.end(), std::back_inserter(varying),
               [](double width) { return width > 0; });
  std::sort(varying.begin(), varying.end());
  std::replace(widths.begin(), widths.end(), 0.0, varying.empty() ? 1 : varying[varying.size() / 2]);
  return widths;
}

double distance_from_centre(const BagSummary& bag, const Provenance& known,
                            const std::vector<double>& widths) {
  const std::vector<double> means = bag.mean.to_vector();
  double squares = 0;
  for (std::size_t f = 0; f < means.size(); ++f)
    squares += std::pow((means[f] - known.centre[f]) / widths[f], 2);
  return std::sqrt(squares);
}

std::string oddity_of(const BagSummary& bag, const Provenance& known, const std::vector<double>& widths) {
  if (bag.mean.count() != std::ssize(widths)) return "";
  const std::vector<double> low = bag.low.to_vector(), high = bag.high.to_vector();
  std::vector<std::size_t> wild;
  const auto is_too_low = [&](std::size_t f) { return low[f] < known.low[f] - most_widths * widths[f]; };
  for (std::size_t f = 0; f < widths.size(); ++f) {
    if (is_too_low(f) || high[f] > known.high[f] + most_widths * widths[f]) wild.push_back(f);
  }
  if (!wild.empty()) {
    const std::size_t f = wild[0];
    return fmt::format("feature {} (from 0) reaches {:.4g}, and lay between {:.4g} and {:.4g} in training{}",
                       f, is_too_low(f) ? low[f] : high[f], known.low[f], known.high[f],
                       wild.size() > 1 ? fmt::format("; {} more are as far out", wild.size() - 1) : "");
  }
  if (bag.root_mean_square > most_louder * known.loudest ||
      bag.root_mean_square < known.quietest / most_louder) {
    return fmt::format(
        "its numbers have a size of {:.3g}, against {:.3g} to {:.3g} in training: are they in the same "
        "units?",
        bag.root_mean_square, known.quietest, known.loudest);
  }
  const double distance = distance_from_centre(bag, known, widths);
  if (known.farthest == 0 || distance <= most_farther * known.farthest) return "";
  return fmt::format("its mean is {:.1f} times as far from the usual as any training bag's",
                     distance / known.farthest);
}

}  // namespace

std::vector<BagSummary> detail::summarise_bags(const Bags& bags) {
  std::vector<BagSummary> summaries(bags.size());
  kernels::parallel_jobs(std::ssize(bags), [&](Index i) {
    const UseGenerator own_numbers((Random(i)));  // a bag may be made up anew at each reading
    summaries[i] = summarise_bag(bags[i]);
  });
  return summaries;
}

Provenance detail::provenance_of(const std::vector<BagSummary>& summaries) {
  const BagSummary& first = summaries.at(0);
  std::set<std::uint64_t> bags, patients;
  Tensor low = first.low, high = first.high, total = Tensor::zeros(first.mean.shape(), DType::float64);
  for (const BagSummary& bag : summaries) {
    bags.insert(bag.hashes.begin(), bag.hashes.end());
    if (!bag.patient.empty()) patients.insert(hash_of_patient(bag.patient));
    low = minimum(low, bag.low);
    high = maximum(high, bag.high);
    total += bag.mean.to(DType::float64);
  }
  Provenance known{{bags.begin(), bags.end()},
                   {patients.begin(), patients.end()},
                   low.to_vector(),
                   high.to_vector(),
                   (total / double(summaries.size())).to_vector(),
                   first.root_mean_square};
  const std::vector<double> widths = widths_of(known);
  for (const BagSummary& bag : summaries) {
    known.quietest = std::min(known.quietest, bag.root_mean_square);
    known.loudest = std::max(known.loudest, bag.root_mean_square);
    known.farthest = std::max(known.farthest, distance_from_centre(bag, known, widths));
  }
  return known;
}

Provenance provenance_of(const Bags& bags) { return detail::provenance_of(detail::summarise_bags(bags)); }

std::vector<Familiarity> familiarity(const std::vector<Provenance>& models, const Bags& bags) {
  const std::vector<BagSummary> summaries = detail::summarise_bags(bags);
  std::vector<Familiarity> all(bags.size());
  for (const Provenance& known : models) {
    const std::vector<double> widths = widths_of(known);
    for (std::size_t i = 0; i < bags.size(); ++i) {
      for (const std::uint64_t hash : summaries[i].hashes)
        all[i].seen_bag |= std::binary_search(known.bags.begin(), known.bags.end(), hash);
      all[i].seen_patient |=
          std::binary_search(known.patients.begin(), known.patients.end(), hash_of_patient(bags[i].patient));
      if (&known == models.data() || !all[i].oddity.empty())
        all[i].oddity = oddity_of(summaries[i], known, widths);
    }
  }
  return all;
}

}  // namespace milgrad
