#include <milgrad/nn/mil/attention.hpp>

#include <milgrad/autograd/ops/arithmetic.hpp>
#include <milgrad/autograd/ops/comparisons.hpp>
#include <milgrad/autograd/ops/reductions.hpp>

namespace milgrad {

AttentionPooling::AttentionPooling(Index width, Index hidden, Index branches)
    : V_(add_module("V", Linear(width, hidden))), w_(add_module("w", Linear(hidden, branches))) {}

Variable AttentionPooling::scores(const Variable& h) const { return w_(tanh(V_(h))); }

GatedAttentionPooling::GatedAttentionPooling(Index width, Index hidden, Index branches)
    : V_(add_module("V", Linear(width, hidden))),
      U_(add_module("U", Linear(width, hidden))),
      w_(add_module("w", Linear(hidden, branches))) {}

Variable GatedAttentionPooling::scores(const Variable& h) const {
  const Variable content = tanh(V_(h));
  const Variable gate = sigmoid(U_(h));
  return w_(content * gate);
}

Pooled SoftmaxPooling::forward(const Variable& h, const Segments& bags) const {
  const Variable a = segment_softmax(scores(h), bags);  // [instances, branches]
  const Variable z = segment_weighted_sum(a, h, bags);  // [bags, branches * width]
  return {z, reshape(a.value(), {h.size(0), -1, 1})};
}

/// For each branch, the chunk's own z, and then the logarithm of its softmax's denominator.
Variable SoftmaxPooling::summarise(const Variable& h) const {
  const Variable s = scores(h);
  const Tensor all_masked =
      max(s.value(), 0, true) == -HUGE_VAL;  // then z gets no weight, but must be a number
  const Variable z = matmul(transpose(softmax(masked_fill(s, all_masked, 0), 0)), h);
  return reshape(concat({z, transpose(logsumexp(s, 0, true))}, 1), {1, -1});
}

/// A softmax over the chunks' denominators gives each chunk its part of the whole bag's softmax.
Pooled SoftmaxPooling::merge(const Variable& summaries) const {
  const Variable chunks = reshape(summaries, {summaries.size(0), branches(), -1});
  const Index width = chunks.size(2) - 1;
  const Variable a = softmax(slice(chunks, 2, width, width + 1), 0);
  return {reshape(sum(a * slice(chunks, 2, 0, width), 0), {1, -1}), a.value()};
}

}  // namespace milgrad
