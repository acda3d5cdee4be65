// CLAM: Lu et al., "Data-efficient and weakly supervised computational pathology on whole-slide images", 2021
// Gated attention with one branch (SB) or a branch for each class (MB), and a loss on the instances that the
// attention ranks first and last. A task without classes has no such loss.
//
// The authors' code (github.com/mahmoodlab/CLAM) differs in these ways:
// - Its instance loss is a cross-entropy, unless it is told `--inst_loss svm`. This one is always the SVM's.
// - Each of its instance classifiers has two outputs. Here each has one, which stands for their difference.
// - Under `--subtyping`, the other classes' top instances are negative. Here they are for over two classes.
// - It always takes 8 instances from each end. This takes fewer from a bag of under 16, so none is at both.
// - With dropout, it also drops the attention's hidden units. This drops only the embedding's.
// - Its widths are 512 and 256. These are `embed` and `hidden`.
#include <milgrad/autograd/ops/axes.hpp>
#include <milgrad/autograd/ops/indexing.hpp>
#include <milgrad/autograd/ops/statistics.hpp>
#include <milgrad/nn/mil/attention.hpp>
#include <milgrad/nn/mil/model_registry.hpp>

namespace milgrad {
namespace {

/// A score for each class becomes the logits. Two classes have one: the difference.
Variable as_logits(const Variable& s) { return s.size(1) == 2 ? slice(s, 1, 1, 2) - slice(s, 1, 0, 1) : s; }

/// The smooth SVM loss on one bag. Class c's margin d_c should be above 1 for the k instances that its branch
/// attends to most, and below -1 for the k least. More than two classes are taken to exclude each other, so
/// the top instances of the other classes are negative too.  a: [K, branches], d: [K, classes]
Variable instance_loss(const Tensor& a, const Variable& d, Index label) {
  const Index size = d.size(0), classes = d.size(1), k = std::min<Index>(8, size / 2);
  if (k == 0) return scalar_like(a, 0);
  const Tensor order = broadcast_to(sort(a, 0, true).indices, d.shape());
  const Variable top = gather(d, 0, slice(order, 0, 0, k)),
                 bottom = gather(d, 0, slice(order, 0, size - k, size));
  const auto column = [](const Variable& x, Index c) { return slice(x, 1, c, c + 1); };
  Variable total = mean(softplus(1 - column(top, label)) + softplus(1 + column(bottom, label))) / 2;
  if (classes == 2) return total;
  for (Index c = 0; c < classes; ++c) {
    if (c != label) total = total + mean(softplus(1 + column(top, c)));
  }
  return total / double(classes);
}

struct Clam : Model {
  Sequential& encoder;
  GatedAttentionPooling& pooling;
  Linear &head, &instance_head;

  Clam(const Architecture& a, Index branches)
      : encoder(add_module("encoder", make_encoder(a))),
        pooling(add_module("pooling", GatedAttentionPooling(a.embed, a.hidden, branches))),
        head(add_module("head", Linear(a.embed, a.classes))),
        instance_head(add_module("instance_head", Linear(a.embed, a.classes))) {}

  std::optional<bool> allows_shortcuts() const override { return if_all_declare(encoder); }

  /// s_c = head_c . z_c + bias_c, where z_c = the sum of a_kc h_k. One branch serves all classes.
  Output forward(const Variable& x, const Segments& bags) const override {
    const Variable h = encoder(x);                   // [K, embed]
    const Pooled pooled = pooling.forward(h, bags);  // [bags, branches * embed]
    const Variable z = reshape(pooled.embedding, {bags.count(), -1, h.size(1)});
    const Variable s = sum(z * head.weight, 2) + head.bias;  // [bags, classes]
    const Variable a = squeeze(pooled.shares, 2);            // [K, branches]
    const auto contributions = [this, a, h](Index c) {
      const Tensor parts = as_logits(a * matmul(h, transpose(head.weight))).value();
      const Tensor bias = as_logits(unsqueeze(head.bias, 0)).value();
      return Contributions{squeeze(slice(parts, 1, c, c + 1), 1), bias.at({0, c})};
    };
    return {as_logits(s), pooled, contributions, {{"a", a}, {"h", h}}};
  }

  Variable loss(const Output& output, const Targets& targets) const override {
    if (targets.classes.empty()) return targets.loss(output.logits);
    const auto a = split(output.extras.at("a").value(), targets.bags);
    const auto d = split(instance_head(output.extras.at("h")), targets.bags);
    std::vector<Variable> losses(a.size());
    for (std::size_t i = 0; i < a.size(); ++i) losses[i] = instance_loss(a[i], d[i], targets.classes[i]);
    return 0.7 * targets.loss(output.logits) + 0.3 * mean(stack(losses));
  }
};

}  // namespace

std::unique_ptr<Model> detail::make_clam(const Architecture& a) {
  return std::make_unique<Clam>(a, a.model == "clam_mb" ? a.classes : 1);
}

}  // namespace milgrad
