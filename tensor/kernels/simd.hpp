// The Highway kernels. Each is compiled once for every instruction set, and one is chosen at run time.
#pragma once

#include <milgrad/tensor/convolution.hpp>
#include <milgrad/tensor/runtime/product.hpp>

namespace milgrad::kernels {

using detail::grain_for, detail::pieces_for, detail::Product, detail::run_pieces, detail::smallest_shared;

/// Points to a function that calls its namesake for the instruction set in use. MILGRAD_DISPATCH defines it.
template <class Signature>
using Kernel = Signature* const;
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name to declare.
#define MILGRAD_DISPATCH(name) \
  HWY_EXPORT(name);            \
  constinit decltype(name) name = [](auto... arguments) { return HWY_DYNAMIC_DISPATCH(name)(arguments...); }
// NOLINTEND(bugprone-macro-parentheses)

enum class Reduction { sum, max };

enum class Activation { relu, tanh, sigmoid, exp, gelu, silu, softplus };
/// y = f(x); or if `dy` is not null, y = dy f'(x), which only gelu and silu have.
extern Kernel<void(Activation function, const float* x, const float* dy, float* y, Index count)> activate;

/// For products with one short side. False if it does not apply.
bool multiply_thin(const Product<float>& product);
/// For the others. False on a CPU without AVX2.
bool multiply_large(const Product<float>& product);
/// For a that is not transposed, b that is, and sums of at least a vector's length. On this thread.
extern Kernel<void(const Product<float>& product)> multiply_by_dots;

/// g += l2 w;  m = beta1 m + (1 - beta1) g;  v = beta2 v + (1 - beta2) g^2
/// w = shrink w - rate m / (sqrt(v) + epsilon)
struct AdamStep {
  double l2, beta1, beta2, shrink, rate, epsilon;
};
extern Kernel<void(const AdamStep& step, float* w, const float* g, float* m, float* v, Index count)> adam;

/// All tensors are contiguous.
struct Convolution : detail::Patches {
  Index images, filters;
};

// Each first offers the work to its namesake in winograd.hpp.
void convolve(const Convolution& shape, const float* x, const float* weight, const float* bias, float* y);
void weight_gradient(const Convolution& shape, const float* x, const float* dy, float* dweight);
void input_gradient(const Convolution& shape, const float* weight, const float* dy, float* dx);
/// x: [N, H, W, C] -> [N, H', W', filters]. The weight may have any strides.
Tensor convolve_channels_last(const Convolution& shape, const Tensor& x, const Tensor& weight,
                              const float* bias);

/// A convolution of stride 1, then ReLU, then a 2x2 max pool.
struct ConvPool : Convolution {
  Index pooled_height() const { return output.height / 2; }
  Index pooled_width() const { return output.width / 2; }
  Index cells() const { return pooled_height() * pooled_width(); }
  Index taps() const { return channels * kernel.height * kernel.width; }
};

struct ConvPoolForward {
  const float *x, *weight, *bias;
  float* y;
  std::uint8_t* winners;  // has y's shape, and tells which output of each 2x2 window won: 2 row + column
};
extern Kernel<void(const ConvPool& shape, const ConvPoolForward& data)> conv_pool_forward;

struct ConvPoolBackward {
  const float *x, *weight, *y, *dy;
  const std::uint8_t* winners;
  float *dx, *dweight, *dbias;  // dx may be null
};
extern Kernel<void(const ConvPool& shape, const ConvPoolBackward& data)> conv_pool_backward;

/// Each kernel notes its Highway target, so that a test can show which code really ran on this thread.
void note_target(std::int64_t target);
/// The instruction set of the last kernel since the last call; empty if none ran.
std::string take_noted_target();

}  // namespace milgrad::kernels
