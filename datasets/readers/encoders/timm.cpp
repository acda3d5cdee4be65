// timm's config names an architecture, whose settings are in timm's source. `model_args` may change them.
#include <regex>

#include <milgrad/datasets/readers/encoders/blueprint.hpp>

namespace milgrad::app {
namespace {

/// They matter only to a classifier, to training or to timm's own checks.
constexpr std::string_view harmless_in_timm =
    "num_classes num_features label_names label_descriptions license drop_rate drop_path_rate "
    "drop_block_rate "
    "pos_drop_rate patch_drop_rate proj_drop_rate attn_drop_rate zero_init_last weight_init fix_init "
    "dynamic_img_size pretrained";

[[noreturn]] void refuse_architecture(const ModelConfig& config) {
  config.refuse(
      "architecture",
      "but of timm's networks milgrad implements only those like resnet18, resnet50, wide_resnet50_2, "
      "resnext50_32x4d, vit_small_patch16_224 and vit_giant_patch14_reg4_dinov2");
}

ResNetConfig timm_resnet(const std::string& architecture, ModelConfig& config) {
  static const std::map<std::string, std::array<Index, 4>> depths = {
      {"18", {2, 2, 2, 2}},   {"26", {2, 2, 2, 2}},   {"34", {3, 4, 6, 3}},   {"50", {3, 4, 6, 3}},
      {"101", {3, 4, 23, 3}}, {"152", {3, 8, 36, 3}}, {"200", {3, 24, 36, 3}}};
  std::smatch name;
  const std::regex form(R"(resnet(\d+)|wide_resnet(50|101)_2|resnext(50|101)_(32|64)x(4|8|16|32)d)");
  const std::string depth =
      std::regex_match(architecture, name, form) ? name.str(1) + name.str(2) + name.str(3) : "";
  if (!depths.contains(depth)) refuse_architecture(config);

  ResNetConfig net{.blocks = depths.at(depth), .bottleneck = depth != "18" && depth != "34"};
  if (name[2].matched) net.base_width = 128;
  if (name[3].matched) {
    net.groups = std::stoi(name[4]);
    net.base_width = std::stoi(name[5]);
  }
  net.blocks = config.four_sizes("layers", net.blocks);
  net.channels = config.four_sizes("channels", net.channels);
  net.groups = config.size("cardinality", net.groups);
  net.base_width = config.size("base_width", net.base_width);
  config.require_values({{"global_pool", "avg"},
                         {"act_layer", "relu"},
                         {"output_stride", 32},
                         {"stem_type", ""},
                         {"avg_down", false},
                         {"replace_stem_pool", false},
                         {"down_kernel_size", 1},
                         {"block_reduce_first", 1}});
  return net;
}

VitConfig timm_vit(const std::string& architecture, ModelConfig& config) {
  struct Size {
    Index width, depth, heads;
    double ratio = 4;  // of the MLP's units to the width
  };
  static const std::map<std::string, Size> sizes = {{"tiny", {192, 12, 3}},
                                                    {"small", {384, 12, 6}},
                                                    {"base", {768, 12, 12}},
                                                    {"large", {1024, 24, 16}},
                                                    {"huge", {1280, 32, 16}},
                                                    {"giant", {1408, 40, 16, 48.0 / 11}},
                                                    {"gigantic", {1664, 48, 16, 64.0 / 13}}};
  std::smatch name;
  const std::regex form(R"(vit_([a-z]+)_patch(8|14|16|32)_(224|384|(reg4_)?dinov2))");
  if (!std::regex_match(architecture, name, form) || !sizes.contains(name[1])) refuse_architecture(config);
  const bool is_dinov2 = architecture.ends_with("dinov2"), has_registers = name[4].matched;
  const bool is_giant_dinov2 = is_dinov2 && name[1] == "giant";
  const Size size = is_giant_dinov2 ? Size{1536, 40, 24, 2.66667 * 2} : sizes.at(name[1]);

  VitConfig net;
  net.patch = config.size("patch_size", std::stoi(name[2]));
  net.width = config.size("embed_dim", size.width);
  net.depth = config.size("depth", size.depth);
  net.heads = config.size("num_heads", size.heads);
  net.registers = config.size("reg_tokens", has_registers ? 4 : 0, 0);
  net.placed_tokens = config.flag("no_embed_class", has_registers) ? 0 : 1 + net.registers;
  net.qkv_bias = config.flag("qkv_bias", true);
  net.layer_scale = config.number("init_values", is_dinov2 ? 1 : 0) > 0;
  net.swiglu = is_giant_dinov2 || config.has("mlp_layer");
  net.hidden = Index(double(net.width) * config.number("mlp_ratio", size.ratio)) / (net.swiglu ? 2 : 1);
  config.require_values({{"mlp_layer", "SwiGLUPacked"},
                         {"global_pool", "token"},
                         {"class_token", true},
                         {"pos_embed", "learn"},
                         {"qk_norm", false},
                         {"pre_norm", false},
                         {"fc_norm", false},
                         {"final_norm", true},
                         {"proj_bias", true},
                         {"dynamic_img_pad", false}});
  if (config.text("act_layer", is_giant_dinov2 ? "silu" : "gelu") != (net.swiglu ? "silu" : "gelu"))
    config.refuse("act_layer", R"(but milgrad implements only "gelu", and with SwiGLUPacked "silu")");
  config.size("img_size", 0);  // it must be square
  return net;
}

NamedTensors adapt_timm_weights(NamedTensors weights) {
  std::erase_if(weights, [](const auto& named) {
    const std::string& name = named.first;
    return name.starts_with("fc.") || name.starts_with("head.") || name == "mask_token";
  });
  return weights;
}

}  // namespace

/// UNI's config has its settings beside `architecture`. Before timm 0.8, a config was its `pretrained_cfg`.
Blueprint timm_blueprint(ModelConfig& config) {
  const std::string architecture = config.text("architecture", "");
  if (architecture.empty())
    config.refuse("architecture", "and so is 'model_type': it is no config of timm or transformers");
  if (architecture.size() > 64) refuse_architecture(config);
  const bool is_nested = config.has("pretrained_cfg");
  ModelConfig pixels = is_nested ? config.part("pretrained_cfg") : config;
  config.merge("model_args");
  config.require_values({{"in_chans", 3}});

  Blueprint blueprint{ResNetConfig(), {}, {}, adapt_timm_weights};
  if (architecture.starts_with("vit_")) {
    blueprint.network = timm_vit(architecture, config);
    pixels.require_values({{"global_pool", "token"}});
  } else {
    blueprint.network = timm_resnet(architecture, config);
    pixels.require_values({{"global_pool", "avg"}});
  }
  constexpr std::string_view of_the_pixels =
      " url mean std input_size test_input_size fixed_input_size crop_pct test_crop_pct crop_mode "
      "interpolation "
      "pool_size first_conv classifier labels hf_hub hf_hub_id";
  config.require_all_read(fmt::format("{}{}", harmless_in_timm, is_nested ? "" : of_the_pixels));
  blueprint.mean = pixels.colours("mean", 255);
  blueprint.deviation = pixels.colours("std", 255);
  return blueprint;
}

}  // namespace milgrad::app
