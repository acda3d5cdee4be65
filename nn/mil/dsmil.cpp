// DSMIL: Li, Li and Eliceiri, "Dual-stream multiple instance learning network for whole slide image
// classification with self-supervised contrastive learning", CVPR 2021.
// One stream finds the critical instance, which has the highest score. The other attends to those like it.
//
// The authors' code (github.com/binli123/dsmil-wsi) differs in these ways:
// - By default its query has two layers of 128, with a ReLU and a tanh. This is one linear layer of `hidden`.
// - It takes the features as they are. Here they pass the encoder first. In both, the value is h itself.
// - It predicts from the second stream or, with `--average`, from the mean of the streams' probabilities.
//   This takes the mean of their logits, so that the contributions add up.
// - It has a sigmoid and a binary loss for each class. This has the task's loss, and so a softmax.
#include <milgrad/autograd/ops/axes.hpp>
#include <milgrad/autograd/ops/indexing.hpp>
#include <milgrad/autograd/ops/statistics.hpp>
#include <milgrad/nn/mil/model_registry.hpp>

namespace milgrad {
namespace {

/// For one bag: U_k = softmax over k of q_k . q_m / sqrt(width), where m = argmax of c_k.  -> [K, outputs]
Variable likeness_to_critical(const Variable& q, const Tensor& c) {
  const Variable q_m = index_select(q, 0, argmax(c, 0));
  return softmax(matmul(q, transpose(q_m)) / std::sqrt(q.size(1)), 0);
}

struct Dsmil : Model {
  Sequential& encoder;
  Linear &instance_head, &query, &head;

  explicit Dsmil(const Architecture& a)
      : encoder(add_module("encoder", make_encoder(a))),
        instance_head(add_module("instance_head", Linear(a.embed, a.outputs()))),
        query(add_module("query", Linear(a.embed, a.hidden))),
        head(add_module("head", Linear(a.outputs() * a.embed, a.outputs()))) {}

  std::optional<bool> allows_shortcuts() const override { return if_all_declare(encoder); }

  /// logits = (c_m + head(b)) / 2, where b = the sum of U_k h_k
  Output forward(const Variable& x, const Segments& bags) const override {
    const Variable h = encoder(x);              // [K, embed]
    const Variable c = instance_head(h);        // [K, outputs]
    const Variable c_m = segment_max(c, bags);  // [bags, outputs]
    std::vector<Variable> each;
    for (const Variable& q : split(query(h), bags))
      each.push_back(likeness_to_critical(q, bags.rows(c.value(), std::ssize(each))));
    const Variable U = concat(each);
    const Output second = read_out(head, h, {segment_weighted_sum(U, h, bags), unsqueeze(U.value(), 2)});

    const auto contributions = [this, c = c.value(), attended = second.contributions](Index column) {
      const Tensor scores = squeeze(slice(c, 1, column, column + 1), 1);
      const double bias = instance_head.bias.value().at({column});
      const Contributions others = attended(column);
      return Contributions{(max_mask(scores) * (scores - bias) + others.parts) / 2, (bias + others.bias) / 2};
    };
    return {(c_m + second.logits) / 2, second.pooled, contributions, {{"c_m", c_m}, {"c_b", second.logits}}};
  }

  Variable loss(const Output& output, const Targets& targets) const override {
    return (targets.loss(output.extras.at("c_m")) + targets.loss(output.extras.at("c_b"))) / 2;
  }
};

}  // namespace

std::unique_ptr<Model> detail::make_dsmil(const Architecture& a) { return std::make_unique<Dsmil>(a); }

}  // namespace milgrad
