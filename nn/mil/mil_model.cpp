#include <milgrad/nn/mil/mil_model.hpp>

#include <milgrad/autograd/ops/arithmetic.hpp>
#include <milgrad/tensor/matmul.hpp>
#include <milgrad/tensor/reduce.hpp>

namespace milgrad {

MilModel::MilModel(const Parts& parts, Index width, Index classes)
    : encoder_(add_module("encoder", parts.encoder)),
      pooling_(add_module("pooling", parts.pooling)),
      head_(add_module("head", Linear(pooling_.branches() * width, classes == 2 ? 1 : classes))) {
  require(classes >= 2, "a model needs at least two classes, not {}", classes);
}

MilOutput MilModel::forward(const Variable& x, const Segments& bags) const {
  const Variable h = embed(x);                      // [instances, width]
  const Pooled pooled = pooling_.forward(h, bags);  // [bags, branches * width]
  return {classify(pooled.embedding), pooled};
}

Variable MilModel::embed(const Variable& x) const {
  if (!normalization) return encoder_(x);
  const DType dtype = x.value().dtype();
  return encoder_((x - normalization->mean.to(dtype)) / normalization->deviation.to(dtype));
}

/// logit = bias + head . z = bias + the sum over k of head . (shares_k h_k)
Tensor MilModel::contributions(const Tensor& h, const Tensor& shares, Index output) const {
  const Tensor head =
      reshape(slice(head_.weight.value(), 0, output, output + 1), {-1, h.size(1)});  // [branches, width]
  const bool same_for_all_features = shares.size(2) == 1;
  if (same_for_all_features) return sum(reshape(shares, {h.size(0), -1}) * matmul(h, transpose(head)), 1);
  return sum(shares * reshape(h, {h.size(0), 1, -1}) * head, {1, 2});
}

Tensor MilOutput::probabilities() const {
  const Tensor& x = logits.value();
  return x.size(1) == 1 ? concat({sigmoid(-x), sigmoid(x)}, 1) : softmax(x, 1);
}

std::vector<int> MilOutput::predictions() const {
  std::vector<int> classes(logits.size(0));
  for (Index bag = 0; bag < logits.size(0); ++bag) {
    classes[bag] = detail::likeliest_class(slice(logits.value(), 0, bag, bag + 1).to_vector());
  }
  return classes;
}

int detail::likeliest_class(const std::vector<double>& logits) {
  if (logits.size() == 1) return logits[0] >= 0 ? 1 : 0;
  return int(std::max_element(logits.begin(), logits.end()) - logits.begin());
}

}  // namespace milgrad
