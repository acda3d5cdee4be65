#include <atomic>
#include <bit>

#include <milgrad/datasets/hash.hpp>
#include <milgrad/datasets/readers/reading.hpp>
#include <milgrad/datasets/readers/scan.hpp>
#include <milgrad/datasets/words.hpp>
#include <milgrad/tensor/runtime/threads.hpp>

namespace milgrad::detail {
namespace {

constexpr Index small_cohort_bytes = 128 << 20, most_decoded_bytes = Index{2} << 30;
constexpr Index most_scanners = 4;  // each may hold a whole volume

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

/// Keeps the instances as `Number`s, if that changes none of them. Returns the bytes taken, or else 0.
template <class Number>
Index keep_as(const Tensor& instances, Bag& bag) {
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
void keep_in_memory(Bag& bag, std::atomic<Index>& room) {
  const Index as_floats = 4 * bag.shape.count();
  Index taken = 0;
  if ((room -= as_floats) >= 0) {
    const Tensor instances = bag.instances().contiguous();
    for (const auto keep : {keep_as<std::uint8_t>, keep_as<std::int16_t>, keep_as<std::uint16_t>}) {
      if (taken == 0 && bag.shape.rank() == 4) taken = keep(instances, bag);
    }
    if (taken == 0) std::tie(bag.read, taken) = std::pair(Bag("", instances, 0).read, as_floats);
    bag.read_ahead = nullptr;
  }
  room += as_floats - taken;
}

/// A bag that cannot be read gets a fault, and an empty scan.
std::vector<Scan> scan_all(Reading& reading) {
  Bags& bags = reading.data.bags;
  Index bytes = 0;
  for (const Bag& bag : bags) bytes += bag.read ? 4 * bag.shape.count() : 0;
  std::atomic<Index> room = reading.is_slow_to_read       ? most_decoded_bytes
                            : bytes <= small_cohort_bytes ? bytes
                                                          : 0;
  std::vector<Scan> scans(bags.size());
  std::atomic<std::size_t> next = 0;
  kernels::parallel_jobs(most_scanners, [&](Index) {
    for (std::size_t i = next++; i < bags.size(); i = next++) {
      try {
        if (bags[i].read) keep_in_memory(bags[i], room);
        if (bags[i].read) scans[i] = scan(bags[i]);
      } catch (const Error& error) {
        reading.records[i].fault = error.what();
      }
    }
  });
  return scans;
}

/// A copy on the other side of a split would be a test on training data, so the two groups become one.
void tie_duplicates(const std::vector<Scan>& scans, Reading& reading) {
  Bags& bags = reading.data.bags;
  const auto all = [&](auto holds) { return std::all_of(scans.begin(), scans.end(), holds); };
  const bool features_are_constant =
      all([&](const Scan& own) { return own.hash == scans[0].hash; }) || all([&](const Scan& own) {
        return !own.constant_features.empty() && own.constant_features == scans[0].constant_features;
      });
  if (features_are_constant && bags.size() > 2) return;

  std::map<std::uint64_t, std::size_t> first_with;
  std::vector<std::pair<std::size_t, std::size_t>> pairs;
  for (std::size_t i = 0; i < bags.size(); ++i) {
    const std::size_t first = first_with.emplace(scans[i].hash, i).first->second;
    if (first == i || !scans[i].has_many_distinct_values) continue;
    const Bag &original = bags[first], &copy = bags[i];
    const bool agree =
        original.label == copy.label || std::min(original.label, copy.label) == Bag::unlabelled;
    reading.copies.push_back(
        fmt::format("bag {} is a duplicate of bag {}{}; they are kept on the same side of every split",
                    in_quotes(copy.id), in_quotes(original.id), agree ? "" : ", with a conflicting label"));
    pairs.emplace_back(first, i);
  }
  if (!pairs.empty() && groups_of(bags).size() == bags.size()) reading.data.group_noun = "group";
  join_groups(bags, pairs);
}

}  // namespace

void check_contents(Reading& reading) {
  check_widths(reading);
  const std::vector<Scan> scans = scan_all(reading);
  std::vector<std::string> faults;
  for (std::size_t i = 0; i < scans.size(); ++i) {
    const Bag& bag = reading.data.bags[i];
    if (!reading.records[i].fault.empty()) faults.push_back(reading.records[i].fault);
    reading.fingerprint = hash_bytes(
        fmt::format("{} {} {} {} {} {}", bag.id, bag.group, bag.label, bag.target, bag.shape, scans[i].hash),
        reading.fingerprint);
  }
  reading.problems.insert(reading.problems.begin(), faults.begin(), faults.end());
  tie_duplicates(scans, reading);
  for (const std::string& warning : odd_numbers(reading.data, scans)) reading.warnings.push_back(warning);
}

}  // namespace milgrad::detail
