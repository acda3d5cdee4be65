#pragma once

#include <optional>

#include <milgrad/nn/layers.hpp>
#include <milgrad/nn/mil/pooling.hpp>

namespace milgrad {

/// (x - mean) / deviation. Both broadcast against one instance: [features], or [channels, 1, 1].
struct Normalization {
  Tensor mean, deviation;
};

struct MilOutput {
  /// [bags, 1] for two classes, or else [bags, classes]
  Variable logits;
  Pooled pooled;

  /// [bags, classes]
  Tensor probabilities() const;
  /// The likeliest class of each bag; of two, class 1 if its probability is at least 0.5.
  std::vector<int> predictions() const;
  /// [instances]
  Tensor weights() const { return pooled.weights(); }
};

/// Encoder, pooling, linear head.
class MilModel : public Module {
 public:
  /// The encoder turns [instances, ...] into [instances, width].
  template <std::derived_from<Layer> Encoder, std::derived_from<Pooling> Pool>
  MilModel(const Encoder& encoder, const Pool& pooling, Index width, Index classes = 2)
      : MilModel(Parts{std::make_shared<Encoder>(encoder), std::make_shared<Pool>(pooling)}, width, classes) {
  }

  /// x: [instances, ...], the bags one after another
  MilOutput forward(const Variable& x, const Segments& bags) const;
  /// For a single bag.
  MilOutput operator()(const Variable& x) const { return forward(x, Segments::single(x.size(0))); }

  // The three steps of `forward`.
  virtual Variable embed(const Variable& x) const;
  const Pooling& pooling() const { return pooling_; }
  virtual Variable classify(const Variable& z) const { return head_(z); }

  /// Each instance's part of logit `output`, [instances]. With `bias(output)`, a bag's parts add up to it.
  virtual Tensor contributions(const Tensor& h, const Tensor& shares, Index output) const;
  virtual double bias(Index output) const { return head_.bias.value().at({output}); }
  Index classes() const { return std::max<Index>(2, head_.bias.size(0)); }

  /// Applied before the encoder, so that the model takes raw numbers.
  std::optional<Normalization> normalization;

 private:
  struct Parts {
    std::shared_ptr<Layer> encoder;
    std::shared_ptr<Pooling> pooling;
  };
  MilModel(const Parts& parts, Index width, Index classes);

  Layer& encoder_;
  Pooling& pooling_;
  Linear& head_;
};

namespace detail {
int likeliest_class(const std::vector<double>& logits);
}

}  // namespace milgrad
