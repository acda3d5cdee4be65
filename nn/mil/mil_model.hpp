#pragma once

#include <milgrad/nn/mil/model.hpp>

namespace milgrad {

/// Encoder, pooling, linear head. Its `embed` does the scaling, so its `forward` takes raw numbers too.
class MilModel : public Model {
 public:
  /// The encoder turns [instances, ...] into [instances, width].
  template <std::derived_from<Layer> Encoder, std::derived_from<Pooling> Pool>
  MilModel(const Encoder& encoder, const Pool& pooling, Index width, Index classes = 2)
      : MilModel(share(encoder), share(pooling), width, classes) {}

  Output forward(const Variable& x, const Segments& bags) const override;
  /// A subclass may compute something else, so it must answer for itself.
  std::optional<bool> allows_shortcuts() const override {
    return is_exactly(this) ? if_all_declare(encoder_, pooling_) : std::nullopt;
  }

  // The three steps of `forward`.
  virtual Variable embed(const Variable& x) const { return encoder_(scaled(x)); }
  const Pooling& pooling() const { return pooling_; }
  virtual Variable classify(const Variable& z) const { return head_(z); }

  /// Each instance's part of logit `output`, [instances]. With `bias(output)`, a bag's parts add up to it.
  virtual Tensor contributions(const Tensor& h, const Tensor& shares, Index output) const {
    return detail::linear_contributions(head_, h, shares, output);
  }
  virtual bool has_contributions() const { return true; }
  virtual double bias(Index output) const { return head_.bias.value().at({output}); }
  Index classes() const { return std::max<Index>(2, head_.bias.size(0)); }
  Layer& encoder() const { return encoder_; }

 protected:
  std::shared_ptr<Module> rebuild() const override;

 private:
  MilModel(const std::shared_ptr<Layer>& encoder, const std::shared_ptr<Pooling>& pooling, Index width,
           Index classes);
  Variable prepare(const Variable& x) const override { return x; }

  Layer& encoder_;
  Pooling& pooling_;
  Linear& head_;
};

}  // namespace milgrad
