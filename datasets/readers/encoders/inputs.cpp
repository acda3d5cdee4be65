// From a bag's numbers to the pixels that an encoder was trained on.
#include <cmath>

#include <milgrad/autograd/ops/interpolate.hpp>
#include <milgrad/datasets/hash.hpp>
#include <milgrad/datasets/readers/encoders/encoding.hpp>
#include <milgrad/datasets/summary.hpp>
#include <milgrad/tensor/elementwise.hpp>
#include <milgrad/tensor/views.hpp>

namespace milgrad {
namespace {

using app::encoder_side;

/// The numbers that become 0 and 255.
struct PixelRange {
  double black, white;
};

/// It looks at no other bag, so that a bag's features are the same in any company.
PixelRange pixel_range(const Bag& images, const Imaging& imaging) {
  if (imaging.window_width > 0)
    return {imaging.window_centre - imaging.window_width / 2,
            imaging.window_centre + imaging.window_width / 2};
  const FeatureStatistics& channels = summary_of(images).channels;
  const double low = std::ranges::min(channels.low), high = std::ranges::max(channels.high);
  if (low < 0) return {low, std::max(high, 1.0)};  // standardised numbers, or Hounsfield units
  if (high < 2) return {0, std::max(high, 1.0)};   // floats from 0 to 1
  if (high >= 32768) return {0, std::max(high, 65535.0)};
  return {0, std::max(high, 255.0)};  // 8 bits; or a camera's 10 to 15, which seldom fill their range
}

}  // namespace

Tensor app::resized_for_encoder(Tensor pixels) {
  for (const Size2d size : {Size2d(pixels.size(2), encoder_side), Size2d(encoder_side)}) {
    if (size == Size2d(pixels.size(2), pixels.size(3))) continue;
    const Tensor exact = interpolate(pixels, size, {.mode = "bicubic", .antialias = true});
    pixels = map(exact, []<class T>(T value) { return std::floor(std::clamp<T>(value, 0, 255) + T(0.5)); });
  }
  return pixels;
}

Dataset app::summarised_images(Dataset images) {
  for (const Bag& bag : images.bags) {
    require(bag.shape.rank() == 4, "a pretrained encoder needs images, but bag '{}' has instances of {}",
            bag.id, bag.instance_shape());
    require(
        bag.shape[1] == 1 || bag.shape[1] == 3,
        "a pretrained encoder takes grey or colour images, of 1 or 3 channels, but those of bag '{}' have {}",
        bag.id, bag.shape[1]);
  }
  images.bags = summarised(std::move(images.bags));
  return images;
}

std::string app::features_stamp(const std::string& checksum, const Bag& images, const Imaging& imaging) {
  const PixelRange range = pixel_range(images, imaging);
  const std::string all = fmt::format("{} {} {} {} {}", checksum, summary_of(images).hash, images.shape,
                                      range.black, range.white);
  return fmt::format("{:016x}", hash_bytes(all));
}

Bags encoder_inputs(const Dataset& images) {
  Bags bags = app::summarised_images(images).bags;
  for (Bag& bag : bags) {
    const PixelRange range = pixel_range(bag, images.imaging);
    bag.shape = {bag.size(), 3, encoder_side, encoder_side};
    bag.read = [read = bag.read, range, shape = bag.shape](Index begin, Index end) {
      const auto black = float(range.black), factor = float(255 / (range.white - range.black));
      const Tensor pixels = map(read(begin, end).to(DType::float32), [=]<class T>(T value) {
        return std::clamp<T>((value - black) * factor, 0, 255);
      });
      return broadcast_to(app::resized_for_encoder(pixels), shape.with(0, end - begin)).contiguous();
    };
  }
  return bags;
}

}  // namespace milgrad
