#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

#include <milgrad/tensor/error.hpp>
#include <milgrad/tensor/runtime/scope.hpp>

namespace milgrad::io {

/// A file that is written whole or not at all: it takes its name only in `commit`, once it is on the disk.
class AtomicFile : detail::NoCopy {
 public:
  explicit AtomicFile(std::filesystem::path path);
  ~AtomicFile();

  void write(std::string_view bytes);
  void commit();

 private:
  void require_success(bool success) const;
  std::filesystem::path path_, temporary_;
  std::FILE* file_ = nullptr;
};

void write_file(const std::filesystem::path& path, std::string_view bytes);

/// Opens a regular file for binary reading, or says why it cannot.
std::ifstream open_file(const std::filesystem::path& path);
/// Asks the system to bring the file, or its first 256 MB, into its cache, and does not wait for that.
void read_ahead(const std::filesystem::path& path);
std::int64_t stream_size(std::istream& in);
void read_at(std::istream& in, std::int64_t offset, char* to, std::int64_t bytes);
std::string read_at(std::istream& in, std::int64_t offset, std::int64_t bytes);

/// Runs `read`, and puts the file's name before the message of any Error.
template <class Read>
auto naming_file(const std::filesystem::path& path, Read read) {
  try {
    return read();
  } catch (const Error& error) {
    fail("{}: {}", path.string(), error.what());
  }
}

}  // namespace milgrad::io
