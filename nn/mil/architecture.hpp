// The built-in networks, as a description that a model file can hold.
#pragma once

#include <milgrad/nn/mil/mil_model.hpp>

namespace milgrad {

/// attention, gated_attention, max, mean, instance_max, instance_mean
const std::vector<std::string>& model_names();

/// The defaults are the paper's network for MNIST-bags.
struct Architecture {
  std::string model = "attention";
  /// One instance: [features], or [channels, height, width].
  Shape input = {1, 28, 28};
  Index classes = 2;
  Index embed = 500;
  Index hidden = 128;
  Index branches = 1;
  /// After the embedding.
  double dropout = 0;
  /// On the features; not for images.
  double input_dropout = 0;
  /// How often an image goes through conv 5x5, ReLU and max pool 2, first to 20 channels and then to 50.
  /// 0 stands for twice, and again while a map has more than 256 pixels.
  Index conv_blocks = 0;
};

/// The initial weights come from this thread's generator.
std::unique_ptr<MilModel> make_model(const Architecture& architecture);

namespace detail {

struct ConvPlan {
  Index blocks, padding;  // an image with a side under 16 is padded, or nothing would be left of it
  Shape output;           // [channels, height, width]
};
ConvPlan plan_convolutions(const Architecture& architecture);

}  // namespace detail
}  // namespace milgrad
