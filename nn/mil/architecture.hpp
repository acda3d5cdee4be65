// A description of a network, which a model file can hold, and the encoders that every model can use.
#pragma once

#include <milgrad/nn/layers.hpp>

namespace milgrad {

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
  /// For images. "lenet" flattens the maps of those blocks. "lenet_max" takes each map's maximum, and so
  /// finds a pattern wherever it lies; so do "resnet" and "small_max". "texture" takes the means of one
  /// convolution's maps on a grid of 3 x 3. "histology" is the paper's network for tissue.
  std::string encoder = "lenet";
  /// If above 0, a scaled feature x becomes squash * tanh(x / squash), so that no outlier lies further out.
  double squash = 0;
  /// A registered model's own settings, by name. `build_model` fills in the defaults of those that are
  /// absent.
  std::map<std::string, std::string> settings = {};
  /// Outside training, an image's embedding is the mean over so many views of it: 1, or 2 with its mirror
  /// image, or 8 with the quarter turns of both.
  Index views = 1;
  /// False for a value or a risk, where `instance_mean` has no exact contributions.
  bool has_classes = true;

  /// One of its own settings, as a number.
  double setting(const std::string& name) const;
  /// The logits of one bag. A task without classes has one, as two classes have.
  Index outputs() const { return classes == 2 ? 1 : classes; }
};

/// [instances, ...] -> [instances, embed]
Sequential make_encoder(const Architecture& architecture);

inline const std::vector<std::string> encoder_names = {"lenet",     "lenet_max", "resnet",
                                                       "small_max", "texture",   "histology"};

/// The encoder that the recipes choose for such instances.
std::string encoder_for(const Shape& input);

/// What the blocks of the "lenet" encoders make of an image.
struct ConvPlan {
  Index blocks, padding;  // an image with a side under 16 is padded, or nothing would be left of it
  Shape output;           // [channels, height, width]
};
ConvPlan plan_convolutions(const Architecture& architecture);

namespace detail {

/// Refuses a layer of this shape if it has more than 2^28 weights.
void require_weights_within_limit(const Shape& layer);

/// Gives each filter a sum of 0, so that it answers to edges and spots. Otherwise nearly every map has its
/// maximum in the image's brightest region, and under a global maximum nothing else gets a gradient.
void centre_filters(const Conv2d& conv);

/// Adds the layers from an image to a row of features, and returns the number of those.
Index add_resnet(Sequential& encoder, const Shape& image);

}  // namespace detail
}  // namespace milgrad
