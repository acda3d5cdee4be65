// The only code that speaks HTTP.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace milgrad::app {

/// The value of an environment variable; empty if it is not set.
std::string environment(const char* name);
/// Whether MILGRAD_OFFLINE forbids all downloads.
bool is_offline();

struct HttpRequest {
  std::string url;
  /// A bearer token. It goes only to the scheme, host and port of `url`, wherever a redirect leads.
  std::string token = {};
  /// Gets the body of a successful reply, piece by piece. The share is 0 while the size is not known.
  /// Without it, only the headers are asked for, and a redirect to another host is not followed.
  std::function<void(std::string_view bytes, double share_done)> receive = nullptr;
};

struct HttpReply {
  long status = 0;
  /// By their names in lower case: the last reply's, and those that only a redirect before it had.
  std::map<std::string, std::string> headers = {};

  std::string header(const std::string& name) const { return headers.contains(name) ? headers.at(name) : ""; }
};

/// An Error if no whole reply comes. A status such as 404 is a reply.
HttpReply send_request(const HttpRequest& request);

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
