// A folder of PNG or JPEG files, in natural order. Values stay as stored, and alpha is dropped.
#include <stb_image.h>
#include <zlib.h>

#include <milgrad/datasets/readers/files/bag_files.hpp>
#include <milgrad/datasets/readers/text.hpp>
#include <milgrad/tensor/io/files.hpp>

namespace milgrad::detail {
namespace {

/// [channels, height, width], from the header alone.
Shape image_shape(const std::filesystem::path& path) {
  const Index bytes = [&] {
    std::ifstream in = open_file(path);
    return stream_size(in);
  }();
  int width = 0, height = 0, channels = 0;
  require(stbi_info(path.c_str(), &width, &height, &channels) != 0,
          "not a PNG or JPEG image, or a damaged one");
  require(std::max(width, height) <= 2 * max_image_side && bytes < 1 << 30,
          "the image is {}x{} in {} bytes, past the limit of {} pixels a side or 1 GiB", width, height, bytes,
          2 * max_image_side);
  return {channels >= 3 ? 3 : 1, height, width};
}

/// stb_image tests no checksum. After 8 bytes, a PNG is a list of chunks: length, type, data and CRC.
bool is_whole_png(std::string_view bytes) {
  const auto number_at = [&](std::size_t at) {
    std::size_t number = 0;
    for (const unsigned char byte : bytes.substr(at, 4)) number = number << 8 | byte;
    return number;
  };
  for (std::size_t at = 8; at + 12 + number_at(at) <= bytes.size(); at += 12 + number_at(at)) {
    const std::string_view chunk = bytes.substr(at + 4, 4 + number_at(at));
    if (crc32_z(0, reinterpret_cast<const Bytef*>(chunk.data()), chunk.size()) !=
        number_at(at + 4 + chunk.size()))
      return false;
    if (chunk.starts_with("IEND")) return true;
  }
  return false;
}

template <class Pixel, class Load>
Tensor decode_image(const std::string& bytes, Load load, Index channels) {
  int width = 0, height = 0, stored_channels = 0;
  const std::unique_ptr<Pixel, void (*)(void*)> pixels(
      load(reinterpret_cast<const stbi_uc*>(bytes.data()), int(bytes.size()), &width, &height,
           &stored_channels, int(channels)),
      stbi_image_free);
  require(pixels != nullptr, "the image is damaged or cut off");
  Tensor image = Tensor::empty({channels, height, width});
  float* to = image.mutable_data<float>();
  const Index area = Index{height} * width;
  for (Index c = 0; c < channels; ++c) {
    for (Index i = 0; i < area; ++i) to[c * area + i] = pixels.get()[i * channels + c];
  }
  return image;
}

Tensor read_image(const std::filesystem::path& path, int bits, Index channels) {
  std::ifstream in = open_file(path);
  const std::string bytes = read_at(in, 0, stream_size(in));
  require(!bytes.starts_with("\x89PNG") || is_whole_png(bytes),
          "the image is damaged or cut off: its checksum is wrong");
  return bits == 16 ? decode_image<stbi_us>(bytes, stbi_load_16_from_memory, channels)
                    : decode_image<stbi_uc>(bytes, stbi_load_from_memory, channels);
}

}  // namespace

Bag read_image_bag(const std::filesystem::path& path, Folder& folder) {
  const Imaging imaging = folder.options.imaging;
  Bag bag;
  Shape instance;
  std::string advice;
  for (const std::filesystem::path& file : entries_of(path)) {
    const std::string name = file.filename().string();
    if (!is_one_of(extension_of(file), ".png .jpg .jpeg")) {
      if (is_one_of(extension_of(file), ".tif .tiff .bmp") || is_dicom(file))
        fail("{} is {}", name, foreign_format_advice(file, true));
      advice =
          fmt::format("it has no PNG or JPEG file, but {}. If that is a bag, give this folder as the data",
                      in_quotes(name));
      continue;
    }
    require_utf8(name, "the name of an image");
    const Shape own = imaged_shape(naming_file(name, [&] { return image_shape(file); }), imaging);
    const int bits = stbi_is_16_bit(file.c_str()) != 0 ? 16 : 8;
    if (folder.image_bits == 0) folder.image_bits = bits;
    require(bits == folder.image_bits,
            "{} has {} bits a pixel, but the images before it have {}: their numbers are on different scales",
            name, bits, folder.image_bits);
    if (bag.instance_names.empty()) instance = own;
    if (own.without(0) != instance.without(0)) {
      fail("the images differ in size: {} is {}x{}, and {} is {}x{}; see Imaging::resize",
           bag.instance_names[0], instance[2], instance[1], name, own[2], own[1]);
    }
    instance[0] = std::max(instance[0], own[0]);  // grey among colour becomes colour
    bag.instance_names.push_back(name);
  }
  require(!bag.instance_names.empty() || advice.empty(), "{}", advice);
  bag.shape = bag_shape(instance.inserting(0, std::ssize(bag.instance_names)));
  bag.read = [path, instance, imaging, bits = folder.image_bits, names = bag.instance_names](Index begin,
                                                                                             Index end) {
    Tensor images = Tensor::empty(instance.inserting(0, end - begin));
    for (Index k = begin; k < end; ++k) {
      naming_file(path / names[k], [&] {
        const Tensor image = apply_imaging(read_image(path / names[k], bits, instance[0]), imaging);
        require(image.shape() == instance, "the file has changed since it was checked");
        std::copy_n(image.data<float>(), image.count(),
                    images.mutable_data<float>() + (k - begin) * image.count());
      });
    }
    return images;
  };
  return bag;
}

}  // namespace milgrad::detail
