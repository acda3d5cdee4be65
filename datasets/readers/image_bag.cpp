// A folder of PNG or JPEG files, in natural order. Values stay as stored (0 to 255, or to 65535); alpha is
// dropped.
#include <stb_image.h>

#include <milgrad/datasets/readers/reading.hpp>
#include <milgrad/datasets/readers/text.hpp>
#include <milgrad/tensor/io/files.hpp>

namespace milgrad::detail {
namespace {

/// [channels, height, width], from the header alone.
Shape image_shape(const std::filesystem::path& path) {
  open_file(path);  // for its messages
  int width = 0, height = 0, channels = 0;
  require(stbi_info(path.c_str(), &width, &height, &channels) != 0,
          "not a PNG or JPEG image, or a damaged one");
  return {channels >= 3 ? 3 : 1, height, width};
}

template <class Pixel, class Load>
void decode_image(const std::filesystem::path& path, Load load, const Shape& shape, float* to) {
  int width = 0, height = 0, stored_channels = 0;
  const Index channels = shape[0], area = shape[1] * shape[2];
  const std::unique_ptr<Pixel, void (*)(void*)> pixels(
      load(path.c_str(), &width, &height, &stored_channels, int(channels)), stbi_image_free);
  require(pixels != nullptr && height == shape[1] && width == shape[2], "the image is damaged or cut off");
  for (Index c = 0; c < channels; ++c) {
    for (Index i = 0; i < area; ++i) to[c * area + i] = pixels.get()[i * channels + c];
  }
}

}  // namespace

Bag read_image_bag(const std::filesystem::path& folder, int& bits) {
  Bag bag;
  Shape instance;
  std::string advice;
  for (const std::filesystem::path& path : entries_of(folder)) {
    const std::string name = path.filename().string();
    if (!is_one_of(extension_of(path), ".png .jpg .jpeg")) {
      if (is_one_of(extension_of(path), ".dcm .tif .tiff .bmp"))
        fail("{} is {}", name, foreign_format_advice(path));
      advice =
          fmt::format("it has no PNG or JPEG file, but {}. If that is a bag, give this folder as the data",
                      in_quotes(name));
      continue;
    }
    require_utf8(name, "the name of an image");
    const Shape own = naming_file(name, [&] { return image_shape(path); });
    const int own_bits = stbi_is_16_bit(path.c_str()) != 0 ? 16 : 8;
    if (bits == 0) bits = own_bits;
    require(own_bits == bits,
            "{} has {} bits a pixel, but the images before it have {}: their numbers are on different scales",
            name, own_bits, bits);
    if (bag.instance_names.empty()) instance = own;
    if (own.without(0) != instance.without(0)) {
      fail("the images differ in size: {} is {}x{}, and {} is {}x{}", bag.instance_names[0], instance[2],
           instance[1], name, own[2], own[1]);
    }
    instance[0] = std::max(instance[0], own[0]);  // grey among colour becomes colour
    bag.instance_names.push_back(name);
  }
  require(!bag.instance_names.empty() || advice.empty(), "{}", advice);
  bag.shape = bag_shape(instance.inserting(0, std::ssize(bag.instance_names)));
  bag.read = [folder, instance, names = bag.instance_names](Index begin, Index end) {
    Tensor images = Tensor::empty(instance.inserting(0, end - begin));
    for (Index k = begin; k < end; ++k) {
      const std::filesystem::path path = folder / names[k];
      float* to = images.mutable_data<float>() + (k - begin) * instance.count();
      naming_file(path, [&] {
        stbi_is_16_bit(path.c_str()) != 0 ? decode_image<stbi_us>(path, stbi_load_16, instance, to)
                                          : decode_image<stbi_uc>(path, stbi_load, instance, to);
      });
    }
    return images;
  };
  return bag;
}

}  // namespace milgrad::detail
