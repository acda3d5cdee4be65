// The doors from the plain code to the kernels. Each declines where its kernel does not apply: for float64,
// for a layout or geometry that it does not handle, or under `set_reference_kernels(true)`.
#pragma once

#include <optional>

#include <milgrad/tensor/convolution.hpp>
#include <milgrad/tensor/kernels/simd.hpp>

namespace milgrad::fast {

std::optional<Tensor> activation(kernels::Activation function, const Tensor& x);

bool adam(const kernels::AdamStep& step, Tensor& w, const Tensor& g, Tensor& m, Tensor& v);

/// max_pool2d(relu(conv2d(x, weight, bias, 1, padding)), 2), with what its backward pass needs.
class ConvReluPool {
 public:
  static std::optional<ConvReluPool> forward(const Tensor& x, const Tensor& weight, const Tensor& bias,
                                             Size2d padding);
  const Tensor& output() const { return y_; }
  /// dx (undefined unless wanted), dweight and dbias.
  std::array<Tensor, 3> backward(const Tensor& dy, bool wants_dx) const;

 private:
  kernels::ConvPool shape_{};
  Tensor x_, weight_, y_;
  std::shared_ptr<kernels::Buffer<std::uint8_t>> winners_;
};

}  // namespace milgrad::fast
