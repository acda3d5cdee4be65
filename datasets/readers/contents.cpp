// The one pass over all the numbers.
#include <bit>
#include <cmath>
#include <set>

#include <milgrad/datasets/readers/reading.hpp>
#include <milgrad/datasets/readers/text.hpp>
#include <milgrad/tensor/elementwise.hpp>

namespace milgrad::detail {
namespace {

constexpr Index small_cohort_bytes = 128 << 20;
constexpr std::size_t telling_values = 8;  // bags with fewer different values may be equal by chance

/// FNV-1a. It is stored with a run, so it must not change.
struct Hash {
  std::uint64_t value = 0xcbf29ce484222325;
  void add(std::uint64_t word) { value = (value ^ word) * 0x100000001b3; }
  void add(const std::string& text) {
    for (const unsigned char letter : text) add(letter);
    add(text.size());
  }
};

struct Scan {
  Hash hash;
  std::set<float> first_values;
  std::uint64_t first_instance = 0;
};

Scan scan(const Bag& bag) {
  Scan result;
  Index position = 0;
  for_each_chunk(bag, [&](const Tensor& chunk) {
    const Tensor x = chunk.contiguous();
    const float *begin = x.data<float>(), *end = begin + x.count();
    for (const float* value = begin; value != end; ++value) {
      result.hash.add(std::bit_cast<std::uint32_t>(*value));
      if (std::isfinite(*value)) continue;
      const Shape at = unravel(position + (value - begin), bag.shape);
      fail("bag {} holds {} at instance {}, feature {} (both from 0)", in_quotes(bag.id),
           std::isnan(*value) ? "a NaN" : "an infinity", at[0], fmt::join(at.without(0), ","));
    }
    for (const float* value = begin;
         position == 0 && value != end && result.first_values.size() < telling_values; ++value)
      result.first_values.insert(*value);
    if (position == 0)
      result.first_instance = std::hash<std::string_view>()(
          {reinterpret_cast<const char*>(begin), sizeof(float) * bag.instance_shape().count()});
    position += x.count();
  });
  require(!bag.coordinates.defined() || all_finite(bag.coordinates),
          "bag {} has a NaN or an infinity among its coordinates", in_quotes(bag.id));
  return result;
}

void check_widths(Reading& reading) {
  std::map<std::string, Index> counts;
  const auto width_of = [](const Bag& bag) {
    return bag.shape.rank() == 2 ? fmt::format("{} features", bag.shape[1])
                                 : fmt::format("images of {}", bag.instance_shape());
  };
  for (const Bag& bag : reading.data.bags) {
    if (bag.read) ++counts[width_of(bag)];
  }
  const auto usual = std::max_element(counts.begin(), counts.end(),
                                      [](const auto& a, const auto& b) { return a.second < b.second; });
  for (const Bag& bag : reading.data.bags) {
    if (!bag.read || width_of(bag) == usual->first) continue;
    reading.problems.push_back(fmt::format("the widths differ: bag {} has {}, but the usual is {} ({})",
                                           in_quotes(bag.id), width_of(bag), usual->first,
                                           counted(usual->second, "bag")));
  }
}

/// A copy on the other side of a split would be a test on training data, so the two groups become one.
void join_groups(Bags& bags, const std::vector<std::pair<std::size_t, std::size_t>>& copies) {
  std::map<std::string, std::string> joined_to;
  const auto root = [&](std::string group) {
    while (joined_to.contains(group)) group = joined_to[group];
    return group;
  };
  for (const auto& [original, copy] : copies) {
    for (Bag* bag : {&bags[original], &bags[copy]}) {
      if (bag->group.empty()) bag->group = "bag " + bag->id;
    }
    const std::string to = root(bags[original].group), from = root(bags[copy].group);
    if (from != to) joined_to[from] = to;
  }
  for (Bag& bag : bags) bag.group = root(bag.group);
}

}  // namespace

void check_contents(Reading& reading) {
  check_widths(reading);
  Bags& bags = reading.data.bags;
  Index bytes = 0;
  for (const Bag& bag : bags) bytes += bag.read ? 4 * bag.shape.count() : 0;

  Hash all;
  std::map<std::uint64_t, std::size_t> first_with;
  std::set<std::uint64_t> first_instances;
  std::vector<std::pair<std::size_t, std::size_t>> copies;
  for (std::size_t i = 0; i < bags.size(); ++i) {
    Bag& bag = bags[i];
    if (!bag.read) continue;
    try {
      if (bytes <= small_cohort_bytes) bag.read = Bag("", bag.instances(), 0).read;
      const Scan found = scan(bag);
      all.add(fmt::format("{} {} {} {} {}", bag.id, bag.group, bag.label, bag.shape, found.hash.value));
      first_instances.insert(found.first_instance);
      const std::size_t original = first_with.emplace(found.hash.value, i).first->second;
      if (original == i || found.first_values.size() < telling_values) continue;
      const bool agree =
          bags[original].label == bag.label || std::min(bag.label, bags[original].label) == Bag::unlabelled;
      const std::string what =
          fmt::format("bag {} is a duplicate of bag {}", in_quotes(bag.id), in_quotes(bags[original].id));
      reading.copies.push_back(what + (agree ? "" : ", with a conflicting label") +
                               "; they are kept on the same side of every split");
      copies.emplace_back(original, i);
    } catch (const Error& error) {
      reading.problems.emplace_back(error.what());
    }
  }
  const bool constant_features = first_instances.size() == 1 && bags.size() > 2;
  if (constant_features) reading.copies.clear();
  if (!constant_features) join_groups(bags, copies);
  reading.fingerprint = all.value;
}

}  // namespace milgrad::detail
