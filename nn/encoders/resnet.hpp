// He et al., "Deep Residual Learning for Image Recognition", CVPR 2016, with the parameter names of timm and
// torchvision. As in both, a bottleneck's stride is in its 3 x 3 convolution.
#pragma once

#include <array>

#include <milgrad/nn/norm_layers.hpp>

namespace milgrad {

/// The default is ResNet-18. ResNet-50 is `{.blocks = {3, 4, 6, 3}, .bottleneck = true}`.
struct ResNetConfig {
  /// For each of the four stages, as in the paper's table 1.
  std::array<Index, 4> blocks = {2, 2, 2, 2}, channels = {64, 128, 256, 512};
  /// A bottleneck gives four times its stage's channels.
  bool bottleneck = false;
  /// A bottleneck's 3 x 3 convolution has so many groups (ResNeXt), each of base_width / 64 times the stage's
  /// channels.
  Index groups = 1, base_width = 64;

  /// Of the features.
  Index width() const { return channels[3] * (bottleneck ? 4 : 1); }
};

/// Without the classifier: [N, 3, H, W] -> [N, config.width()]
struct ResNet : Layer {
  explicit ResNet(const ResNetConfig& sizes = {});
  Variable forward(const Variable& x) const override;
  bool treats_instances_apart() const override;
  std::shared_ptr<Module> rebuild() const override { return std::make_shared<ResNet>(config); }

  const ResNetConfig config;
  Conv2d& conv1;
  BatchNorm& bn1;
  Sequential &layer1, &layer2, &layer3, &layer4;
};

}  // namespace milgrad
