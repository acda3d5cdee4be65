#include <milgrad/tests/application.hpp>

#include <milgrad/datasets/readers/sources/download.hpp>
#include <milgrad/readers.hpp>
#include <milgrad/tests/datasets/loopback_server.hpp>

namespace {

std::string idx_file(const std::vector<std::uint32_t>& sizes, const std::string& values) {
  std::string bytes = {0, 0, 8, char(sizes.size())};
  for (const std::uint32_t size : sizes)
    bytes += {char(size >> 24), char(size >> 16), char(size >> 8), char(size)};
  return bytes + values;
}

void write_tiny_mnist(const Scratch& folder, const std::string& prefix, char separator) {
  for (const char* split : {"train", "t10k"}) {
    folder.write(fmt::format("{}{}-images{}idx3-ubyte", prefix, split, separator),
                 idx_file({2, 1, 2}, "abcd"));
    folder.write(fmt::format("{}{}-labels{}idx1-ubyte", prefix, split, separator), idx_file({2}, "\3\11"));
  }
}

}  // namespace

TEST_CASE("IDX files are found under their usual names") {
  const Scratch folder;
  write_tiny_mnist(folder, GENERATE("", "MNIST/raw/"), GENERATE('-', '.'));
  const Mnist mnist = load_mnist({.data = folder.path()});
  CHECK(mnist.name == "custom");
  CHECK(mnist.test.labels == std::vector{3, 9});
  CHECK(mnist.train.gather({1}).to_vector() == Values{'c', 'd'});
}

TEST_CASE("a wrong IDX file is refused with the cause") {
  const auto [bytes, message] = GENERATE(
      table<std::string, std::string>({{idx_file({2, 1, 2}, "abc"), "cut off"},
                                       {idx_file({2, 1, 2}, "abcde"), "longer than"},
                                       {idx_file({3, 1, 2}, "abcdef"), "3 images, but there are 2 labels"},
                                       {idx_file({2}, "ab"), "has 1 axes"},
                                       {idx_file({2'000'000'000, 28, 28}, "a"), "limit"},
                                       {"\x1f\x8b\x08\x08", "gzip file is cut off"},
                                       {"<html>", "not an IDX file"}}));
  const Scratch folder;
  write_tiny_mnist(folder, "", '-');
  folder.write("train-images-idx3-ubyte", bytes);
  CHECK_THROWS_WITH(load_mnist({.data = folder.path()}), Says(message));
}

TEST_CASE("the cache comes before the fallback, and with neither the error lists the ways") {
  const Scratch cache, fallback;
  setenv("XDG_CACHE_HOME", cache.path().c_str(), 1);
  unsetenv("MILGRAD_DATA");
  const MnistOptions options{.offline = true, .fallback = fallback.path()};
  CHECK_THROWS_WITH(load_mnist(options), Says("::data") && Says("::mirror") && Says("dataset-fashion-mnist"));
  write_tiny_mnist(fallback, "", '-');
  CHECK_THAT(load_mnist(options).notice, Says("Fashion-MNIST") && Says("To get the digits"));
  write_tiny_mnist(cache, "milgrad/mnist/", '-');
  CHECK(load_mnist(options).notice.empty());
}

#ifdef MILGRAD_WITH_CURL
TEST_CASE("a download gets its name only once it is verified") {
  const std::string packed("\x1f\x8b\x08\0\0\0\0\0\0\x03\x4b\x4c\x4a\x06\0\xc2\x41\x24\x35\x03\0\0\0",
                           23);  // "abc"
  const Scratch folder;
  setenv("no_proxy", "127.0.0.1", 1);
  const auto fetch = [&](const std::string& status, const std::string& body, std::uint32_t crc) {
    const LoopbackServer server([&](const std::string&) {
      return fmt::format("HTTP/1.1 {}\r\nContent-Length: 23\r\n\r\n{}", status, body);
    });
    app::download(server.url, {"file", 3, crc}, folder.path(), [](double) {});
  };
  CHECK_THROWS_AS(fetch("404 Not Found", packed, 0x352441c2), Error);
  CHECK_THROWS_AS(fetch("200 OK", packed.substr(0, 12), 0x352441c2), Error);
  CHECK_THROWS_WITH(fetch("200 OK", packed, 1), Says("checksum"));
  CHECK(std::filesystem::is_empty(folder.path()));
  fetch("200 OK", packed, 0x352441c2);
  CHECK(contents_of(folder / "file.gz") == packed);
}
#endif
