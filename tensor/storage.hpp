#pragma once

#include <memory>
#include <mutex>
#include <string_view>

#include <milgrad/tensor/runtime/buffer.hpp>

namespace milgrad::detail {

/// A logical clock that orders graph nodes, and the writes to storage among them.
using Time = std::uint64_t;
Time tick();

/// The memory behind a tensor and its views. Its version is the time of the last write.
class Storage {
 public:
  explicit Storage(std::size_t bytes);
  const std::byte* read() const;
  std::byte* write();
  Time version() const { return version_; }

  /// What a kernel has made of these numbers, such as packed weights. A write drops it.
  struct Derived {
    std::mutex in_use;
    std::shared_ptr<const void> value;
  } derived;

 private:
  kernels::Buffer<std::byte> bytes_;
  Time created_, version_;
};

/// While `op`'s backward runs, reading storage that changed after its forward (at `time`) is an error. So is
/// reading storage that was made between then and `pass_start`: the op cannot have saved that.
/// So an op need not declare what it saves: whatever its closure reads is checked.
class ReadAsOf {
 public:
  ReadAsOf(Time time, std::string_view op, Time pass_start = 0);

 private:
  friend class Storage;
  Time time_, pass_start_;
  std::string_view op_;
  ScopedValue<const ReadAsOf*> as_reader_;
};

/// Set on this thread whenever an op's backward reads storage from before its forward.
bool& has_read_saved();

}  // namespace milgrad::detail
