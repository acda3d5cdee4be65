#include <milgrad/tensor/storage.hpp>

#include <atomic>

#include <milgrad/tensor/error.hpp>

namespace milgrad::detail {
namespace {

std::atomic<Time> now = 1;
thread_local const ReadAsOf* reader = nullptr;
thread_local bool read_saved = false;

}  // namespace

Time tick() { return now++; }

Storage::Storage(std::size_t bytes) : bytes_(bytes), created_(now), version_(created_) {}

const std::byte* Storage::read() const {
  if (reader == nullptr) return bytes_.data();
  if (created_ <= reader->time_) {
    if (version_ > reader->time_)
      fail("{}: a tensor that its backward needs was changed in place after the forward pass", reader->op_);
    read_saved = true;
  } else if (created_ <= reader->pass_start_) {
    fail(
        "{}: its backward reads a tensor that was made after the forward pass; capture by value, not by "
        "reference",
        reader->op_);
  }
  return bytes_.data();
}

std::byte* Storage::write() {
  version_ = now;
  if (derived.value) derived.value = nullptr;
  return bytes_.data();
}

ReadAsOf::ReadAsOf(Time time, std::string_view op, Time pass_start)
    : time_(time), pass_start_(pass_start), op_(op), as_reader_(reader, this) {}

bool& has_read_saved() { return read_saved; }

}  // namespace milgrad::detail
