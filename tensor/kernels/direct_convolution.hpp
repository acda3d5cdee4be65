// Any convolution, with no im2col. The filters lie along the vector lanes, and tables of offsets let the
// tiles read a patch where it lies in the padded image:
//     y[pixel, filter]       = sum over taps    of patch[pixel, tap] weight[tap, filter]
//     dweight[tap, filter]   = sum over pixels  of patch[pixel, tap] dy[pixel, filter]
//     dpatch[pixel, tap]    += sum over filters of dy[pixel, filter] weight[filter, tap]
// Stride and dilation only change the tables.
#pragma once

#include <milgrad/tensor/convolution.hpp>

namespace milgrad::kernels {

/// All tensors are contiguous.
struct Convolution : detail::Patches {
  Index images, filters;
};

void convolve(const Convolution& shape, const float* x, const float* weight, const float* bias, float* y);
void weight_gradient(const Convolution& shape, const float* x, const float* dy, float* dweight);
void input_gradient(const Convolution& shape, const float* weight, const float* dy, float* dx);

}  // namespace milgrad::kernels
