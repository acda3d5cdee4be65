// Dosovitskiy et al., "An Image is Worth 16x16 Words", ICLR 2021, with timm's parameter names. DINOv2 and the
// encoders of pathology add layer scale (Touvron et al., ICCV 2021), registers (Darcet et al., ICLR 2024) and
// SwiGLU (Shazeer 2020).
#pragma once

#include <milgrad/nn/norm_layers.hpp>

namespace milgrad {

/// The default is ViT-B/16.
struct VitConfig {
  /// The side of a patch in pixels, and how many patches a side the position embeddings were learned for.
  Index patch = 16, grid = 14;
  Index width = 768, depth = 12, heads = 12;
  /// The units of the MLP. With SwiGLU, each has a gate besides.
  Index hidden = 3072;
  /// Learned tokens after the class token, which belong to no patch.
  Index registers = 0;
  /// How many of the class token and the registers have a position embedding.
  Index placed_tokens = 1;
  bool qkv_bias = true, layer_scale = false, swiglu = false;
  /// For images of another size, the position embeddings are resized bicubically, with or without this.
  bool antialias = true;
  double epsilon = 1e-6;
};

/// The class token after the last norm: [N, 3, H, W] -> [N, config.width]
struct VisionTransformer : Layer {
  explicit VisionTransformer(const VitConfig& sizes = {});
  Variable forward(const Variable& x) const override;
  bool treats_instances_apart() const override { return is_exactly(this); }
  std::shared_ptr<Module> rebuild() const override { return std::make_shared<VisionTransformer>(config); }

  /// For so many patches down and across: [1, 1 + registers + patches, width]
  Variable positions(Size2d patches) const;

  const VitConfig config;
  Variable &cls_token, &reg_token, &pos_embed;
  Conv2d& patch_embed;
  Sequential& blocks;
  LayerNorm& norm;
};

}  // namespace milgrad
