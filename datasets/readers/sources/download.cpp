#include <milgrad/datasets/readers/sources/download.hpp>

#include <zlib.h>

#include <sstream>

#include <milgrad/datasets/readers/sources/bytes.hpp>
#include <milgrad/tensor/io/files.hpp>

#ifdef MILGRAD_WITH_CURL
#include <curl/curl.h>
#endif

namespace milgrad::app {
namespace {

#ifdef MILGRAD_WITH_CURL
std::string fetch(const std::string& url, std::size_t limit, const std::function<void(double)>& on_progress) {
  struct Transfer {
    std::unique_ptr<CURL, void (*)(CURL*)> curl;
    std::size_t limit;
    const std::function<void(double)>& on_progress;
    std::string body;
  } transfer{{curl_easy_init(), curl_easy_cleanup}, limit, on_progress, {}};
  const curl_write_callback receive = [](char* bytes, std::size_t, std::size_t count, void* state) {
    Transfer& own = *static_cast<Transfer*>(state);
    own.body.append(bytes, count);
    curl_off_t total = 0;
    curl_easy_getinfo(own.curl.get(), CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &total);
    if (total > 0) own.on_progress(double(own.body.size()) / double(total));
    return own.body.size() <= own.limit ? count : 0;
  };
  CURL* curl = transfer.curl.get();
  curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
  curl_easy_setopt(curl, CURLOPT_MAXREDIRS, 5L);
  curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, 5L);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 100L);  // bytes a second, over ...
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, 15L);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &transfer);
  const CURLcode status = curl_easy_perform(curl);
  require(transfer.body.size() <= limit, "it is larger than the real file");
  require(status == CURLE_OK, "{}", curl_easy_strerror(status));
  return std::move(transfer.body);
}
#else
std::string fetch(const std::string&, std::size_t, const std::function<void(double)>&) {
  fail("this milgrad was built without libcurl");
}
#endif

}  // namespace

void download(const std::string& mirror, const KnownFile& file, const std::filesystem::path& folder,
              const std::function<void(double)>& on_progress) {
  const std::string name = fmt::format("{}.gz", file.name),
                    url = mirror + (mirror.ends_with('/') ? "" : "/") + name;
  io::naming_file(url, [&] {
    const std::string packed = fetch(url, file.bytes + 65536, on_progress);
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
