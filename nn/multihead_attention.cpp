#include <milgrad/nn/multihead_attention.hpp>

#include <milgrad/nn/initializers.hpp>
#include <milgrad/tensor/elementwise.hpp>
#include <milgrad/tensor/matmul.hpp>
#include <milgrad/tensor/reduce.hpp>

namespace milgrad {
namespace {

/// [..., K, width] -> [..., heads, K, width / heads]
Variable by_head(const Variable& x, Index heads) {
  const Index last = x.rank() - 1;
  require(last >= 1, "MultiheadAttention: needs [..., rows, width], not {}", x.shape());
  return transpose(reshape(x, x.shape().with(last, -1).inserting(last, heads)), -3, -2);
}

/// The reverse.
Variable side_by_side(const Variable& x) {
  const Variable rows = transpose(x, -3, -2);
  const Index last = rows.rank() - 1;
  return reshape(rows, rows.shape().without(last).with(last - 1, -1));
}

}  // namespace

MultiheadAttention::MultiheadAttention(Index width, Index head_count)
    : query(add_module("query", Linear(width, width))),
      key(add_module("key", Linear(width, width))),
      value(add_module("value", Linear(width, width))),
      output(add_module("output", Linear(width, width))),
      heads(head_count) {
  require(heads >= 1 && width % heads == 0, "MultiheadAttention: a width of {} does not make {} equal heads",
          width, heads);
  // As PyTorch, which draws the three as one [3 width, width] matrix.
  for (const Linear* part : {&query, &key, &value}) xavier_uniform(part->weight, std::sqrt(0.5));
  for (const Linear* part : {&query, &key, &value, &output})
    Tensor(part->bias.value()).assign(Tensor::zeros({}));
}

Variable MultiheadAttention::forward(const Variable& q, const Variable& k, const Variable& v) const {
  const Variable Q = by_head(query(q), heads), K = by_head(key(k), heads), V = by_head(value(v), heads);
  return output(side_by_side(attention(Q, K, V)));
}

Tensor MultiheadAttention::weights(const Variable& q, const Variable& k) const {
  const NoGrad no_grad;
  const Tensor Q = by_head(query(q), heads).value(), K = by_head(key(k), heads).value();
  return softmax(matmul(Q, transpose(K)) / std::sqrt(Q.size(-1)), -1);
}

/// PyTorch stacks the query, the key and the value in one `in_proj`.
void MultiheadAttention::translate_state(NamedTensors& state, const std::string& prefix) const {
  for (const char* part : {"weight", "bias"}) {
    if (const auto stored = state.extract(prefix + "out_proj." + part))
      state[prefix + "output." + part] = stored.mapped();
    const auto stacked = state.extract(prefix + "in_proj_" + part);
    if (stacked.empty()) continue;
    const Shape& shape = stacked.mapped().shape();
    const Tensor three = reshape(stacked.mapped(), shape.with(0, -1).inserting(0, 3));
    Index i = 0;
    for (const char* name : {"query.", "key.", "value."}) state[prefix + name + part] = three[i++];
  }
}

}  // namespace milgrad
