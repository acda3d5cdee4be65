// Memory that is used again. A fresh block from the system costs a page fault for every 4 KB of it.
#pragma once

#include <cstddef>
#include <cstdint>

#include <milgrad/tensor/runtime/scope.hpp>

namespace milgrad::detail {

/// Bytes aligned to a cache line, taken from the spare blocks where one fits.
class MemoryBlock : NoCopy {
 public:
  explicit MemoryBlock(std::size_t bytes);
  ~MemoryBlock();
  void* data() const { return data_; }

 private:
  void *allocation_, *data_;
  std::size_t capacity_;
};

/// Room for `count` numbers, not initialised.
template <class T>
class Buffer {
 public:
  explicit Buffer(std::int64_t count) : block_(count * sizeof(T)) {}
  T* data() const { return static_cast<T*>(block_.data()); }
  T& operator[](std::int64_t i) const { return data()[i]; }

 private:
  MemoryBlock block_;
};

/// How many large blocks this thread has taken from the system. A steady training step takes none.
std::int64_t fresh_blocks();

}  // namespace milgrad::detail

namespace milgrad::kernels {
using detail::Buffer;
}
