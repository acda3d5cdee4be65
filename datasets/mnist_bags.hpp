// MNIST-bags: a bag is a handful of images, and is positive if any of them shows the target digit.
#pragma once

#include <milgrad/datasets/bag.hpp>

namespace milgrad {

struct LabelledImages {
  Index height = 0, width = 0;
  std::shared_ptr<const std::vector<std::uint8_t>> pixels;
  std::vector<int> labels;

  /// [picks, 1, height, width], with the values as stored: 0 to 255
  Tensor gather(const std::vector<Index>& picks) const;
};

/// Of MNIST's pixels on that scale.
constexpr double mnist_mean = 0.1307 * 255, mnist_deviation = 0.3081 * 255;

struct MnistBagOptions {
  Index count = 200;
  int target = 9;
  /// A length is drawn from this normal distribution, rounded down, and at least 1.
  double mean_length = 10, length_deviation = 2;
  /// Every other bag is positive, as in the paper. If false, all instances are drawn uniformly.
  bool balanced = true;
  std::uint64_t seed = 1;
};

/// For each bag, which of the images it holds.
std::vector<std::vector<Index>> draw_mnist_bags(const LabelledImages& images, const MnistBagOptions& options);
/// Those bags, with their labels.
Bags make_mnist_bags(const LabelledImages& images, const MnistBagOptions& options = {});

}  // namespace milgrad
