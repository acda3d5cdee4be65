// Bags stay in memory where that saves work, and the process has room for them.
#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <bit>
#include <fstream>
#include <limits>

#include <milgrad/datasets/readers/reading.hpp>
#include <milgrad/tensor/runtime.hpp>
#include <milgrad/tensor/runtime/cores.hpp>

namespace milgrad::app {
namespace {

constexpr Index small_folder_bytes = 128 << 20, most_kept_bytes = Index{2} << 30;
constexpr Index most_loaders = 4;  // each may hold a whole volume

/// What the process may still take, by the machine, its cgroups and `ulimit`.
Index spare_memory() {
  const Index page = sysconf(_SC_PAGESIZE);
  Index mapped = 0;
  std::ifstream("/proc/self/statm") >> mapped;
  auto least = Index(detail::usable_memory());
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
      least = std::min(least, Index(limit.rlim_cur) - page * mapped);
  }
  return least;
}

/// Keeps the instances as `Number`s, if that changes none of them. Returns the bytes taken, or else 0.
template <class Number>
Index store_as(const Tensor& instances, Specimen& bag) {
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
void store_bag(Specimen& bag, std::atomic<Index>& room) {
  const Index as_floats = 4 * bag.shape.count();
  Index taken = 0;
  if (room.fetch_sub(as_floats) >= as_floats) {
    const Tensor instances = bag.instances().contiguous();
    for (const auto keep : {store_as<std::uint8_t>, store_as<std::int16_t>, store_as<std::uint16_t>}) {
      if (taken == 0 && bag.shape.rank() == 4) taken = keep(instances, bag);
    }
    if (taken == 0) {
      bag.read = Bag("", instances, 0).read;
      taken = as_floats;
    }
    bag.read_ahead = nullptr;
  }
  room += as_floats - taken;
}

}  // namespace

void keep_in_memory(const ReadOptions& options, Reading& reading) {
  Specimens& bags = reading.bags;
  Index bytes = 0;
  for (const Specimen& bag : bags) bytes += bag.read ? 4 * bag.shape.count() : 0;
  if (!reading.is_slow_to_read && bytes > small_folder_bytes) return;
  std::atomic<Index> room = std::min(most_kept_bytes, spare_memory() / 4);  // training needs the rest
  std::atomic<std::size_t> next = 0;
  parallel_jobs(most_loaders, [&](Index) {
    for (std::size_t i = next++; i < bags.size(); i = next++) {
      if (!bags[i].read || is_for_encoder(bags[i].instance_shape(), options)) continue;
      try {
        store_bag(bags[i], room);
      } catch (const Error& error) {
        reading.records[i].fault = error.what();
      }
    }
  });
}

}  // namespace milgrad::app
