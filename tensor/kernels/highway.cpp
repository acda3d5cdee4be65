// Compiles the .inc files once for each instruction set, and sends each call to the set that is in use.
#include <atomic>
#include <bit>
#include <cmath>

#include <milgrad/tensor/kernels/rows.hpp>
#include <milgrad/tensor/kernels/tiles.hpp>
#include <milgrad/tensor/kernels/winograd.hpp>

#define HWY_TARGET_INCLUDE "milgrad/tensor/kernels/highway.cpp"
#include <hwy/foreach_target.h>  // includes this file again for each instruction set

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace milgrad::kernels::HWY_NAMESPACE {
namespace {

#include <milgrad/tensor/kernels/lanes.inc>

#include <milgrad/tensor/kernels/rows.inc>
#include <milgrad/tensor/kernels/tiles.inc>
#include <milgrad/tensor/kernels/winograd_transforms.inc>

#include <milgrad/tensor/kernels/adam.inc>
#include <milgrad/tensor/kernels/conv_pool_backward.inc>
#include <milgrad/tensor/kernels/conv_pool_forward.inc>
#include <milgrad/tensor/kernels/conv_pool_winograd.inc>
#include <milgrad/tensor/kernels/dot_products.inc>
#include <milgrad/tensor/kernels/sparse_tiles.inc>

}  // namespace
}  // namespace milgrad::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace milgrad::kernels {

MILGRAD_DISPATCH(adam);
MILGRAD_DISPATCH(reduce_rows);
MILGRAD_DISPATCH(softmax_row);
MILGRAD_DISPATCH(softmax_row_gradient);
MILGRAD_DISPATCH(absorb_scores);
MILGRAD_DISPATCH(recall_weights);
MILGRAD_DISPATCH(normalize_row);
MILGRAD_DISPATCH(normalize_row_gradient);
MILGRAD_DISPATCH(multiply_by_dots);
MILGRAD_DISPATCH(vector_width);
MILGRAD_DISPATCH(panel_width);
MILGRAD_DISPATCH(multiply_tiles);
MILGRAD_DISPATCH(pack);
MILGRAD_DISPATCH(transpose);
MILGRAD_DISPATCH(conv_pool_forward);
MILGRAD_DISPATCH(conv_pool_backward);
namespace winograd {
MILGRAD_DISPATCH(transform);
}

}  // namespace milgrad::kernels
#endif
