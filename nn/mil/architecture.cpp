#include <milgrad/nn/mil/architecture.hpp>

#include <milgrad/autograd/ops/arithmetic.hpp>
#include <milgrad/autograd/ops/indexing.hpp>
#include <milgrad/nn/initializers.hpp>
#include <milgrad/nn/settings.hpp>
#include <milgrad/tensor/reduce.hpp>

namespace milgrad {
namespace {

struct Squash : Layer {
  explicit Squash(double farthest) : limit(farthest) {}
  Variable forward(const Variable& x) const override { return limit * tanh(x / limit); }
  bool treats_instances_apart() const override { return true; }
  double limit;
};

/// Standardises each feature by its running mean and variance over the last 50 steps or so. A map's mean
/// varies little around a large offset, and is learned from far sooner without it. Unlike a batch norm, it
/// keeps what all the instances of a bag have in common.
struct RunningNorm : Layer {
  explicit RunningNorm(Index width)
      : centre(add_buffer("running_mean", Tensor::zeros({width}))),
        variance(add_buffer("running_var", Tensor::ones({width}))),
        steps(add_buffer("steps", Tensor::zeros({}))) {}
  Variable forward(const Variable& x) const override {
    if (is_training() && !is_recomputing()) {
      steps += Tensor::ones({}, steps.dtype());
      const double rate = std::max(0.02, 1 / steps.item());
      centre += rate * (mean(x.value(), 0) - centre);
      const Tensor gap = x.value() - centre;
      variance += rate * (mean(gap * gap, 0) - variance);
    }
    return (x - centre.clone()) / sqrt(variance + 1e-3);
  }
  bool treats_instances_apart() const override { return !is_training(); }
  std::shared_ptr<Module> rebuild() const override { return std::make_shared<RunningNorm>(centre.size(0)); }
  Tensor &centre, &variance, &steps;
};

/// Outside training, the mean of an encoder's outputs for `Architecture::views` views of each image.
struct OverViews : Layer {
  OverViews(const Sequential& layers, Index count) : encoder(add_module("encoder", layers)), views(count) {}
  Variable forward(const Variable& x) const override {
    Variable view = x, total = encoder(x);
    if (is_training()) return total;
    for (Index i = 1; i < views; ++i) {  // mirroring and transposing in turn goes through all eight
      const Tensor backwards = double(view.size(3) - 1) - arange(view.size(3));
      view = i % 2 == 1 ? index_select(view, 3, backwards) : transpose(view, 2, 3);
      total = total + encoder(view);
    }
    return total / double(views);
  }
  bool treats_instances_apart() const override { return encoder.treats_instances_apart(); }
  std::shared_ptr<Module> rebuild() const override {
    return std::make_shared<OverViews>(*clone(encoder), views);
  }
  Sequential& encoder;
  Index views;
};

/// Adds a convolution, a ReLU and a max pool for each {filters, side}, and returns the last maps' shape.
Shape add_blocks(Sequential& encoder, Shape maps, const std::vector<std::pair<Index, Index>>& blocks,
                 Index padding = 0, const std::function<void(const Conv2d&)>& initialise = nullptr) {
  for (const auto& [filters, side] : blocks) {
    detail::require_weights_within_limit({filters, maps[0], side, side});
    const Conv2d conv(maps[0], filters, side, 1, padding);
    if (initialise) initialise(conv);
    encoder.add(conv, ReLU(), MaxPool2d(2));
    const Index lost = side - 1 - 2 * padding;
    maps = {filters, (maps[1] - lost) / 2, (maps[2] - lost) / 2};
    require(std::min(maps[1], maps[2]) >= 1, "the images are too small for this encoder's convolutions");
  }
  return maps;
}

/// Adds the layers from an image to a row of features, and returns the number of those.
Index add_image_layers(Sequential& encoder, const Architecture& a) {
  if (a.encoder == "resnet") return detail::add_resnet(encoder, a.input);
  if (a.encoder == "histology") {
    // The network of Sirinukunwattana et al. (2016), as Ilse et al. use it, up to its last layer.
    const Index features = add_blocks(encoder, a.input, {{36, 4}, {48, 3}}).count();
    detail::require_weights_within_limit({512, features});
    encoder.add(Flatten(), Linear(features, 512), ReLU(), Dropout(a.dropout));
    return 512;
  }
  const auto he = [](const Conv2d& conv) { kaiming_uniform(conv.weight); };
  if (a.encoder == "texture") {
    add_blocks(encoder, a.input, {{32, 4}}, 0, he);
    encoder.add(AdaptiveAvgPool2d(3), Flatten(), RunningNorm(288));
    return 288;
  }
  if (a.encoder == "small_max") {
    add_blocks(encoder, a.input, {{8, 3}, {16, 3}, {32, 3}}, 0, he);
    encoder.add(AdaptiveMaxPool2d(1), Flatten(), RunningNorm(32));
    return 32;
  }
  Shape maps = a.input;
  const ConvPlan plan = plan_convolutions(a);
  for (Index block = 0; block < plan.blocks; ++block)
    maps = add_blocks(encoder, maps, {{block == 0 ? 20 : 50, 5}}, plan.padding,
                      a.encoder == "lenet_max" ? detail::centre_filters : nullptr);
  if (a.encoder != "lenet") encoder.add(AdaptiveMaxPool2d(1));
  encoder.add(Flatten());
  return a.encoder == "lenet" ? maps.count() : maps[0];
}

}  // namespace

double Architecture::setting(const std::string& name) const {
  require(settings.contains(name), "the model '{}' has no setting '{}'", model, name);
  double number = 0;
  require(detail::read_number(settings.at(name), number), "the setting '{}' must be a number, not '{}'", name,
          settings.at(name));
  return number;
}

void detail::require_weights_within_limit(const Shape& layer) {
  constexpr Index limit = Index{1} << 28;
  require(layer.count() <= limit, "a layer of {} has more than {} weights", layer, limit);
}

/// They are drawn anew at He's scale: at the usual one, that answer fades within four layers.
void detail::centre_filters(const Conv2d& conv) {
  Tensor weight = kaiming_uniform(conv.weight);
  weight -= mean(weight, {1, 2, 3}, true);
}

/// Flattened maps have weights for each place. With many places and few bags, a lesion is never in one twice.
std::string encoder_for(const Shape& input) {
  return input.rank() == 3 && plan_convolutions({.input = input}).blocks > 2 ? "lenet_max" : "lenet";
}

Sequential make_encoder(const Architecture& a) {
  require(std::ranges::count(encoder_names, a.encoder) == 1, "there is no encoder '{}'; there are: {}",
          a.encoder, fmt::join(encoder_names, ", "));
  require(
      a.views == 1 || (a.input.rank() == 3 && (a.views == 2 || (a.views == 8 && a.input[1] == a.input[2]))),
      "an image can have 2 views, and a square one 8; {} cannot have {}", a.input, a.views);
  Sequential encoder;
  Index features = a.input[0];
  if (a.input.rank() == 1) {
    require(a.encoder == "lenet", "the encoder '{}' is for images, but an instance has {} features",
            a.encoder, features);
    if (a.squash > 0) encoder.add(Squash(a.squash));
    encoder.add(Dropout(a.input_dropout));
  } else {
    features = add_image_layers(encoder, a);
  }
  detail::require_weights_within_limit({a.embed, features});
  encoder.add(Linear(features, a.embed), ReLU(), Dropout(a.dropout));
  return a.views == 1 ? encoder : Sequential(OverViews(encoder, a.views));
}

ConvPlan plan_convolutions(const Architecture& a) {
  ConvPlan plan{0, std::min(a.input[1], a.input[2]) < 16 ? 2 : 0, a.input};
  const auto shrunk = [&](Index side) { return (side + 2 * plan.padding - 4) / 2; };
  const auto wants_another = [&](const Shape& maps) {
    if (a.conv_blocks > 0) return plan.blocks < a.conv_blocks;
    return plan.blocks < 2 || (maps[1] * maps[2] > 256 && std::min(maps[1], maps[2]) >= 6);
  };
  for (; wants_another(plan.output); ++plan.blocks) {
    plan.output = {plan.blocks == 0 ? 20 : 50, shrunk(plan.output[1]), shrunk(plan.output[2])};
    require(plan.output[1] >= 1 && plan.output[2] >= 1, "images of {}x{} are too small for the convolutions",
            a.input[1], a.input[2]);
  }
  return plan;
}

}  // namespace milgrad
