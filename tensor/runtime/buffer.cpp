#include <milgrad/tensor/runtime/buffer.hpp>

#include <sys/mman.h>

#include <bit>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <new>
#include <vector>

#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, size)
#define ASAN_UNPOISON_MEMORY_REGION(start, size)
#endif

namespace milgrad::detail {
namespace {

constexpr std::size_t cache_line = 64;
constexpr std::size_t small = 4096;  // malloc recycles these well
constexpr std::size_t huge_page = 2 << 20;
constexpr std::size_t beyond_cache = 4 << 20;
constexpr std::size_t spare_allowance = 48 << 20, most_spares = 256;

struct Allocation {
  void* start;
  std::size_t capacity;
};

Allocation allocate(std::size_t bytes) {
  // Sizes are rounded up, by a quarter at most, so that bags of similar lengths share blocks.
  const bool mapped = bytes >= huge_page / 2;
  const std::size_t unit = mapped ? huge_page : std::max(cache_line, std::bit_floor(bytes) / 4);
  const std::size_t capacity = (bytes + unit - 1) / unit * unit;
  void* start =
      mapped ? mmap(nullptr, capacity + huge_page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0)
             : std::malloc(capacity + cache_line);
  if (start == nullptr || start == MAP_FAILED) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
  if (mapped) madvise(start, capacity + huge_page, MADV_HUGEPAGE);
#endif
  return {start, capacity};
}

void release(Allocation block) {
  if (block.capacity < huge_page) return std::free(block.start);
  ASAN_UNPOISON_MEMORY_REGION(block.start, block.capacity + huge_page);
  munmap(block.start, block.capacity + huge_page);
}

thread_local std::int64_t fresh = 0;

struct Spares {
  std::vector<Allocation> blocks;  // the last one freed, and so the warmest, is at the back

  void keep(Allocation block) {
    if (blocks.size() >= most_spares) return release(block);
    ASAN_POISON_MEMORY_REGION(block.start, block.capacity);
    blocks.push_back(block);
  }

  Allocation take(std::size_t bytes) {
    auto best = blocks.end();
    std::size_t spare_bytes = 0;
    for (auto block = blocks.begin(); block != blocks.end(); ++block) {
      spare_bytes += block->capacity;
      const bool fits = block->capacity >= bytes && block->capacity <= 4 * bytes;
      if (fits && (best == blocks.end() || block->capacity <= best->capacity)) best = block;
    }
    if (best != blocks.end()) {
      const Allocation found = *best;
      blocks.erase(best);
      return found;
    }
    // Nothing fits. Give back blocks that are too small, the coldest first, or bags of ever new sizes would
    // pile them up. Larger ones stay, so that two sizes cannot push each other out in every step.
    std::erase_if(blocks, [&](Allocation block) {
      if (spare_bytes <= spare_allowance || block.capacity >= bytes) return false;
      spare_bytes -= block.capacity;
      release(block);
      return true;
    });
    ++fresh;
    return allocate(bytes);
  }
};

thread_local bool own_spares_destroyed = false;  // static tensors outlive the main thread's spares

struct OwnSpares : Spares {
  ~OwnSpares() {
    for (const Allocation block : blocks) release(block);
    own_spares_destroyed = true;
  }
};

/// A block that fits in a core's cache stays with its thread. Larger ones are shared, so that a bag that one
/// thread has read, and another has freed, can hold the next.
thread_local OwnSpares own_spares;
std::mutex shared_spares_in_use;
Spares& shared_spares() {
  static Spares& spares = *new Spares;  // never destroyed, for the same static tensors
  return spares;
}

Allocation take_block(std::size_t bytes) {
  if (bytes <= small || own_spares_destroyed) return allocate(bytes);
  if (bytes <= beyond_cache) return own_spares.take(bytes);
  const std::lock_guard lock(shared_spares_in_use);
  return shared_spares().take(bytes);
}

void give_back(Allocation block) {
  if (block.capacity <= small || own_spares_destroyed) return release(block);
  if (block.capacity <= beyond_cache) return own_spares.keep(block);
  const std::lock_guard lock(shared_spares_in_use);
  shared_spares().keep(block);
}

}  // namespace

MemoryBlock::MemoryBlock(std::size_t bytes) {
  const Allocation block = take_block(bytes);
  allocation_ = data_ = block.start;
  capacity_ = block.capacity;
  const std::size_t alignment = capacity_ < huge_page ? cache_line : huge_page;
  std::size_t space = capacity_ + alignment;
  ASAN_POISON_MEMORY_REGION(allocation_, space);  // so that ASan sees overruns in reused blocks too
  std::align(alignment, bytes, data_, space);
  ASAN_UNPOISON_MEMORY_REGION(data_, bytes);
}

MemoryBlock::~MemoryBlock() { give_back({allocation_, capacity_}); }

std::int64_t fresh_blocks() { return fresh; }

}  // namespace milgrad::detail
