// A folder of PNG or JPEG files, in natural order.
#include <milgrad/datasets/readers/files/bag_files.hpp>
#include <milgrad/datasets/readers/files/image_file.hpp>
#include <milgrad/datasets/readers/text.hpp>
#include <milgrad/tensor/io/files.hpp>

namespace milgrad::detail {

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
    const auto [stored, bits] = naming_file(name, [&] { return read_image_header(file); });
    const Shape own = imaged_shape(stored, imaging);
    if (folder.image_bits == 0) folder.image_bits = bits;
    require(bits == folder.image_bits,
            "{} has {} bits a pixel, but the images before it have {}: their numbers are on different scales",
            name, bits, folder.image_bits);
    if (bag.instance_names.empty()) instance = own;
    if (own.without(0) != instance.without(0)) {
      fail("the images differ in size: {} is {}x{}, and {} is {}x{}; see {}", bag.instance_names[0],
           instance[2], instance[1], name, own[2], own[1], option::resize);
    }
    instance[0] = std::max(instance[0], own[0]);  // grey among colour becomes colour
    bag.instance_names.push_back(name);
  }
  require(!bag.instance_names.empty() || advice.empty(), "{}", advice);
  bag.shape = bag_shape(instance.inserting(0, std::ssize(bag.instance_names)));
  bag.read = [path, instance, imaging, names = bag.instance_names](Index begin, Index end) {
    Tensor images = Tensor::empty(instance.inserting(0, end - begin));
    for (Index k = begin; k < end; ++k) {
      naming_file(path / names[k], [&] {
        const Tensor image = apply_imaging(read_image(path / names[k], instance[0]), imaging);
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
