// A pooling turns the embeddings of a bag's instances into one embedding, whatever their number and order.
#pragma once

#include <milgrad/autograd/ops/segments.hpp>
#include <milgrad/nn/module.hpp>

namespace milgrad {

struct Pooled {
  /// z: [bags, branches * width]
  Variable embedding;
  /// How much of z[b, d] comes from h[k, d]: [instances, branches, width], where the last size may be 1.
  /// They sum to 1 over a bag, and serve only to explain it.
  Tensor shares;

  /// Each instance's mean share: [instances]
  Tensor weights() const;
};

/// A pooling `treats_instances_apart` if it keeps the bags apart, and if an instance's score depends on no
/// other instance. Then `summarise` and `merge` give what `forward` gives.
struct Pooling : Module {
  /// h: [instances, width], the bags one after another
  virtual Pooled forward(const Variable& h, const Segments& bags) const = 0;
  /// For a single bag.
  Pooled operator()(const Variable& h) const { return forward(h, Segments::single(h.size(0))); }
  virtual Index branches() const { return 1; }

  /// A bag too large for memory is pooled in two steps: each chunk is summarised, and the summaries, joined,
  /// are merged as if they were instances. By default a summary is all of h; the built-in ones are one row.
  virtual Variable summarise(const Variable& h) const { return h; }
  virtual Pooled merge(const Variable& summaries) const { return (*this)(summaries); }
};

/// z = the mean of h
struct MeanPooling : Pooling {
  Pooled forward(const Variable& h, const Segments& bags) const override;
  Variable summarise(const Variable& h) const override;
  Pooled merge(const Variable& summaries) const override;
  bool treats_instances_apart() const override { return is_exactly(this); }
};

/// z = the sum of h. Unlike the others it grows with the bag, so it can count. The shares are the mean's.
struct SumPooling : MeanPooling {
  Pooled forward(const Variable& h, const Segments& bags) const override;
  Pooled merge(const Variable& summaries) const override;
  bool treats_instances_apart() const override { return is_exactly(this); }
};

/// z = the maximum of h, for each feature. Instances that tie have equal shares.
struct MaxPooling : Pooling {
  Pooled forward(const Variable& h, const Segments& bags) const override;
  Variable summarise(const Variable& h) const override;
  Pooled merge(const Variable& summaries) const override;
  bool treats_instances_apart() const override { return is_exactly(this); }
};

namespace detail {

/// z = log(mean(exp(h))): the mean of probabilities that are given, and wanted, as logarithms.
struct LogMeanPooling : Pooling {
  Pooled forward(const Variable& h, const Segments& bags) const override;
  Variable summarise(const Variable& h) const override;
  Pooled merge(const Variable& summaries) const override;
  bool treats_instances_apart() const override { return is_exactly(this); }
};

}  // namespace detail
}  // namespace milgrad
