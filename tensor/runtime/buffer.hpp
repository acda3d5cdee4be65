// Memory that is used again. A fresh block from the system costs a page fault for every 4 KB of it.
#pragma once

#include <cstddef>
#include <cstdint>

namespace milgrad::kernels {

/// Bytes aligned to a cache line, taken from this thread's spare blocks where one fits.
class Block {
 public:
  explicit Block(std::size_t bytes);
  ~Block();
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;
  void* data() const { return data_; }

 private:
  void *allocation_, *data_;
  std::size_t capacity_;
};

/// Room for `count` numbers, not initialised.
template <class T>
class Buffer {
 public:
  explicit Buffer(std::size_t count) : block_(count * sizeof(T)) {}
  T* data() const { return static_cast<T*>(block_.data()); }
  T& operator[](std::int64_t i) const { return data()[i]; }

 private:
  Block block_;
};

/// How many large blocks this thread has taken from the system. A steady training step takes none.
std::int64_t fresh_blocks();

}  // namespace milgrad::kernels
