#pragma once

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

 private:
  kernels::Buffer<std::byte> bytes_;
  Time created_, version_;
};

/// While `op`'s backward runs, reading storage that changed after its forward (at `time`) is an error.
/// So an op need not declare what it saves: whatever its closure reads is checked.
class ReadAsOf {
 public:
  ReadAsOf(Time time, std::string_view op);

 private:
  friend class Storage;
  Time time_;
  std::string_view op_;
  ScopedValue<const ReadAsOf*> as_reader_;
};

}  // namespace milgrad::detail
