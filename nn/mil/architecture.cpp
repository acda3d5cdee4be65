#include <milgrad/nn/mil/architecture.hpp>

#include <milgrad/nn/mil/attention.hpp>
#include <milgrad/nn/mil/instance_models.hpp>

namespace milgrad {
namespace {

constexpr Index max_layer_weights = Index{1} << 28;

void require_modest(const Shape& layer) {
  require(layer.count() <= max_layer_weights, "a layer of {} has more than {} weights", layer,
          max_layer_weights);
}

Sequential make_encoder(const Architecture& a) {
  Sequential encoder;
  Index features = a.input[0];
  if (a.input.rank() == 1) {
    encoder.add(Dropout(a.input_dropout));
  } else {
    const detail::ConvPlan plan = detail::plan_convolutions(a);
    for (Index block = 0, channels = a.input[0]; block < plan.blocks; ++block) {
      const Index filters = block == 0 ? 20 : 50;
      require_modest({filters, channels, 5, 5});
      encoder.add(Conv2d(channels, filters, 5, 1, plan.padding), ReLU(), MaxPool2d(2));
      channels = filters;
    }
    encoder.add(Flatten());
    features = plan.output.count();
  }
  require_modest({a.embed, features});
  encoder.add(Linear(features, a.embed), ReLU(), Dropout(a.dropout));
  return encoder;
}

}  // namespace

const std::vector<std::string>& model_names() {
  static const std::vector<std::string> names = {"attention", "gated_attention", "max",
                                                 "mean",      "instance_max",    "instance_mean"};
  return names;
}

detail::ConvPlan detail::plan_convolutions(const Architecture& a) {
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

std::unique_ptr<MilModel> make_model(const Architecture& a) {
  require((a.input.rank() == 1 || a.input.rank() == 3) && a.input.count() > 0,
          "an instance must be [features] or [channels, height, width], not {}", a.input);
  require(a.branches == 1 || a.model.ends_with("attention"),
          "only the attention models have branches, not '{}'", a.model);
  require_modest({a.hidden, a.embed});
  require_modest({a.classes, a.branches, std::max(a.embed, a.hidden)});
  const Sequential encoder = make_encoder(a);
  const auto with = [&](const auto& pooling) {
    return std::make_unique<MilModel>(encoder, pooling, a.embed, a.classes);
  };
  if (a.model == "attention") return with(AttentionPooling(a.embed, a.hidden, a.branches));
  if (a.model == "gated_attention") return with(GatedAttentionPooling(a.embed, a.hidden, a.branches));
  if (a.model == "max") return with(MaxPooling());
  if (a.model == "mean") return with(MeanPooling());
  if (a.model == "instance_max")
    return std::make_unique<detail::InstanceMaxModel>(encoder, a.embed, a.classes);
  if (a.model == "instance_mean")
    return std::make_unique<detail::InstanceMeanModel>(encoder, a.embed, a.classes);
  fail("there is no model '{}'; there are: {}", a.model, fmt::join(model_names(), ", "));
}

}  // namespace milgrad
