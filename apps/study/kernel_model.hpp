// Simple models of a bag's statistics. They are the baselines, and one is a candidate of the auto recipe.
#pragma once

#include <milgrad/apps/study/lists.hpp>

namespace milgrad::app {

/// Each column is standardised, and cut off at 5 deviations.  rows: [bags, width]
Tensor standardised(const Tensor& rows, const Normalization& scaling);
Normalization scaling_of(const Tensor& rows);

/// A linear layer for the task's own loss, with a prior that a logit has a deviation of about 4 where a row
/// has a length of 1.  rows: [bags, width]
Linear fit_ridge(const Tensor& rows, const Bags& bags, const Objective& objective, Index outputs);

/// [bags, 3 features + 1]: each feature's mean, then each one's maximum and minimum, and log(size).
/// An image's features are its pixels, averaged down to 16 x 16 at most.
Tensor statistics_of(const Bags& bags);

/// A Gaussian kernel on those statistics, as random Fourier features under a linear layer (Rahimi and Recht,
/// 2007). Unlike support vectors, its weights hold no training bag. No instance explains its logit.
class KernelModel : public Model {
 public:
  explicit KernelModel(const Architecture& architecture);

  void fit(const Tensor& statistics, const Bags& bags, const Objective& objective);
  /// [bags, outputs]
  Variable logits_from(const Tensor& statistics) const { return head_(waves_of(statistics)); }
  Output forward(const Variable& x, const Segments& bags) const override;

 private:
  Tensor waves_of(const Tensor& statistics) const;

  Tensor &centre_, &deviation_, &bandwidth_;
  Linear& head_;
};

inline const std::string kernel_model = "kernel_of_statistics";
/// It may be called again.
void register_kernel_model();

}  // namespace milgrad::app
