#pragma once

#include <filesystem>
#include <functional>
#include <string>

namespace milgrad::app {

/// A gzipped file, known by its size and CRC-32 when unpacked.
struct KnownFile {
  const char* name;
  std::size_t bytes;
  std::uint32_t crc;
};

/// Fetches <mirror>/<name>.gz into `folder`. It gets that name only once it is verified.
void download(const std::string& mirror, const KnownFile& file, const std::filesystem::path& folder,
              const std::function<void(double share_done)>& on_progress);

}  // namespace milgrad::app
