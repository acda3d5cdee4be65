#include <milgrad/datasets/readers/sources/download.hpp>

#include <zlib.h>

#include <cctype>
#include <cstdlib>
#include <exception>
#include <memory>
#include <sstream>

#include <milgrad/datasets/readers/sources/bytes.hpp>
#include <milgrad/tensor/io/files.hpp>

#ifdef MILGRAD_WITH_CURL
#include <curl/curl.h>
#endif

namespace milgrad::app {

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool is_offline() {
  const std::string setting = environment("MILGRAD_OFFLINE");
  return !setting.empty() && setting != "0";
}

#ifdef MILGRAD_WITH_CURL
namespace {

/// "https://host:port"
std::string origin_of(const std::string& url) { return url.substr(0, url.find('/', url.find("://") + 3)); }

/// One request and its reply, with no redirect followed.
struct Exchange {
  const HttpRequest& request;
  HttpReply& reply;
  std::unique_ptr<CURL, void (*)(CURL*)> curl = {curl_easy_init(), curl_easy_cleanup};
  std::size_t received = 0;
  std::exception_ptr error = nullptr;  // it must not pass through libcurl

  static std::size_t on_header(char* bytes, std::size_t, std::size_t count, void* self) {
    const std::string line(bytes, count);
    const std::size_t colon = line.find(':'), start = line.find_first_not_of(" \t\r\n", colon + 1);
    if (colon == std::string::npos || start == std::string::npos) return count;
    std::string name = line.substr(0, colon);
    for (char& letter : name) letter = char(std::tolower(static_cast<unsigned char>(letter)));
    static_cast<Exchange*>(self)->reply.headers[name] =
        line.substr(start, line.find_last_not_of(" \t\r\n") + 1 - start);
    return count;
  }

  static std::size_t on_body(char* bytes, std::size_t, std::size_t count, void* self) {
    Exchange& own = *static_cast<Exchange*>(self);
    curl_easy_getinfo(own.curl.get(), CURLINFO_RESPONSE_CODE, &own.reply.status);
    if (own.reply.status >= 300) return 0;  // the text of a redirect or of an error is not read
    curl_off_t total = 0;
    curl_easy_getinfo(own.curl.get(), CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &total);
    own.received += count;
    try {
      own.request.receive({bytes, count}, total > 0 ? double(own.received) / double(total) : 0);
    } catch (...) {
      own.error = std::current_exception();
    }
    return own.error ? 0 : count;
  }

  /// Returns where the reply redirects to, if it does.
  std::string run(const std::string& url) {
    const bool has_token = !request.token.empty() && origin_of(url) == origin_of(request.url);
    const std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(
        has_token ? curl_slist_append(nullptr, ("Authorization: Bearer " + request.token).c_str()) : nullptr,
        curl_slist_free_all);
    CURL* handle = curl.get();
    curl_easy_setopt(handle, CURLOPT_URL, url.c_str());
    curl_easy_setopt(handle, CURLOPT_USERAGENT, "milgrad");
    curl_easy_setopt(handle, CURLOPT_HTTPHEADER, headers.get());
    curl_easy_setopt(handle, CURLOPT_NOBODY, request.receive ? 0L : 1L);
    curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, 5L);
    curl_easy_setopt(handle, CURLOPT_LOW_SPEED_LIMIT, 100L);  // bytes a second, over ...
    curl_easy_setopt(handle, CURLOPT_LOW_SPEED_TIME, 15L);
    curl_easy_setopt(handle, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(handle, CURLOPT_HEADERDATA, this);
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, this);
    reply.headers.erase("content-length");
    const CURLcode outcome = curl_easy_perform(handle);
    if (error) std::rethrow_exception(error);
    curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &reply.status);
    require(outcome == CURLE_OK || reply.status >= 300, "{}", curl_easy_strerror(outcome));
    const std::string location = reply.header("location");
    reply.headers.erase("location");
    return reply.status / 100 == 3 && !location.empty() ? resolved(url, location) : "";
  }

  static std::string resolved(const std::string& base, const std::string& location) {
    const std::unique_ptr<CURLU, void (*)(CURLU*)> url(curl_url(), curl_url_cleanup);
    char* text = nullptr;
    const bool is_valid =
        curl_url_set(url.get(), CURLUPART_URL, base.c_str(), CURLU_GUESS_SCHEME) == CURLUE_OK &&
        curl_url_set(url.get(), CURLUPART_URL, location.c_str(), 0) == CURLUE_OK &&
        curl_url_get(url.get(), CURLUPART_URL, &text, 0) == CURLUE_OK;
    std::string target = is_valid ? std::unique_ptr<char, void (*)(void*)>(text, curl_free).get() : "";
    require(target.starts_with("https://") || target.starts_with("http://"),
            "it redirects to no web address");
    return target;
  }
};

}  // namespace

HttpReply send_request(const HttpRequest& request) {
  constexpr int most_redirects = 10;
  HttpReply reply;
  std::string url = request.url;
  for (int hop = 0; hop <= most_redirects; ++hop) {
    url = Exchange{request, reply}.run(url);
    if (url.empty() || (!request.receive && origin_of(url) != origin_of(request.url))) return reply;
  }
  fail("it redirects more than {} times", most_redirects);
}
#else
HttpReply send_request(const HttpRequest&) { fail("this milgrad was built without libcurl"); }
#endif

void download(const std::string& mirror, const KnownFile& file, const std::filesystem::path& folder,
              const std::function<void(double)>& on_progress) {
  const std::string name = fmt::format("{}.gz", file.name),
                    url = mirror + (mirror.ends_with('/') ? "" : "/") + name;
  io::naming_file(url, [&] {
    std::string packed;
    const auto receive = [&](std::string_view bytes, double share) {
      packed += bytes;
      require(packed.size() <= file.bytes + 65536, "it is larger than the real file");
      on_progress(share);
    };
    const long status = send_request({.url = url, .receive = receive}).status;
    require(status < 300, "the server answered {}", status);
    const std::string bytes =
        gunzipped(bytes_of(std::make_shared<std::istringstream>(packed)))(file.bytes + 1);
    require(bytes.size() == file.bytes &&
                crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()) == file.crc,
            "it does not have MNIST's size and checksum");
    std::filesystem::create_directories(folder);
    io::write_file(folder / name, packed);
  });
}

}  // namespace milgrad::app
