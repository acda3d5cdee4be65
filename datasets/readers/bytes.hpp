#pragma once

#include <filesystem>
#include <functional>
#include <string>

namespace milgrad::detail {

/// Gives the next bytes of a stream: as many as are asked for, and fewer only at its end.
using ByteSource = std::function<std::string(std::size_t count)>;

ByteSource gunzipped(ByteSource packed);
/// A file's bytes, unpacked if it is gzipped.
ByteSource open_bytes(const std::filesystem::path& path);
/// A bound on what `open_bytes` can give.
std::size_t most_bytes_in(const std::filesystem::path& path);
/// `bytes` must outlive it.
ByteSource bytes_in_memory(std::string_view bytes);

}  // namespace milgrad::detail
