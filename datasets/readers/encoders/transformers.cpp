// transformers' ViT and DINOv2. They are timm's ViT under other names, with queries, keys and values apart.
#include <milgrad/datasets/readers/encoders/blueprint.hpp>
#include <milgrad/tensor/views.hpp>

namespace milgrad::app {
namespace {

/// They matter only to another head than the class token, to training or to transformers' own checks.
constexpr std::string_view harmless_in_transformers =
    "_name_or_path _attn_implementation_autoset _commit_hash architectures transformers_version torch_dtype "
    "dtype id2label label2id num_labels problem_type finetuning_task initializer_range hidden_dropout_prob "
    "attention_probs_dropout_prob drop_path_rate layerscale_value encoder_stride pooler_act "
    "pooler_output_size "
    "use_mask_token apply_layernorm reshape_hidden_states out_features out_indices _out_features "
    "_out_indices "
    "stage_names return_dict output_attentions output_hidden_states use_cache gradient_checkpointing";

VitConfig transformers_vit(ModelConfig& config) {
  const std::string type = config.text("model_type", "");
  const bool has_registers = type == "dinov2_with_registers", is_dinov2 = has_registers || type == "dinov2";
  if (!is_dinov2 && type != "vit")
    config.refuse("model_type", "but milgrad implements only vit, dinov2 and dinov2_with_registers");

  VitConfig net;
  net.patch = config.size("patch_size", type == "dinov2" ? 14 : 16);
  net.width = config.size("hidden_size", 768);
  net.depth = config.size("num_hidden_layers", 12);
  net.heads = config.size("num_attention_heads", 12);
  net.qkv_bias = config.flag("qkv_bias", true);
  net.epsilon = config.number("layer_norm_eps", is_dinov2 ? 1e-6 : 1e-12);
  net.layer_scale = is_dinov2;
  net.antialias = has_registers;
  net.hidden = config.size("intermediate_size", 3072);
  if (is_dinov2) {
    net.hidden = Index(double(net.width) * config.number("mlp_ratio", 4));
    net.swiglu = config.flag("use_swiglu_ffn", false);
  }
  if (net.swiglu) net.hidden = (net.hidden * 2 / 3 + 7) / 8 * 8;
  if (has_registers) {
    net.registers = config.size("num_register_tokens", 4, 0);
    config.require_values({{"interpolate_antialias", true}, {"interpolate_offset", 0}});
  }
  config.size("image_size", 0);  // it must be square
  config.require_values({{"hidden_act", "gelu"}, {"num_channels", 3}, {"head_dim", net.width / net.heads}});
  config.require_all_read(harmless_in_transformers);
  return net;
}

/// Empty for a weight that the class token does not depend on.
std::string name_in_timm(std::string name) {
  static const std::vector<std::pair<std::string, std::string>> replacements = {
      {"dinov2_with_registers.", ""},
      {"dinov2.", ""},
      {"vit.", ""},
      {"embeddings.cls_token", "cls_token"},
      {"embeddings.register_tokens", "reg_token"},
      {"embeddings.position_embeddings", "pos_embed"},
      {"embeddings.patch_embeddings.projection", "patch_embed.proj"},
      {"encoder.layer.", "blocks."},
      {"attention.attention.", "attn."},
      {"attention.output.dense", "attn.proj"},
      {"intermediate.dense", "mlp.fc1"},
      {"output.dense", "mlp.fc2"},
      {"weights_in", "fc1"},
      {"weights_out", "fc2"},
      {"layer_scale", "ls"},
      {"lambda1", "gamma"},
      {"layernorm_before", "norm1"},
      {"layernorm_after", "norm2"},
      {"layernorm", "norm"}};
  for (const auto& [theirs, ours] : replacements) {
    if (const std::size_t at = name.find(theirs); at != std::string::npos)
      name.replace(at, theirs.size(), ours);
  }
  const bool is_unused =
      name.starts_with("classifier.") || name.starts_with("pooler.") || name == "embeddings.mask_token";
  return is_unused ? "" : name;
}

NamedTensors adapt_transformers_weights(NamedTensors weights) {
  NamedTensors renamed;
  for (auto& [name, weight] : weights) renamed[name_in_timm(name)] = std::move(weight);
  renamed.erase("");
  for (Index block = 0; renamed.contains(fmt::format("blocks.{}.attn.query.weight", block)); ++block) {
    for (const char* kind : {"weight", "bias"}) {
      std::vector<Tensor> parts;
      for (const char* part : {"query", "key", "value"}) {
        const auto found = renamed.extract(fmt::format("blocks.{}.attn.{}.{}", block, part, kind));
        if (!found.empty()) parts.push_back(found.mapped());
      }
      if (!parts.empty()) renamed[fmt::format("blocks.{}.attn.qkv.{}", block, kind)] = concat(parts);
    }
  }
  return renamed;
}

}  // namespace

Blueprint transformers_blueprint(ModelConfig& config,
                                 const std::function<std::filesystem::path(const std::string&)>& file) {
  Blueprint blueprint{transformers_vit(config), {}, {}, adapt_transformers_weights};
  // The network takes (factor pixel - mean) / std. The file's sizes and crops are not used.
  ModelConfig pixels(file("preprocessor_config.json"));
  pixels.require_values({{"do_flip_channel_order", false}, {"rescale_offset", false}});
  const double factor = pixels.flag("do_rescale", true) ? pixels.number("rescale_factor", 1.0 / 255) : 1;
  if (factor == 0) pixels.refuse("rescale_factor", "but must be above 0");
  const bool normalises = pixels.flag("do_normalize", true);
  blueprint.mean = normalises ? pixels.colours("image_mean", 1 / factor) : std::vector(3, 0.0);
  blueprint.deviation = normalises ? pixels.colours("image_std", 1 / factor) : std::vector(3, 1 / factor);
  return blueprint;
}

}  // namespace milgrad::app
