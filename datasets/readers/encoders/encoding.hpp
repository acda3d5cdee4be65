// What `encode_bags`, `extract_features` and the readers of images share.
#pragma once

#include <milgrad/datasets/readers/encoders/pretrained.hpp>

namespace milgrad::app {

constexpr Index encoder_side = 224;

/// To that side, as Pillow does it: across, then down, and each time to whole numbers.  pixels: [K, C, H, W],
/// 0 to 255
Tensor resized_for_encoder(Tensor pixels);

/// The same for a bag whose features are the same: it covers the encoder's checksum, the pixels and their
/// range. The bag has a summary.
std::string features_stamp(const std::string& checksum, const Bag& images, const Imaging& imaging);

/// The `read` of an encoded bag.
struct EncodedRead {
  Tensor operator()(Index begin, Index end) const { return read(begin, end); }

  std::function<Tensor(Index, Index)> read;
  std::string checksum, stamp;
};

/// The same data, with a summary for each bag. An Error unless they are grey or colour images.
Dataset summarised_images(Dataset images);

}  // namespace milgrad::app
