// The doors from the plain code to the kernels, and the only ones. Each declines where its kernel does not
// apply: for float64, for a layout or geometry that it does not handle, or under
// `set_reference_kernels(true)`.
#pragma once

#include <optional>

#include <milgrad/tensor/kernels/simd.hpp>
#include <milgrad/tensor/windows.hpp>

namespace milgrad::fast {

using kernels::Activation, kernels::Reduction;

bool enabled_for(const Tensor& x);

/// f(x); or given dy, dy f'(x), which only gelu and silu have.
std::optional<Tensor> activation(Activation function, const Tensor& x, const Tensor& dy = {});
std::optional<Tensor> standardize(const Tensor& x, const Tensor& mean, const Tensor& deviation);
bool adam(const kernels::AdamStep& step, Tensor& w, const Tensor& g, Tensor& m, Tensor& v);

/// `kept` is x's shape, with the reduced axes at size 1.
std::optional<Tensor> reduce(Reduction reduction, const Tensor& x, const Shape& kept);
/// `top` is the maximum of x, with its axes kept.
std::optional<Tensor> max_mask(const Tensor& x, const Tensor& top);
std::optional<Tensor> softmax(const Tensor& x, Index axis);
std::optional<Tensor> softmax_gradient(const Tensor& y, const Tensor& dy, Index axis);

bool multiply(const detail::Product<float>& product);
inline bool multiply(const detail::Product<double>&) { return false; }
/// `linear`, for a weight that seldom changes.
std::optional<Tensor> frozen_linear(const Tensor& x, const Tensor& weight, const Tensor& bias);

std::optional<Tensor> conv2d(const detail::Patches& patches, const Tensor& x, const Tensor& weight,
                             const Tensor& bias);
std::optional<Tensor> conv2d_dx(const detail::Patches& patches, const Tensor& weight, const Tensor& dy);
std::optional<Tensor> conv2d_dweight(const detail::Patches& patches, const Tensor& x, const Tensor& dy);

/// Pooling over windows of 2 x 2 that tile the image. `Reduction::sum` stands for their average, whose
/// gradient needs no x.
std::optional<Tensor> pool_2x2(Reduction reduction, const Tensor& x);
std::optional<Tensor> pool_2x2_gradient(Reduction reduction, const Tensor& x, const Tensor& dy);

/// Whether x is images that lie with their channels last. `conv2d` and `activation` keep that layout, and the
/// next three take no other.
bool has_channels_last(const Tensor& x);
std::optional<Tensor> add(const Tensor& a, const Tensor& b);
/// (x - mean) factor + bias, with one of each for a channel
std::optional<Tensor> scale_channels(const Tensor& x, const Tensor& mean, const Tensor& factor,
                                     const Tensor& bias);
std::optional<Tensor> max_pool(const Tensor& x, const std::vector<detail::Windows::Range>& rows,
                               const std::vector<detail::Windows::Range>& columns);

/// What a kernel for several ops at once gives. The functions hold what the backward pass needs.
struct Fused {
  Tensor output;
  /// From dy, one for each input. The first may be undefined unless it is wanted.
  std::function<std::vector<Tensor>(const Tensor& dy, bool wants_first)> gradients;
  /// The inputs again, or others that have the same output and derivatives.
  std::function<std::vector<Tensor>()> inputs;
};

std::optional<Fused> conv_relu_pool(const Tensor& x, const Tensor& weight, const Tensor& bias,
                                    Size2d padding);
std::optional<Fused> layer_norm(const Tensor& x, double epsilon);
/// softmax(q k') v
std::optional<Fused> attention(const Tensor& q, const Tensor& k, const Tensor& v);

}  // namespace milgrad::fast
