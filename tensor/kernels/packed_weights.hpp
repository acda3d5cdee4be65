// Weights that do not change are packed once, and the packed copy stays with their storage until a write.
#pragma once

#include <functional>

#include <milgrad/tensor/kernels/tiles.hpp>

namespace milgrad::kernels {

/// Matrices [k, n], in the order in which a product reads them: [matrix][part of k][panel][k, panel].
class PackedWeights {
 public:
  /// The copy of `weight` that `arrange` makes: [matrices, n, k]. Each way to arrange it has its own `form`.
  static std::shared_ptr<const PackedWeights> of(const Tensor& weight, Index form,
                                                 const std::function<Tensor()>& arrange);
  explicit PackedWeights(const Tensor& matrices);

  /// c = a matrix + bias, for m rows. Rows and columns are shared among the threads, but no sum is.
  void multiply(Index matrix, Gathered a, Scattered c, Index m, const float* bias) const;

 private:
  /// The first term of a part of k.
  Index edge(Index part) const { return k_ * part / parts_; }
  /// Where that part's first panel starts.
  float* start(Index matrix, Index part) const { return &values_[packed_size(matrix * k_ + edge(part), n_)]; }

  Index n_, k_, parts_;
  Buffer<float> values_;
};

}  // namespace milgrad::kernels
