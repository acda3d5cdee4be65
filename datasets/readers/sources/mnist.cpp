#include <milgrad/datasets/readers/sources/mnist.hpp>

#include <zlib.h>

#include <optional>

#include <milgrad/datasets/readers/cohort/option_name.hpp>
#include <milgrad/datasets/readers/sources/download.hpp>
#include <milgrad/datasets/readers/sources/drawn_digits.hpp>
#include <milgrad/datasets/readers/sources/idx.hpp>
#include <milgrad/tensor/io/files.hpp>

namespace milgrad {
namespace {

constexpr std::array<app::KnownFile, 4> mnist_files = {{{"train-images-idx3-ubyte", 47040016, 0xe9f4d8b3},
                                                        {"train-labels-idx1-ubyte", 60008, 0xe0cb4ad2},
                                                        {"t10k-images-idx3-ubyte", 7840016, 0x91373bdf},
                                                        {"t10k-labels-idx1-ubyte", 10008, 0x4ab9eff9}}};

// The CRC-32 of the training labels, the test labels and the test pixels, without their headers.
using Checksums = std::array<uLong, 3>;
constexpr Checksums digit_checksums = {0xba07e8ef, 0xee8604d9, 0xe4ca5f57},
                    fashion_checksums = {0x2ed6e46a, 0x242bc73f, 0x12728439};

std::filesystem::path cache_folder() {
  const std::string base = app::environment("XDG_CACHE_HOME");
  return (base.empty() ? std::filesystem::path(app::environment("HOME")) / ".cache"
                       : std::filesystem::path(base)) /
         "milgrad" / "mnist";
}

std::optional<std::filesystem::path> find_idx(const std::filesystem::path& folder, const std::string& name) {
  const std::string dotted = std::string(name).replace(name.find("-idx"), 1, ".");
  for (const char* below : {"", "MNIST/raw", "raw", "FashionMNIST/raw"}) {
    for (const std::string& spelling : {name, dotted, name + ".gz", dotted + ".gz"}) {
      std::error_code absent;
      if (std::filesystem::is_regular_file(folder / below / spelling, absent))
        return folder / below / spelling;
    }
  }
  return std::nullopt;
}

Mnist read_mnist(const std::filesystem::path& folder) {
  std::array<app::IdxArray, 4> arrays;
  for (std::size_t i = 0; i < 4; ++i) {
    const auto path = find_idx(folder, mnist_files[i].name);
    require(path.has_value(), "{}: {} is not there, gzipped or not", folder.string(), mnist_files[i].name);
    arrays[i] =
        io::naming_file(*path, [&] { return app::read_idx(app::open_bytes(*path), i % 2 == 0 ? 3 : 1); });
  }
  require(arrays[0].shape.without(0) == arrays[2].shape.without(0),
          "{}: the training images are {}, but the test images {}", folder.string(),
          arrays[0].shape.without(0), arrays[2].shape.without(0));
  const auto crc = [&](std::size_t i) {
    return crc32_z(0, arrays[i].values.data(), arrays[i].values.size());
  };
  const Checksums checksums = {crc(1), crc(3), crc(2)};
  const auto split = [&](std::size_t i) {
    const Shape& shape = arrays[i].shape;
    const std::vector<std::uint8_t>& labels = arrays[i + 1].values;
    require(shape[0] == std::ssize(labels), "{}: {} has {} images, but there are {} labels", folder.string(),
            mnist_files[i].name, shape[0], labels.size());
    return LabelledImages{shape[1],
                          shape[2],
                          std::make_shared<std::vector<std::uint8_t>>(std::move(arrays[i].values)),
                          {labels.begin(), labels.end()}};
  };
  return {split(0), split(2),
          checksums == digit_checksums     ? "mnist"
          : checksums == fashion_checksums ? "fashion-mnist"
                                           : "custom",
          ""};
}

/// Why the cache is still incomplete; empty if it is complete now.
std::string fill_cache(const MnistOptions& options) {
  for (const app::KnownFile& file : mnist_files) {
    if (find_idx(cache_folder(), file.name)) continue;
    if (options.offline || app::is_offline()) return "offline mode is on";
    try {
      app::download(options.mirror, file, cache_folder(), [&](double done) {
        if (options.on_download) options.on_download(file.name, done);
      });
    } catch (const std::runtime_error& error) {
      return fmt::format("the download failed: {}", error.what());
    }
  }
  return "";
}

}  // namespace

Mnist load_mnist(const MnistOptions& options) {
  const std::filesystem::path given =
      options.data.empty() ? std::filesystem::path(app::environment("MILGRAD_DATA")) : options.data;
  if (!given.empty()) return read_mnist(given);
  const std::string reason = fill_cache(options);
  if (reason.empty()) return read_mnist(cache_folder());

  const std::string ways =
      fmt::format("run again online (or with {} URL), or give {} a folder with the four IDX files",
                  app::OptionName{"MnistOptions::mirror"}, app::OptionName{"MnistOptions::data"});
  const bool has_fallback = find_idx(options.fallback, mnist_files[0].name).has_value();
  require(has_fallback || options.fallback == MnistOptions().fallback,
          "MNIST is not in {}, and {}. To get it, {}. For a stand-in, install Debian's dataset-fashion-mnist",
          cache_folder().string(), reason, ways);
  Mnist mnist = has_fallback ? read_mnist(options.fallback)
                             : Mnist{app::draw_digits(10'000, 1), app::draw_digits(5'000, 2), "drawn", ""};
  mnist.notice = fmt::format(
      "This run uses {}, because MNIST is not in the cache and {}. To get the digits of MNIST, {}.",
      has_fallback ? "Fashion-MNIST (clothes, not digits)"
                   : "digits that milgrad drew (not real handwriting)",
      reason, ways);
  return mnist;
}

}  // namespace milgrad
