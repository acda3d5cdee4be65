#include <milgrad/nn/encoders/resnet.hpp>

#include <milgrad/autograd/ops/arithmetic.hpp>
#include <milgrad/autograd/ops/reductions.hpp>

namespace milgrad {
namespace {

constexpr Index stem_channels = 64;

/// It needs no bias, since a batch norm follows.
Conv2d unbiased_conv(Index inputs, Index outputs, Index side, Index stride = 1, Index groups = 1) {
  return Conv2d(inputs, outputs, side,
                {.stride = stride, .padding = side / 2, .groups = groups, .bias = false});
}

/// The identity; or where the shape changes, a projection (the paper's option B).
Sequential shortcut(Index inputs, Index outputs, Index stride) {
  if (inputs == outputs && stride == 1) return Sequential();
  return Sequential(unbiased_conv(inputs, outputs, 1, stride), BatchNorm(outputs));
}

/// The paper's figure 5, left.
struct BasicBlock : Layer {
  Layer &conv1, &bn1, &conv2, &bn2, &downsample;

  BasicBlock(Index inputs, Index outputs, Index stride)
      : conv1(add_module("conv1", unbiased_conv(inputs, outputs, 3, stride))),
        bn1(add_module("bn1", BatchNorm(outputs))),
        conv2(add_module("conv2", unbiased_conv(outputs, outputs, 3))),
        bn2(add_module("bn2", BatchNorm(outputs))),
        downsample(add_module("downsample", shortcut(inputs, outputs, stride))) {}

  Variable forward(const Variable& x) const override {
    const Variable h = relu(bn1(conv1(x)));
    return relu(bn2(conv2(h)) + downsample(x));
  }
};

/// Figure 5, right: the 3 x 3 convolution works on fewer channels, between two of 1 x 1.
struct Bottleneck : Layer {
  Layer &conv1, &bn1, &conv2, &bn2, &conv3, &bn3, &downsample;

  Bottleneck(Index inputs, Index narrow, Index outputs, Index stride, Index groups)
      : conv1(add_module("conv1", unbiased_conv(inputs, narrow, 1))),
        bn1(add_module("bn1", BatchNorm(narrow))),
        conv2(add_module("conv2", unbiased_conv(narrow, narrow, 3, stride, groups))),
        bn2(add_module("bn2", BatchNorm(narrow))),
        conv3(add_module("conv3", unbiased_conv(narrow, outputs, 1))),
        bn3(add_module("bn3", BatchNorm(outputs))),
        downsample(add_module("downsample", shortcut(inputs, outputs, stride))) {}

  Variable forward(const Variable& x) const override {
    Variable h = relu(bn1(conv1(x)));
    h = relu(bn2(conv2(h)));
    return relu(bn3(conv3(h)) + downsample(x));
  }
};

/// Each stage but the first halves the sides, in its first block.
Sequential resnet_stage(const ResNetConfig& config, std::size_t stage) {
  const Index expansion = config.bottleneck ? 4 : 1, outputs = expansion * config.channels[stage];
  const Index narrow = config.channels[stage] * config.base_width / 64 * config.groups;
  Index inputs = stage == 0 ? stem_channels : expansion * config.channels[stage - 1];
  require(config.blocks[stage] >= 1, "ResNet: each stage needs a block, but they have {}", config.blocks);
  Sequential blocks;
  for (Index i = 0; i < config.blocks[stage]; ++i) {
    const Index stride = stage > 0 && i == 0 ? 2 : 1;
    if (config.bottleneck) {
      blocks.add(Bottleneck(inputs, narrow, outputs, stride, config.groups));
    } else {
      blocks.add(BasicBlock(inputs, outputs, stride));
    }
    inputs = outputs;
  }
  return blocks;
}

}  // namespace

ResNet::ResNet(const ResNetConfig& sizes)
    : config(sizes),
      conv1(add_module("conv1", unbiased_conv(3, stem_channels, 7, 2))),
      bn1(add_module("bn1", BatchNorm(stem_channels))),
      layer1(add_module("layer1", resnet_stage(config, 0))),
      layer2(add_module("layer2", resnet_stage(config, 1))),
      layer3(add_module("layer3", resnet_stage(config, 2))),
      layer4(add_module("layer4", resnet_stage(config, 3))) {
  require(config.bottleneck || (config.groups == 1 && config.base_width == 64),
          "ResNet: only bottlenecks have groups and a base width");
}

Variable ResNet::forward(const Variable& x) const {
  const Variable stem = max_pool2d(relu(bn1(conv1(x))), 3, 2, 1);  // [N, 64, H / 4, W / 4]
  const Variable maps = layer4(layer3(layer2(layer1(stem))));      // [N, width, H / 32, W / 32]
  return mean(maps, {2, 3});
}

/// Only a batch norm in training mixes the images.
bool ResNet::treats_instances_apart() const {
  return is_exactly(this) && std::ranges::none_of(named_modules(), [](const auto& part) {
           return dynamic_cast<const BatchNorm*>(part.second) != nullptr && part.second->is_training();
         });
}

}  // namespace milgrad
