// New training bags from old ones. It uses only those bags and their bag labels.
#pragma once

#include <milgrad/datasets/bag.hpp>

namespace milgrad {

/// The largest random changes to an image. Scale, shear and shift are shares of its size.
struct Distortion {
  double degrees = 0, scale = 0, shear = 0, shift = 0;
  /// Mirror half of the images, left to right, and turn each by a random multiple of 90 degrees.
  bool mirror = false, quarter_turns = false;
  /// The deviation of each channel's change in contrast and in brightness, as a share of its own deviation.
  /// A stain varies between slides, so all the images get the same change.
  double stain = 0;
  bool operator==(const Distortion&) const = default;
};

/// Distorts each of [K, C, H, W] in its own way, drawn from this thread's generator. Edges are repeated.
Tensor distort(const Tensor& images, const Distortion& limits);

struct Augmentation {
  /// For images.
  Distortion distortion = {};
  /// For two classes: a negative bag is drawn anew from all the negative bags' instances.
  /// This assumes that a negative bag has no positive instance.
  bool redraw_negatives = false;
};

namespace detail {

/// The bag, with `count` of its instances drawn from this thread's generator, in their order.
Bag draw_instances(const Bag& bag, Index count);

class Augmenter {
 public:
  /// `bags` must outlive it.
  Augmenter(const Bags& bags, const Augmentation& options);
  /// A variation of bag i, with at most `most` instances if that is above 0. Its `read` draws from this
  /// thread's generator too.
  Bag operator()(Index i, Index most = 0) const;

 private:
  const Bags& bags_;
  Augmentation options_;

  std::vector<std::pair<const Bag*, Index>> negatives_;
};

}  // namespace detail
}  // namespace milgrad
