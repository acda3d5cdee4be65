#include <milgrad/datasets/mnist_bags.hpp>

#include <cmath>

#include <milgrad/tensor/random.hpp>

namespace milgrad {
namespace {

constexpr double max_sampled_instances = 5e7;

/// Of `size` uniform draws that hold a target, where the first one lies: P(i) is proportional to (1 -
/// rate)^i. Drawing it directly takes no retries, however rare the target is.
Index first_target(Index size, double rate, Random& random) {
  const double any_target = 1 - std::pow(1 - rate, size);
  return std::min(size - 1, Index(std::log1p(-random.uniform() * any_target) / std::log1p(-rate)));
}

}  // namespace

Tensor LabelledImages::gather(const std::vector<Index>& picks) const {
  Tensor images = Tensor::empty({std::ssize(picks), 1, height, width});
  float* to = images.mutable_data<float>();
  for (const Index pick : picks) {
    require(pick >= 0 && pick < Index(pixels->size()) / (height * width), "gather: there is no image {}",
            pick);
    to = std::copy_n(pixels->data() + pick * height * width, height * width, to);
  }
  return images;
}

std::vector<std::vector<Index>> draw_mnist_bags(const LabelledImages& images,
                                                const MnistBagOptions& options) {
  require(options.count >= 1 && options.mean_length > 0 && options.length_deviation >= 0,
          "the number of bags and their mean length must be positive, and its deviation not negative");
  require(
      double(options.count) * (options.mean_length + options.length_deviation + 10) <= max_sampled_instances,
      "{} bags of about {} images are too many: the limit is {:.0f} images in all", options.count,
      options.mean_length + options.length_deviation, max_sampled_instances);
  const Index total = std::ssize(images.labels);
  std::vector<Index> targets, others;
  for (Index i = 0; i < total; ++i) (images.labels[i] == options.target ? targets : others).push_back(i);
  require(!targets.empty(), "no image has the target label {}", options.target);
  require(!others.empty(), "every image has the target label {}, so no bag can be negative", options.target);

  Random random(options.seed);
  std::vector<std::vector<Index>> bags;
  for (Index b = 0; b < options.count; ++b) {
    const Index size =
        std::max<Index>(1, Index(std::floor(random.normal(options.mean_length, options.length_deviation))));
    std::vector<Index>& picks = bags.emplace_back(size);
    for (Index& pick : picks) pick = random.below(total);
    if (options.balanced) {
      const Index first =
          b % 2 == 0 ? first_target(size, double(targets.size()) / double(total), random) : size;
      for (Index i = 0; i < first; ++i) picks[i] = others[random.below(std::ssize(others))];
      if (first < size) picks[first] = targets[random.below(std::ssize(targets))];
    }
  }
  return bags;
}

Bags make_mnist_bags(const LabelledImages& images, const MnistBagOptions& options) {
  const auto pixels =
      std::make_shared<LabelledImages>(LabelledImages{images.height, images.width, images.pixels, {}});
  Bags bags;
  for (const std::vector<Index>& picks : draw_mnist_bags(images, options)) {
    Bag& bag = bags.emplace_back();
    bag.id = std::to_string(bags.size() - 1);
    bag.label = int(
        std::any_of(picks.begin(), picks.end(), [&](Index i) { return images.labels[i] == options.target; }));
    bag.shape = {std::ssize(picks), 1, images.height, images.width};
    bag.read = [pixels, picks](Index begin, Index end) {
      return pixels->gather({picks.begin() + begin, picks.begin() + end});
    };
  }
  return bags;
}

}  // namespace milgrad
