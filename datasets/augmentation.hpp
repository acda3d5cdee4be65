// New training bags from old ones. It uses only those bags and their bag labels.
#pragma once

#include <milgrad/datasets/bag.hpp>
#include <milgrad/datasets/distortion.hpp>

namespace milgrad {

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
