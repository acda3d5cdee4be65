// A small residual encoder: He et al., "Deep Residual Learning for Image Recognition", CVPR 2016.
// It has no normalisation: a batch norm would let a bag's instances see each other. Instead each block starts
// as the identity, as in Zhang et al., "Fixup Initialization", ICLR 2019.
#include <milgrad/autograd/ops/arithmetic.hpp>
#include <milgrad/nn/mil/architecture.hpp>

namespace milgrad {
namespace {

Conv2d contrast_filters(Index inputs, Index outputs, Index side) {
  Conv2d conv(inputs, outputs, side, 1, side / 2);
  detail::centre_filters(conv);
  return conv;
}

/// relu(x + conv(relu(conv(x))))
struct ResidualBlock : Layer {
  Conv2d &first, &second;
  explicit ResidualBlock(Index channels)
      : first(add_module("first", contrast_filters(channels, channels, 3))),
        second(add_module("second", Conv2d(channels, channels, 3, 1, 1))) {
    for (const Variable& each : second.parameters()) Tensor(each.value()).assign(Tensor::zeros({}));
  }
  Variable forward(const Variable& x) const override { return relu(x + second(relu(first(x)))); }
  bool treats_instances_apart() const override { return true; }
  std::shared_ptr<Module> rebuild() const override {
    return std::make_shared<ResidualBlock>(first.bias.size(0));
  }
};

}  // namespace

/// Each stage halves the sides, until none is over 4 or one is 1. The stages have 16, 32, then 64 channels.
Index detail::add_resnet(Sequential& encoder, const Shape& image) {
  Index channels = image[0], longer = std::max(image[1], image[2]), shorter = std::min(image[1], image[2]);
  require(shorter >= 2, "images of {}x{} are too small for the convolutions", image[1], image[2]);
  require_weights_within_limit({64, channels, 5, 5});
  do {
    longer /= 2;
    shorter /= 2;
    const bool is_first = encoder.size() == 0;
    const Index filters = is_first ? 16 : std::min<Index>(64, 2 * channels);
    encoder.add(contrast_filters(channels, filters, is_first ? 5 : 3), ReLU(), MaxPool2d(2));
    if (longer <= 64) encoder.add(ResidualBlock(filters));  // on larger maps it would take most of the time
    channels = filters;
  } while (longer > 4 && shorter > 1);
  encoder.add(AdaptiveMaxPool2d(1), Flatten());
  return channels;
}

}  // namespace milgrad
