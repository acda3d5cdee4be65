#include <milgrad/tensor/storage.hpp>

#include <atomic>

#include <milgrad/tensor/error.hpp>

namespace milgrad::detail {
namespace {

std::atomic<Time> now = 1;
thread_local const ReadAsOf* reader = nullptr;

}  // namespace

Time tick() { return now++; }

Storage::Storage(std::size_t bytes) : bytes_(bytes), created_(now), version_(created_) {}

const std::byte* Storage::read() const {
  if (reader != nullptr && created_ <= reader->time_ && version_ > reader->time_) {
    fail("{}: a tensor that its backward needs was changed in place after the forward pass", reader->op_);
  }
  return bytes_.data();
}

std::byte* Storage::write() {
  version_ = now;
  return bytes_.data();
}

ReadAsOf::ReadAsOf(Time time, std::string_view op) : time_(time), op_(op), as_reader_(reader, this) {}

}  // namespace milgrad::detail
