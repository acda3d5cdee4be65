// Wagner et al., "Transformer-based biomarker prediction from colorectal cancer histology", Cancer Cell 2023.
// A class token joins the bag, and two blocks let every token look at every other. Nothing encodes position.
// Train it at a rate near 1e-4.
// The logit is no sum over the instances, so there are no contributions. There are no weights either: after
// the first block any token may carry the evidence, so the class token's attention does not point to it.
//
// The authors' code (github.com/peng-lab/HistoBistro) differs in these ways:
// - Its tokens are 512 wide, in 8 heads. These are `hidden` wide, in up to 8.
// - One linear layer and a ReLU make its tokens. Here a linear projection follows the encoder's.
// - Its queries, keys and values have no bias, and its class token starts at a deviation of 1, not 0.02.
// - It has two layer norms in a row before the head, and can add positions and drop units in its blocks.
#include <milgrad/autograd/ops/axes.hpp>
#include <milgrad/autograd/ops/statistics.hpp>
#include <milgrad/nn/mil/model_registry.hpp>
#include <milgrad/nn/multihead_attention.hpp>
#include <milgrad/nn/norm_layers.hpp>
#include <milgrad/tensor/random.hpp>

namespace milgrad {
namespace {

struct TransformerBlock : Module {
  LayerNorm& norm;
  MultiheadAttention& attention;
  Sequential& mlp;
  explicit TransformerBlock(Index width)
      : norm(add_module("norm", LayerNorm(width))),
        attention(add_module("attention", MultiheadAttention(width, std::gcd(width, Index{8})))),
        mlp(add_module("mlp", Sequential(LayerNorm(width)))) {
    mlp.add(Linear(width, width), GELU());
    mlp.add(Linear(width, width));
  }

  /// y = x + attention(norm(x)),  and then y + mlp(y), for the first `rows` tokens of x
  Variable operator()(const Variable& x, Index rows) const {
    const Variable n = norm(x);
    const Variable y = slice(x, 0, 0, rows) + attention(slice(n, 0, 0, rows), n, n);
    return y + mlp(y);
  }
};

struct Transformer : Model {
  Sequential& encoder;
  Variable& token;
  TransformerBlock &first, &last;
  LayerNorm& norm;
  Linear &projection, &head;

  explicit Transformer(const Architecture& a)
      : encoder(add_module("encoder", make_encoder(a))),
        token(add_parameter("token", 0.02 * randn({1, a.hidden}))),
        first(add_module("first", TransformerBlock(a.hidden))),
        last(add_module("last", TransformerBlock(a.hidden))),
        norm(add_module("norm", LayerNorm(a.hidden))),
        projection(add_module("projection", Linear(a.embed, a.hidden))),
        head(add_module("head", Linear(a.hidden, a.outputs()))) {}

  std::optional<bool> allows_shortcuts() const override { return if_all_declare(encoder); }

  Output forward(const Variable& x, const Segments& bags) const override {
    std::vector<Variable> summaries;
    for (const Variable& h : split(projection(encoder(x)), bags)) {
      const Variable tokens = first(concat({token, h}), 1 + h.size(0));
      summaries.push_back(last(tokens, 1));  // only the class token is read
    }
    const Variable z = norm(concat(summaries));  // [bags, hidden]
    return {head(z), {z, {}}};
  }
};

}  // namespace

std::unique_ptr<Model> detail::make_transformer(const Architecture& a) {
  require_weights_within_limit({a.hidden, 12, a.hidden});
  return std::make_unique<Transformer>(a);
}

}  // namespace milgrad
