#include <milgrad/nn/encoders/vit.hpp>

#include <milgrad/autograd/ops/arithmetic.hpp>
#include <milgrad/autograd/ops/axes.hpp>
#include <milgrad/autograd/ops/interpolate.hpp>
#include <milgrad/nn/initializers.hpp>

namespace milgrad {
namespace {

/// The paper's equations 5 to 8. One product gives all heads' queries, keys and values.
struct VitAttention : Layer {
  Linear &qkv, &proj;
  Index heads;

  explicit VitAttention(const VitConfig& c)
      : qkv(add_module("qkv", Linear(c.width, 3 * c.width, {.bias = c.qkv_bias}))),
        proj(add_module("proj", Linear(c.width, c.width))),
        heads(c.heads) {
    require(heads >= 1 && c.width % heads == 0,
            "VisionTransformer: a width of {} does not make {} equal heads", c.width, heads);
  }

  /// z: [N, tokens, width]
  Variable forward(const Variable& z) const override {
    const Variable all = reshape(qkv(z), {z.size(0), z.size(1), 3, heads, -1});
    const Variable parts = permute(all, {2, 0, 3, 1, 4});  // [3, N, heads, tokens, width / heads]
    const Variable mixed = attention(parts[0], parts[1], parts[2]);
    return proj(reshape(transpose(mixed, 1, 2), z.shape()));
  }
};

/// fc2(gelu(fc1(z))). With SwiGLU, the first half of fc1's outputs gates the second.
struct VitMlp : Layer {
  Linear &fc1, &fc2;
  bool swiglu;

  explicit VitMlp(const VitConfig& c)
      : fc1(add_module("fc1", Linear(c.width, c.swiglu ? 2 * c.hidden : c.hidden))),
        fc2(add_module("fc2", Linear(c.hidden, c.width))),
        swiglu(c.swiglu) {}

  Variable forward(const Variable& z) const override {
    const Variable h = fc1(z);
    if (!swiglu) return fc2(gelu(h));
    const std::vector<Variable> halves = split(h, h.size(-1) / 2, -1);
    return fc2(silu(halves[0]) * halves[1]);
  }
};

/// A learned factor for each feature, if the config has layer scale.
struct LayerScale : Layer {
  Variable& gamma;

  explicit LayerScale(const VitConfig& c)
      : gamma(add_parameter("gamma", c.layer_scale ? Tensor::ones({c.width}) : Tensor())) {}

  Variable forward(const Variable& z) const override { return gamma.value().defined() ? z * gamma : z; }
};

/// Equations 2 and 3.
struct VitBlock : Layer {
  Layer &norm1, &attn, &ls1, &norm2, &mlp, &ls2;

  explicit VitBlock(const VitConfig& c)
      : norm1(add_module("norm1", LayerNorm(c.width, {.eps = c.epsilon}))),
        attn(add_module("attn", VitAttention(c))),
        ls1(add_module("ls1", LayerScale(c))),
        norm2(add_module("norm2", LayerNorm(c.width, {.eps = c.epsilon}))),
        mlp(add_module("mlp", VitMlp(c))),
        ls2(add_module("ls2", LayerScale(c))) {}

  Variable forward(const Variable& z) const override {
    const Variable mixed = z + ls1(attn(norm1(z)));
    return mixed + ls2(mlp(norm2(mixed)));
  }
};

Sequential vit_blocks(const VitConfig& config) {
  Sequential blocks;
  for (Index i = 0; i < config.depth; ++i) blocks.add(VitBlock(config));
  return blocks;
}

Tensor learned_tokens(Index count, Index width) {
  return count > 0 ? truncated_normal(Tensor::empty({1, count, width})) : Tensor();
}

}  // namespace

VisionTransformer::VisionTransformer(const VitConfig& sizes)
    : config(sizes),
      cls_token(add_parameter("cls_token", learned_tokens(1, config.width))),
      reg_token(add_parameter("reg_token", learned_tokens(config.registers, config.width))),
      pos_embed(add_parameter(
          "pos_embed", learned_tokens(config.placed_tokens + config.grid * config.grid, config.width))),
      patch_embed(
          add_module("patch_embed.proj", Conv2d(3, config.width, config.patch, {.stride = config.patch}))),
      blocks(add_module("blocks", vit_blocks(config))),
      norm(add_module("norm", LayerNorm(config.width, {.eps = config.epsilon}))) {
  require(config.placed_tokens >= 0 && config.placed_tokens <= 1 + config.registers,
          "VisionTransformer: {} tokens cannot be placed, with {} registers", config.placed_tokens,
          config.registers);
}

Variable VisionTransformer::positions(Size2d patches) const {
  const Index placed = config.placed_tokens, grid = config.grid;
  Variable of_patches = slice(pos_embed, 1, placed, pos_embed.size(1));
  if (patches != Size2d(grid)) {
    const Variable maps = reshape(transpose(of_patches), {1, config.width, grid, grid});
    const Variable resized = interpolate(maps, patches, {.mode = "bicubic", .antialias = config.antialias});
    of_patches = transpose(flatten(resized, 2));
  }
  of_patches =
      pad(of_patches, 1, 1 + config.registers - placed, 0);  // zeros for the tokens that have no place
  return placed > 0 ? concat({slice(pos_embed, 1, 0, placed), of_patches}, 1) : of_patches;
}

Variable VisionTransformer::forward(const Variable& x) const {
  const Index images = x.size(0), width = config.width;
  const Variable patches = patch_embed(x);  // [N, width, H / patch, W / patch]
  std::vector<Variable> tokens = {broadcast_to(cls_token, {images, 1, width})};
  if (config.registers > 0) tokens.push_back(broadcast_to(reg_token, {images, config.registers, width}));
  tokens.push_back(transpose(flatten(patches, 2)));
  const Variable z = concat(tokens, 1) + positions({patches.size(2), patches.size(3)});  // equation 1
  return norm(reshape(slice(blocks(z), 1, 0, 1), {images, width}));                      // equation 4
}

}  // namespace milgrad
