// What `mnist`, `reproduce` and `bench` share.
#pragma once

#include <milgrad/apps/cli/commands/commands.hpp>

namespace milgrad::app {

inline Mnist load_images(const Flags& flags) {
  Progress progress;
  MnistOptions options = flags.mnist;
  std::string current;
  options.on_download = [&](const std::string& file, double done) {
    if (file != current) progress.announce("downloading " + (current = file), done);
    progress.show(done);
  };
  Mnist images = load_mnist(options);
  if (!images.notice.empty()) warn(images.notice);
  return images;
}

/// The training bags, from the training images, and the test bags, from the test images.
inline std::pair<Dataset, Dataset> sample_bags(const Mnist& images, MnistBagOptions options, Index test_count,
                                               std::uint64_t seed) {
  Random seeds(seed, 0);
  options.seed = seeds.bits();
  Dataset train{make_mnist_bags(images.train, options)};
  options.seed = seeds.bits();
  options.count = test_count;
  Dataset test{make_mnist_bags(images.test, options)};
  for (std::size_t b = 0; const std::vector<Index>& picks : draw_mnist_bags(images.test, options)) {
    Details& details = test.details[test.bags[b++].id];
    for (const Index pick : picks) {
      details.instance_names.push_back(std::to_string(images.test.labels[pick]));
      details.instance_labels.push_back(int(images.test.labels[pick] == options.target));
    }
  }
  return {std::move(train), std::move(test)};
}

inline Normalization mnist_normalization() {
  return {Tensor::full({1, 1, 1}, mnist_mean), Tensor::full({1, 1, 1}, mnist_deviation)};
}

inline std::string dataset_title(const Mnist& images) {
  return images.name == "mnist"           ? "MNIST"
         : images.name == "fashion-mnist" ? "Fashion-MNIST"
         : images.name == "drawn"         ? "drawn digits"
                                          : "your IDX images";
}

}  // namespace milgrad::app
