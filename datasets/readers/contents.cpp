#include <atomic>
#include <bit>
#include <cmath>
#include <numeric>
#include <span>

#include <milgrad/datasets/hash.hpp>
#include <milgrad/datasets/readers/cohort/words.hpp>
#include <milgrad/datasets/readers/reading.hpp>
#include <milgrad/datasets/summary.hpp>
#include <milgrad/tensor/elementwise.hpp>
#include <milgrad/tensor/runtime/threads.hpp>

namespace milgrad::app {
namespace {

constexpr Index small_cohort_bytes = 128 << 20, most_decoded_bytes = Index{2} << 30;
constexpr Index most_scanners = 4;  // each may hold a whole volume

void check_shapes(Reading& reading) {
  std::map<std::string, Index> counts;
  const auto width_of = [](const Specimen& bag) {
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
    reading.problems.push_back(fmt::format("the widths differ: bag {} has {}, but the usual is {} ({})",
                                           in_quotes(bag.id), width_of(bag), usual->first,
                                           counted(usual->second, "bag")));
  }
  const auto is_single = [](const Specimen& bag) { return bag.read && bag.size() == 1; };
  if (reading.bags.size() > 1 && std::ranges::all_of(reading.bags, is_single))
    reading.notes.push_back(
        "every bag has one instance: is the bag's column, or the arrays' first axis, right?");
}

/// Keeps the instances as `Number`s, if that changes none of them. Returns the bytes taken, or else 0.
template <class Number>
Index keep_as(const Tensor& instances, Specimen& bag) {
  const float *values = instances.data<float>(), low = std::numeric_limits<Number>::min(),
              high = std::numeric_limits<Number>::max();
  const auto kept = std::make_shared<std::vector<Number>>(instances.count());
  Number* to = kept->data();
  for (Index i = 0, count = instances.count(); i < count; ++i) {
    to[i] = values[i] >= low && values[i] <= high ? Number(values[i]) : 0;
    if (std::bit_cast<int>(float(to[i])) != std::bit_cast<int>(values[i])) return 0;
  }
  bag.read = [kept, shape = bag.shape](Index begin, Index end) {
    Tensor chunk = Tensor::empty(shape.with(0, end - begin));
    std::copy_n(kept->data() + begin * shape.without(0).count(), chunk.count(), chunk.mutable_data<float>());
    return chunk;
  };
  return instances.count() * Index{sizeof(Number)};
}

/// If there is `room` for its floats. Pixels then take the smallest type that holds them.
void keep_in_memory(Specimen& bag, std::atomic<Index>& room) {
  const Index as_floats = 4 * bag.shape.count();
  Index taken = 0;
  if (room.fetch_sub(as_floats) >= as_floats) {
    const Tensor instances = bag.instances().contiguous();
    for (const auto keep : {keep_as<std::uint8_t>, keep_as<std::int16_t>, keep_as<std::uint16_t>}) {
      if (taken == 0 && bag.shape.rank() == 4) taken = keep(instances, bag);
    }
    if (taken == 0) std::tie(bag.read, taken) = std::pair(Specimen("", instances, 0).read, as_floats);
    bag.read_ahead = nullptr;
  }
  room += as_floats - taken;
}

/// `values` start at this position in the bag, and one of them is not finite.
[[noreturn]] void refuse_non_finite(const Specimen& bag, std::span<const float> values, Index position) {
  const auto value = std::find_if_not(values.begin(), values.end(), [](float x) { return std::isfinite(x); });
  const Shape at = unravel(position + (value - values.begin()), bag.shape);
  fail("bag {} holds {} at {}", in_quotes(bag.id), std::isnan(*value) ? "a NaN" : "an infinity",
       at.rank() == 4 ? fmt::format("x {}, y {} of {}", at[3], at[2], name_of_image(bag, at[0]))
                      : fmt::format("instance {}, feature {} (both from 0)", at[0], at[1]));
}

/// The one pass over a bag's numbers. It gives the bag its summary, and the record what else the checks need.
void scan(Specimen& bag, Record& record) {
  constexpr std::size_t enough_values = 8;
  const Index width = bag.instance_shape().count();
  Index stride = bag.shape.count() / 1024 + 1, position = 0, last_sampled = 0;
  while (std::gcd(stride, width) != 1) ++stride;  // so that the sample meets every feature
  std::vector<float> sample;                      // of sizes other than 0
  std::set<float> different;
  bool ends_in_zeros = false;
  summarise(bag, [&](const Tensor& x) {
    const std::span values(x.data<float>(), x.count());
    if (!all_finite(x)) refuse_non_finite(bag, values, position);
    for (Index i = 0; position == 0 && i < x.count() && different.size() < enough_values; ++i)
      different.insert(values[i]);
    for (Index i = (stride - position % stride) % stride; i < x.count(); i += stride) {
      if (values[i] == 0) continue;
      sample.push_back(std::abs(values[i]));
      last_sampled = position + i;
    }
    ends_in_zeros = std::ranges::count(values.last(width), 0.0F) == width;
    position += x.count();
  });
  require(!bag.coordinates.defined() || all_finite(bag.coordinates),
          "bag {} has a NaN or an infinity among its coordinates", in_quotes(bag.id));
  record.has_many_distinct_values = different.size() == enough_values;
  std::sort(sample.begin(), sample.end());
  if (sample.size() >= enough_values)
    record.scale = sample[sample.size() * (bag.shape.rank() == 4 ? 9 : 5) / 10];
  // Images may be black, and sparse features all 0, by nature.
  const bool is_dense = bag.shape.rank() == 2 && width >= 8 && 4 * std::ssize(sample) * stride > last_sampled;
  record.is_padded =
      ends_in_zeros && (is_dense || (sample.empty() && different.size() == 1 && position >= 64));
}

/// A bag that cannot be read gets a fault.
void scan_all(Reading& reading) {
  Specimens& bags = reading.bags;
  Index bytes = 0;
  for (const Specimen& bag : bags) bytes += bag.read ? 4 * bag.shape.count() : 0;
  std::atomic<Index> room = reading.is_slow_to_read       ? most_decoded_bytes
                            : bytes <= small_cohort_bytes ? bytes
                                                          : 0;
  std::atomic<std::size_t> next = 0;
  parallel_jobs(most_scanners, [&](Index) {
    for (std::size_t i = next++; i < bags.size(); i = next++) {
      try {
        if (bags[i].read) keep_in_memory(bags[i], room);
        if (bags[i].read) scan(bags[i], reading.records[i]);
      } catch (const Error& error) {
        reading.records[i].fault = error.what();
      }
    }
  });
}

/// A copy on the other side of a split would be a test on training data, so the two groups become one.
/// Constant features make no copies.
void tie_duplicates(Reading& reading) {
  Specimens& bags = reading.bags;
  std::map<std::uint64_t, std::size_t> first_with;
  std::vector<std::pair<std::size_t, std::size_t>> pairs;
  std::set<std::vector<float>> extremes;  // there is only one if all instances are alike
  for (std::size_t i = 0; i < bags.size(); ++i) {
    if (!reading.records[i].fault.empty()) continue;
    const BagSummary& own = summary_of(bags[i]);
    if (extremes.size() < 2) extremes.insert({own.features.low, own.features.high});
    const std::size_t first = first_with.emplace(own.hash, i).first->second;
    if (first != i && reading.records[i].has_many_distinct_values) pairs.emplace_back(first, i);
  }
  if (pairs.empty() || (bags.size() > 2 && (first_with.size() == 1 || extremes.size() == 1))) return;
  for (const auto& [first, second] : pairs) {
    const Specimen &original = bags[first], &copy = bags[second];
    const bool agree =
        original.label == copy.label || std::min(original.label, copy.label) == Bag::unlabelled;
    reading.copies.push_back(
        fmt::format("bag {} is a duplicate of bag {}{}; they are kept on the same side of every split",
                    in_quotes(copy.id), in_quotes(original.id), agree ? "" : ", with a conflicting label"));
  }
  if (groups_of(bags_of(bags)).size() == bags.size()) reading.data.group_noun = "group";
  join_groups(bags, pairs);
}

}  // namespace

void check_contents(Reading& reading) {
  check_shapes(reading);
  scan_all(reading);
  std::vector<std::string> faults;
  for (std::size_t i = 0; i < reading.records.size(); ++i) {
    const Specimen& bag = reading.bags[i];
    const std::string& fault = reading.records[i].fault;
    if (!fault.empty()) faults.push_back(fault);
    reading.fingerprint =
        hash_bytes(fmt::format("{} {} {} {} {} {}", bag.id, bag.group, bag.label, bag.target, bag.shape,
                               fault.empty() ? summary_of(bag).hash : 0),
                   reading.fingerprint);
  }
  reading.problems.insert(reading.problems.begin(), faults.begin(), faults.end());
  tie_duplicates(reading);
  warn_of_odd_numbers(reading);
}

}  // namespace milgrad::app
