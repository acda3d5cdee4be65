#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>

namespace milgrad::app {

/// Gives the next bytes of a stream: as many as are asked for, and fewer only at its end.
using ByteSource = std::function<std::string(std::size_t count)>;

ByteSource bytes_of(std::shared_ptr<std::istream> stream);
ByteSource gunzipped(ByteSource packed);
/// A file's bytes, unpacked if it is gzipped.
ByteSource open_bytes(const std::filesystem::path& path);
/// A bound on what `open_bytes` can give.
std::size_t most_bytes_in(const std::filesystem::path& path);

}  // namespace milgrad::app
