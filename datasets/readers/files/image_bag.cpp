// A bag of image files, or of the tiles of one.
#include <milgrad/datasets/readers/encoders/encoding.hpp>
#include <milgrad/datasets/readers/files/bag_files.hpp>
#include <milgrad/datasets/readers/files/image_file.hpp>
#include <milgrad/datasets/readers/sources/text.hpp>
#include <milgrad/tensor/views.hpp>

namespace milgrad::app {
namespace {

void require_depth(const Raster& image, Index bits) {
  require(8 * image.type.bytes == bits,
          "it has {} bits a pixel, but the images before it have {}: their numbers are on different scales",
          8 * image.type.bytes, bits);
}

void require_same_depth(const Raster& image, Folder& folder) {
  if (folder.image_bits == 0) folder.image_bits = 8 * image.type.bytes;
  require_depth(image, folder.image_bits);
}

/// It has one colour, or nothing but white. Only 8 bits say how bright white is.
bool is_blank_tile(const Raster& image, Index left, Index top, const Imaging& imaging) {
  const Index side = imaging.tile, pixel = image.channels * image.type.bytes;
  const unsigned char* corner = &image.bytes[top * image.row_bytes() + left * pixel];
  const Index most_dark = imaging.drops_white_tiles ? side * side / 4 : 0;
  Index dark = 0;
  bool is_flat = true;
  for (Index y = 0; y < side && (is_flat || dark <= most_dark); ++y) {
    for (const unsigned char *own = corner + y * image.row_bytes(), *end = own + side * pixel; own < end;
         own += pixel) {
      is_flat = is_flat && std::equal(own, own + pixel, corner);
      dark += image.type.bytes == 1 && *std::min_element(own, own + pixel) > 220 ? 0 : 1;
    }
  }
  return is_flat || dark <= most_dark;
}

}  // namespace

Specimen read_image_bag(const Paths& paths, Folder& folder) {
  const Imaging& imaging = folder.options.imaging;
  const std::vector<WatchedFile> files(paths.begin(), paths.end());
  Specimen bag;
  Shape instance;
  bool may_differ = false, do_differ = false;  // in size
  for (const WatchedFile& file : files) {
    bag.instance_names.push_back(file.path.filename().string());
    require_utf8(bag.instance_names.back(), "the name of an image");
    // Grey among colour becomes colour. What has to be equal is compared when the pixels are read.
    if (instance.rank() > 0 && instance[0] > 1 && !may_differ) continue;
    io::naming_file(bag.instance_names.back(), [&] {
      const Raster header = read_image_header(file.path, imaging);
      require_same_depth(header, folder);
      const Shape own = imaged_shape(header.shape(), imaging);
      if (instance.rank() == 0) instance = own;
      may_differ = is_for_encoder(instance, folder.options);
      do_differ = do_differ || (may_differ && own.without(0) != instance.without(0));
      if (header.channels == 3) instance[0] = 3;
    });
  }
  if (do_differ) instance = {instance[0], encoder_side, encoder_side};
  bag.shape = bag_shape(instance.inserting(0, std::ssize(files)));
  bag.read = [files, instance, imaging, do_differ, bits = folder.image_bits](Index begin, Index end) {
    const std::string first = files[0].path.filename().string();
    Tensor images = Tensor::empty(instance.inserting(0, end - begin));
    for (Index k = begin; k < end; ++k) {
      const Tensor pixels = files[k].reading([&] {
        const Raster image = read_image(files[k].path, imaging);
        require_depth(image, bits);
        require(image.channels == instance[0] || (image.channels == 1 && instance[0] == 3),
                "it has {}, but {} has {}", counted(image.channels, "channel"), first, instance[0]);
        const Shape shape = image.shape().with(0, instance[0]);
        require(do_differ || imaged_shape(shape, imaging) == instance,
                "the images differ in size: this is {}x{}, and {} is {}x{}; see {}", image.width,
                image.height, first, instance[2], instance[1], option::resize);
        Tensor own = apply_imaging(image.crop(0, 0, shape), imaging);
        if (!do_differ) return own;
        const bool has_bytes = bits == 8 && image.type.kind == io::StoredType::unsigned_integer;
        return has_bytes ? resized_for_encoder(reshape(own, shape.inserting(0, 1))).contiguous()
                         : resized(own, encoder_side, encoder_side);
      });
      std::copy_n(pixels.data<float>(), pixels.count(),
                  images.mutable_data<float>() + (k - begin) * pixels.count());
    }
    return images;
  };
  return bag;
}

Specimen read_tiled_bag(const WatchedFile& file, Folder& folder, Record& record) {
  const Imaging& imaging = folder.options.imaging;
  const Index side = imaging.tile;
  const Raster image = read_image(file.path, imaging);
  require_same_depth(image, folder);
  require(std::min(image.width, image.height) >= side, "the image is {}x{}, less than one tile of {} {}",
          image.width, image.height, option::tile, side);
  std::vector<double> corners;  // x, y, x, y, ...
  for (Index y = 0; y < image.height; y += side) {
    for (Index x = 0; x < image.width; x += side) {
      if (x + side > image.width || y + side > image.height) {
        ++record.edge_tiles;
      } else if (is_blank_tile(image, x, y, imaging)) {
        ++record.blank_tiles;
      } else {
        corners.insert(corners.end(), {double(x), double(y)});
      }
    }
  }
  Specimen bag;
  bag.shape = bag_shape({std::ssize(corners) / 2, image.channels, side, side});
  if (corners.empty()) return bag;
  bag.coordinates = Tensor::from({bag.size(), 2}, corners);
  bag.tile_size = double(side);
  const auto load = [file, imaging] { return file.reading([&] { return read_image(file.path, imaging); }); };
  bag.tiled_images = {[load](Index most) { return load().picture(most); }};
  bag.read = [whole = loading_once<Raster>(load), corners, tile = bag.instance_shape()](Index begin,
                                                                                        Index end) {
    std::vector<Tensor> tiles;
    for (Index k = begin; k < end; ++k)
      tiles.push_back(whole().crop(Index(corners[2 * k]), Index(corners[2 * k + 1]), tile));
    return stack(tiles);
  };
  return bag;
}

}  // namespace milgrad::app
