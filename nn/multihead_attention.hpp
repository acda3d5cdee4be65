// Vaswani et al., "Attention Is All You Need", NeurIPS 2017.
#pragma once

#include <milgrad/nn/layers.hpp>

namespace milgrad {

/// output(concat over the heads of attention(query(q), key(k), value(v))). The heads share out the width.
struct MultiheadAttention : Layer {
  MultiheadAttention(Index width, Index head_count);

  /// q: [..., Kq, width], k and v: [..., K, width] -> [..., Kq, width]
  Variable forward(const Variable& q, const Variable& k, const Variable& v) const;
  /// Self-attention.
  Variable forward(const Variable& x) const override { return forward(x, x, x); }
  using Layer::operator();
  Variable operator()(const Variable& q, const Variable& k, const Variable& v) const {
    return forward(q, k, v);
  }

  /// How each query divides its attention among the keys: [..., heads, Kq, K].
  Tensor weights(const Variable& q, const Variable& k) const;

  std::shared_ptr<Module> rebuild() const override {
    return std::make_shared<MultiheadAttention>(query.weight.size(0), heads);
  }
  Linear &query, &key, &value, &output;
  Index heads;

 protected:
  void translate_state(NamedTensors& state, const std::string& prefix) const override;
};

}  // namespace milgrad
