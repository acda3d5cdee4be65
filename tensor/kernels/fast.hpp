// The doors from the plain code to the kernels, and the only ones. Each declines where its kernel does not
// apply: for float64, for a layout or geometry that it does not handle, or under
// `set_reference_kernels(true)`.
#pragma once

#include <optional>

#include <milgrad/tensor/convolution.hpp>
#include <milgrad/tensor/kernels/simd.hpp>

namespace milgrad::kernels {
struct RunningSoftmax;
}

namespace milgrad::fast {

using kernels::Activation, kernels::Reduction;

bool enabled_for(const Tensor& x);

std::optional<Tensor> activation(Activation function, const Tensor& x);
/// dy f'(x), for gelu and silu, where `activation` took x.
Tensor activation_gradient(Activation function, const Tensor& x, const Tensor& dy);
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

std::optional<Tensor> conv2d(const detail::Patches& patches, const Tensor& x, const Tensor& weight,
                             const Tensor& bias);
std::optional<Tensor> conv2d_dx(const detail::Patches& patches, const Tensor& weight, const Tensor& dy);
std::optional<Tensor> conv2d_dweight(const detail::Patches& patches, const Tensor& x, const Tensor& dy);

/// Pooling over windows of 2 x 2 that tile the image. `Reduction::sum` stands for their average, whose
/// gradient needs no x.
std::optional<Tensor> pool_2x2(Reduction reduction, const Tensor& x);
std::optional<Tensor> pool_2x2_gradient(Reduction reduction, const Tensor& x, const Tensor& dy);

// Fused ops. Each holds what its backward pass needs.

/// max_pool2d(relu(conv2d(x, weight, bias, 1, padding)), 2)
class ConvReluPool {
 public:
  static std::optional<ConvReluPool> forward(const Tensor& x, const Tensor& weight, const Tensor& bias,
                                             Size2d padding);
  const Tensor& output() const { return y_; }
  const Tensor& x() const { return x_; }
  const Tensor& weight() const { return weight_; }
  /// dx (undefined unless wanted), dweight and dbias.
  std::array<Tensor, 3> backward(const Tensor& dy, bool wants_dx) const;

 private:
  kernels::ConvPool shape_{};
  Tensor x_, weight_, y_;
  std::shared_ptr<kernels::Buffer<std::uint8_t>> winners_;
};

/// layer_norm(x, epsilon)
class LayerNorm {
 public:
  static std::optional<LayerNorm> forward(const Tensor& x, double epsilon);
  const Tensor& output() const { return y_; }
  /// x - mean(x)
  Tensor centred() const;
  Tensor backward(const Tensor& dy) const;

 private:
  Tensor y_, factors_;
};

/// softmax(q k') v
class Attention {
 public:
  static std::optional<Attention> forward(const Tensor& queries, const Tensor& keys, const Tensor& values);
  Tensor output() const;
  /// q, k or v.
  Tensor input(std::size_t i) const;
  /// dq, dk and dv.
  std::array<Tensor, 3> backward(const Tensor& gradient) const;

 private:
  std::array<Shape, 3> shapes_;
  Shape batch_;
  Tensor q_, k_, v_, y_;  // [heads, length, width]
  std::shared_ptr<std::vector<kernels::RunningSoftmax>> softmax_;
};

}  // namespace milgrad::fast
