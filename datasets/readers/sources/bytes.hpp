#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>

#include <milgrad/tensor/io/files.hpp>

namespace milgrad::app {

/// Gives the next bytes of a stream: as many as are asked for, and fewer only at its end.
using ByteSource = std::function<std::string(std::size_t count)>;

ByteSource bytes_of(std::shared_ptr<std::istream> stream);
ByteSource gunzipped(ByteSource packed);
/// A file's bytes, unpacked if it is gzipped.
ByteSource open_bytes(const std::filesystem::path& path);
/// A bound on what `open_bytes` can give.
std::size_t most_bytes_in(const std::filesystem::path& path);

/// A file that is read again later, and must then be as it is now.
class WatchedFile {
 public:
  explicit WatchedFile(std::filesystem::path file) : path(std::move(file)), state_(state()) {}

  /// Runs `read`. An Error names the file, and a change to it is one.
  template <class Read>
  auto reading(const Read& read) const {
    return io::naming_file(path, [&] {
      require_unchanged();
      auto result = read();
      require_unchanged();
      return result;
    });
  }

  std::filesystem::path path;

 private:
  using State = std::pair<std::uintmax_t, std::filesystem::file_time_type>;
  State state() const;
  void require_unchanged() const;
  State state_;
};

}  // namespace milgrad::app
