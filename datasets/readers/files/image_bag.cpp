// A bag of image files, or of the tiles of one.
#include <milgrad/datasets/readers/files/bag_files.hpp>
#include <milgrad/datasets/readers/files/image_file.hpp>
#include <milgrad/datasets/readers/sources/text.hpp>
#include <milgrad/tensor/io/files.hpp>
#include <milgrad/tensor/views.hpp>

namespace milgrad::app {
namespace {

void require_same_depth(const Raster& image, Folder& folder) {
  if (folder.image_bits == 0) folder.image_bits = 8 * image.type.bytes;
  require(8 * image.type.bytes == folder.image_bits,
          "it has {} bits a pixel, but the images before it have {}: their numbers are on different scales",
          8 * image.type.bytes, folder.image_bits);
}

/// One colour throughout or, as in Ilse et al., three quarters white. Only 8 bits say how bright white is.
bool is_blank_tile(const Raster& image, Index left, Index top, Index side) {
  const Index pixel = image.channels * image.type.bytes, colours = image.shape()[0];
  const unsigned char* corner = &image.bytes[top * image.row_bytes() + left * pixel];
  Index white = 0;
  bool is_flat = true;
  for (Index y = 0; y < side; ++y) {
    for (const unsigned char *own = corner + y * image.row_bytes(), *end = own + side * pixel; own < end;
         own += pixel) {
      is_flat = is_flat && std::equal(own, own + pixel, corner);
      white += image.type.bytes == 1 && *std::min_element(own, own + colours) > 220 ? 1 : 0;
    }
  }
  return is_flat || 4 * white >= 3 * side * side;
}

}  // namespace

std::vector<std::filesystem::path> images_of_bag(const std::filesystem::path& path) {
  std::vector<std::filesystem::path> images;
  std::string other;
  for (const std::filesystem::path& file : entries_of(path)) {
    if (is_image(file)) {
      images.push_back(file);
    } else {
      other = file.filename().string();
      if (is_dicom(file)) fail("{} is {}", other, foreign_format_advice(file, true));
    }
  }
  require(!images.empty() || other.empty(),
          "it has no PNG, JPEG, TIFF or BMP file, but {}. If that is a bag, give this folder as the data",
          in_quotes(other));
  return images;
}

Specimen read_image_bag(const std::vector<std::filesystem::path>& files, Folder& folder) {
  const Imaging imaging = folder.options.imaging;
  Specimen bag;
  Shape instance;
  for (const std::filesystem::path& file : files) {
    const std::string name = file.filename().string();
    require_utf8(name, "the name of an image");
    const Shape own = io::naming_file(name, [&] {
      const Raster header = read_image(file, true);
      require_same_depth(header, folder);
      return imaged_shape(header.shape(), imaging);
    });
    if (bag.instance_names.empty()) instance = own;
    if (own.without(0) != instance.without(0)) {
      fail("the images differ in size: {} is {}x{}, and {} is {}x{}; see {}", bag.instance_names[0],
           instance[2], instance[1], name, own[2], own[1], option::resize);
    }
    instance[0] = std::max(instance[0], own[0]);  // grey among colour becomes colour
    bag.instance_names.push_back(name);
  }
  bag.shape = bag_shape(instance.inserting(0, std::ssize(files)));
  bag.read = [files, instance, imaging](Index begin, Index end) {
    std::vector<Tensor> images;
    for (Index k = begin; k < end; ++k) {
      io::naming_file(files[k], [&] {
        const Raster image = read_image(files[k]);
        images.push_back(apply_imaging(image.crop(0, 0, image.shape().with(0, instance[0])), imaging));
        require(images.back().shape() == instance, "the file has changed since it was checked");
      });
    }
    return stack(images);
  };
  return bag;
}

Specimen read_tiled_bag(const std::filesystem::path& path, Folder& folder) {
  const Index side = folder.options.imaging.tile;
  const Raster image = read_image(path);
  require_same_depth(image, folder);
  require(std::min(image.width, image.height) >= side, "the image is {}x{}, less than one tile of {} {}",
          image.width, image.height, option::tile, side);
  if (image.width % side != 0 || image.height % side != 0)
    folder.reading.note_once("the right and lower edges that fill no whole tile are left out");
  std::vector<double> corners;  // x, y, x, y, ...
  for (Index y = 0; y + side <= image.height; y += side) {
    for (Index x = 0; x + side <= image.width; x += side) {
      if (!is_blank_tile(image, x, y, side)) corners.insert(corners.end(), {double(x), double(y)});
    }
  }
  Specimen bag;
  bag.shape = bag_shape({std::ssize(corners) / 2, image.shape()[0], side, side});
  if (corners.empty()) return bag;
  bag.coordinates = Tensor::from({bag.size(), 2}, corners);
  bag.tile_size = double(side);
  bag.tiled_images = {
      [path](Index most) { return io::naming_file(path, [&] { return read_image(path).picture(most); }); }};
  const auto whole = loading_once<Raster>([path, shape = image.shape()] {
    Raster again = io::naming_file(path, [&] { return read_image(path); });
    require(again.shape() == shape, "{}: the file has changed since it was checked", path.string());
    return again;
  });
  bag.read = [whole, corners, tile = bag.instance_shape()](Index begin, Index end) {
    std::vector<Tensor> tiles;
    for (Index k = begin; k < end; ++k)
      tiles.push_back(whole().crop(Index(corners[2 * k]), Index(corners[2 * k + 1]), tile));
    return stack(tiles);
  };
  return bag;
}

}  // namespace milgrad::app
