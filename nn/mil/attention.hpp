// Attention pooling: Ilse, Tomczak and Welling, "Attention-based Deep Multiple Instance Learning", ICML 2018.
#pragma once

#include <milgrad/nn/layers.hpp>
#include <milgrad/nn/mil/pooling.hpp>

namespace milgrad {

/// a = softmax over the instances of their scores;  z = sum of a_k h_k, for each branch
struct SoftmaxPooling : Pooling {
  /// [instances, width] -> [instances, branches]
  virtual Variable scores(const Variable& h) const = 0;

  Pooled forward(const Variable& h, const Segments& bags) const override;
  Variable summarise(const Variable& h) const override;
  Pooled merge(const Variable& summaries) const override;
};

/// score = w' tanh(V h)
class AttentionPooling : public SoftmaxPooling {
 public:
  AttentionPooling(Index width, Index hidden, Index branches = 1);
  Variable scores(const Variable& h) const override;
  Index branches() const override { return w_.weight.size(0); }
  bool treats_instances_apart() const override { return is_exactly(this); }

 private:
  std::shared_ptr<Module> rebuild() const override {
    return std::make_shared<AttentionPooling>(V_.weight.size(1), V_.weight.size(0), branches());
  }
  Linear &V_, &w_;
};

/// score = w' (tanh(V h) * sigmoid(U h))
class GatedAttentionPooling : public SoftmaxPooling {
 public:
  GatedAttentionPooling(Index width, Index hidden, Index branches = 1);
  Variable scores(const Variable& h) const override;
  Index branches() const override { return w_.weight.size(0); }
  bool treats_instances_apart() const override { return is_exactly(this); }

 private:
  std::shared_ptr<Module> rebuild() const override {
    return std::make_shared<GatedAttentionPooling>(V_.weight.size(1), V_.weight.size(0), branches());
  }
  Linear &V_, &U_, &w_;
};

}  // namespace milgrad
