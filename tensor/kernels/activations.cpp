#include <milgrad/tensor/kernels/simd.hpp>
#include <milgrad/tensor/runtime/threads.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "milgrad/tensor/kernels/activations.cpp"
#include <hwy/foreach_target.h>  // includes this file again for each instruction set

#include <hwy/highway.h>

#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace milgrad::kernels::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
namespace {

using Floats = hn::ScalableTag<float>;
using Vector = hn::Vec<Floats>;
constexpr Floats floats;
constexpr Index lanes = hn::MaxLanes(floats);

/// Highway's Exp is silently wrong outside +-104 and for NaN. At +-104, a float is already infinite or 0.
HWY_INLINE Vector clamped_exp(Vector x) {
  return hn::Exp(floats, hn::Min(hn::Max(x, hn::Set(floats, -104.0F)), hn::Set(floats, 104.0F)));
}

template <Activation function>
HWY_INLINE Vector apply(Vector input) {
  const auto is_nan = hn::IsNaN(input);  // Min and Max lose a NaN, and Exp would cast it to an integer
  const Vector x = hn::IfThenZeroElse(is_nan, input);
  const Vector one = hn::Set(floats, 1.0F);
  Vector y = hn::Max(x, hn::Zero(floats));
  if constexpr (function == Activation::tanh) y = hn::Tanh(floats, x);
  if constexpr (function == Activation::exp) y = clamped_exp(x);
  if constexpr (function == Activation::sigmoid) y = hn::Div(one, hn::Add(one, clamped_exp(hn::Neg(x))));
  return hn::IfThenElse(is_nan, input, y);
}

template <Activation function>
void apply_all(const float* x, float* y, Index count) {
  const Index whole = count / lanes * lanes;
  for (Index i = 0; i < whole; i += lanes)
    hn::StoreU(apply<function>(hn::LoadU(floats, x + i)), floats, y + i);
  if (whole == count) return;
  float tail[lanes] = {};
  std::copy(x + whole, x + count, tail);
  hn::StoreU(apply<function>(hn::LoadU(floats, tail)), floats, tail);
  std::copy_n(tail, count - whole, y + whole);
}

}  // namespace

void activate_range(Activation function, const float* x, float* y, Index count) {
  note_target(HWY_TARGET);
  if (function == Activation::relu) apply_all<Activation::relu>(x, y, count);
  if (function == Activation::tanh) apply_all<Activation::tanh>(x, y, count);
  if (function == Activation::sigmoid) apply_all<Activation::sigmoid>(x, y, count);
  if (function == Activation::exp) apply_all<Activation::exp>(x, y, count);
}

}  // namespace milgrad::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace milgrad::kernels {

HWY_EXPORT(activate_range);

void activate(Activation function, const float* x, float* y, Index count) {
  parallel_for(count, smallest_shared / (function == Activation::relu ? 1 : 2), [&](Index begin, Index end) {
    HWY_DYNAMIC_DISPATCH(activate_range)(function, x + begin, y + begin, end - begin);
  });
}

}  // namespace milgrad::kernels
#endif
