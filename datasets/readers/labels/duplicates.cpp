// A copy on the other side of a split would be a test on training data, so the two groups become one.
#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <set>

#include <milgrad/datasets/readers/cohort/words.hpp>
#include <milgrad/datasets/readers/labels/audit.hpp>
#include <milgrad/datasets/summary.hpp>

namespace milgrad::app {
namespace {

/// For each copy, the first bag that it repeats.
using Originals = std::map<std::size_t, std::size_t>;

/// Bags with the same instances, in any order. Constant features make no copies.
Originals exact_copies(const Specimens& bags, const std::vector<NumberSample>& samples) {
  Originals originals;
  std::map<std::uint64_t, std::size_t> first_with;
  std::set<std::vector<float>> extremes;  // there is only one if all instances are alike
  for (std::size_t i = 0; i < bags.size(); ++i) {
    const BagSummary& own = summary_of(bags[i]);
    if (extremes.size() < 2) extremes.insert({own.features.low, own.features.high});
    const std::size_t first = first_with.emplace(own.unordered_hash, i).first->second;
    if (first != i && samples[i].is_varied) originals[i] = first;
  }
  const bool are_all_alike = bags.size() > 2 && (first_with.size() == 1 || extremes.size() == 1);
  return are_all_alike ? Originals() : originals;
}

/// Rounded to the 11 bits that float16 keeps, with a tie going to the even one.
std::uint32_t leading_bits(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  return (bits + 0xfff + (bits >> 13 & 1)) >> 13;
}

/// A copy that has lost some instances, or was saved as float16, keeps the range of most features. A range
/// counts only if it is rare, and if it is not of whole numbers, which agree by chance.
Originals near_copies(const Specimens& bags) {
  constexpr std::size_t most_features = 64, least_matches = 8;
  const std::size_t width = summary_of(bags[0]).features.low.size();
  const std::size_t features = std::min(width, most_features);
  const std::size_t most_holders = std::min<std::size_t>(4, bags.size() / 4);
  std::map<std::pair<std::size_t, std::size_t>, std::size_t> matches;  // by the copy and its original
  double by_chance = 0;                                                // how many matches any two bags have
  for (std::size_t k = 0; k < features; ++k) {
    const std::size_t j = k * width / features;
    std::map<std::pair<std::uint32_t, std::uint32_t>, std::vector<std::size_t>> holders;
    for (std::size_t i = 0; i < bags.size(); ++i) {
      const float low = summary_of(bags[i]).features.low[j], high = summary_of(bags[i]).features.high[j];
      if (low != std::round(low) || high != std::round(high))
        holders[{leading_bits(low), leading_bits(high)}].push_back(i);
    }
    for (const auto& [range, same] : holders) {
      if (same.size() > most_holders) continue;
      for (std::size_t i = 1; i < same.size(); ++i) ++matches[{same[i], same[0]}];
      by_chance += double(same.size() * (same.size() - 1)) / double(bags.size() * (bags.size() - 1));
    }
  }
  const std::size_t enough = std::max(least_matches, features / 3) + std::size_t(6 * by_chance);
  Originals originals;
  for (const auto& [pair, count] : matches) {
    if (count >= enough) originals.insert(pair);
  }
  return originals;
}

}  // namespace

void tie_duplicates(const std::vector<NumberSample>& samples, Reading& reading) {
  constexpr std::size_t most_shown = 5;
  Specimens& bags = reading.bags;
  const Originals exact = exact_copies(bags, samples);
  Originals originals = exact;
  for (const auto& [copy, original] : near_copies(bags)) {
    if (bags[copy].group.empty() || bags[copy].group != bags[original].group)
      originals.emplace(copy, original);
  }
  if (originals.empty()) return;
  std::vector<std::pair<std::size_t, std::size_t>> pairs;
  std::vector<std::string> ids, shown;
  for (const auto& [i, first] : originals) {
    const Specimen &copy = bags[i], &original = bags[first];
    pairs.emplace_back(first, i);
    ids.insert(ids.end(), {original.id, copy.id});
    if (shown.size() == most_shown) continue;
    const bool agree =
        original.label == copy.label || std::min(original.label, copy.label) == Bag::unlabelled;
    shown.push_back(fmt::format("bag {} is {}a duplicate of bag {}{}", in_quotes(copy.id),
                                exact.contains(i) ? "" : "nearly ", in_quotes(original.id),
                                agree ? "" : ", with a conflicting label"));
  }
  if (pairs.size() > most_shown) shown.push_back(fmt::format("there are {} more", pairs.size() - most_shown));
  const std::string text = fmt::format("{}. Duplicates belong in one fold", fmt::join(shown, "; "));
  if (!reading.audit.add("duplicates", text, ids)) return;
  if (groups_of(bags_of(bags)).size() == bags.size()) reading.data.group_noun = "group";
  join_groups(bags, pairs);
}

}  // namespace milgrad::app
