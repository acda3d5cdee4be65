// The encoders that `bench` times, with random weights. apps/peers/time_encoder.py has their twins.
#pragma once

#include <milgrad/datasets/readers/encoders/pretrained.hpp>
#include <milgrad/nn/encoders/resnet.hpp>
#include <milgrad/nn/encoders/vit.hpp>

namespace milgrad::app {

/// For "encode-resnet18", "encode-resnet50" or "encode-dinov2".
inline PretrainedEncoder random_encoder(const std::string& workload) {
  PretrainedEncoder::Card card;
  card.mean = {128, 128, 128};
  card.deviation = {64, 64, 64};
  if (workload == "encode-dinov2") {
    const VitConfig small{.patch = 14,
                          .grid = 37,
                          .width = 384,
                          .heads = 6,
                          .hidden = 1536,
                          .layer_scale = true,
                          .antialias = false};
    card.width = small.width;
    return {std::make_shared<VisionTransformer>(small), card};
  }
  const ResNetConfig resnet = workload == "encode-resnet50"
                                  ? ResNetConfig{.blocks = {3, 4, 6, 3}, .bottleneck = true}
                                  : ResNetConfig();
  card.width = resnet.width();
  return {std::make_shared<ResNet>(resnet), card};
}

}  // namespace milgrad::app
