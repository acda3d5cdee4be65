// Functions of one element. They are not in highway.cpp, since a sanitized build must not optimise them.
#include <milgrad/tensor/kernels/simd.hpp>

#define HWY_TARGET_INCLUDE "milgrad/tensor/kernels/activations.cpp"
#include <hwy/foreach_target.h>  // includes this file again for each instruction set

#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace milgrad::kernels::HWY_NAMESPACE {
namespace {

#include <milgrad/tensor/kernels/lanes.inc>

/// Highway's Exp is silently wrong outside +-104 and for NaN. At +-104, a float is already infinite or 0.
HWY_INLINE Vector clamped_exp(Vector x) {
  return hn::Exp(floats, hn::Min(hn::Max(x, hn::Set(floats, -104.0F)), hn::Set(floats, 104.0F)));
}

HWY_INLINE Vector logistic(Vector x) {
  const Vector one = hn::Set(floats, 1.0F);
  return hn::Div(one, hn::Add(one, clamped_exp(hn::Neg(x))));
}

/// exp(-x^2 / 2)
HWY_INLINE Vector bell(Vector x) {
  return exp_of_negative(floats, hn::Mul(hn::Set(floats, -0.5F), hn::Mul(x, x)));
}

/// The normal distribution function. Its tail is bell(x) times a polynomial in t = 1 / (1 + 0.3 |x|), a
/// minimax fit with a relative error of 2e-7.
HWY_INLINE Vector normal_cdf(Vector x) {
  constexpr float fit[] = {0.0351800323F,  -0.15514794F, 0.202826247F,
                           -0.0504534654F, 0.126863673F, 0.100423858F,
                           0.120673008F,   0.119634509F, 0};
  const Vector one = hn::Set(floats, 1.0F),
               t = hn::Div(one, hn::MulAdd(hn::Set(floats, 0.3F), hn::Abs(x), one));
  const Vector tail = hn::Mul(bell(x), polynomial(floats, t, fit));
  return hn::IfThenElse(hn::Lt(x, hn::Zero(floats)), tail, hn::Sub(one, tail));
}

template <Activation function>
HWY_INLINE Vector value_at(Vector x) {
  const Vector positive_part = hn::Max(x, hn::Zero(floats));
  if constexpr (function == Activation::tanh) return hn::Tanh(floats, x);
  if constexpr (function == Activation::exp) return clamped_exp(x);
  if constexpr (function == Activation::sigmoid) return logistic(x);
  if constexpr (function == Activation::gelu) return hn::Mul(x, normal_cdf(x));
  if constexpr (function == Activation::silu) return hn::Mul(x, logistic(x));
  if constexpr (function == Activation::softplus)
    return hn::Add(positive_part, hn::Log1p(floats, exp_of_negative(floats, hn::Neg(hn::Abs(x)))));
  return positive_part;
}

template <Activation function>
HWY_INLINE Vector slope_at(Vector x) {
  if constexpr (function == Activation::gelu)
    return hn::MulAdd(hn::Mul(x, hn::Set(floats, 0.39894228F)), bell(x), normal_cdf(x));  // 1 / sqrt(2 pi)
  const Vector s = logistic(x);
  return hn::MulAdd(hn::Mul(x, s), hn::Sub(hn::Set(floats, 1.0F), s), s);
}

template <Activation function, bool slope>
HWY_INLINE void apply(const float* from, const float* dy, float* y, Index i) {
  const Vector input = hn::LoadU(floats, from + i);
  const auto is_nan = hn::IsNaN(input);  // Min and Max lose a NaN, and Exp would cast it to an integer
  const Vector x = hn::IfThenZeroElse(is_nan, input);
  const Vector result =
      slope ? hn::Mul(hn::LoadU(floats, dy + i), slope_at<function>(x)) : value_at<function>(x);
  hn::StoreU(hn::IfThenElse(is_nan, input, result), floats, y + i);
}

template <Activation function, bool slope = false>
void apply_all(const float* x, const float* dy, float* y, Index count) {
  const Index whole = count / lanes * lanes;
  for (Index i = 0; i < whole; i += lanes) apply<function, slope>(x, dy, y, i);
  if (whole == count) return;
  float tail[lanes] = {}, dy_tail[lanes] = {};
  std::copy(x + whole, x + count, tail);
  if (slope) std::copy(dy + whole, dy + count, dy_tail);
  apply<function, slope>(tail, dy_tail, tail, 0);
  std::copy_n(tail, count - whole, y + whole);
}

void activate_range(Activation function, const float* x, const float* dy, float* y, Index count) {
  note_target(HWY_TARGET);
  using enum Activation;
  if (function == relu) apply_all<relu>(x, dy, y, count);
  if (function == tanh) apply_all<tanh>(x, dy, y, count);
  if (function == sigmoid) apply_all<sigmoid>(x, dy, y, count);
  if (function == exp) apply_all<exp>(x, dy, y, count);
  if (function == softplus) apply_all<softplus>(x, dy, y, count);
  if (function == gelu) (dy == nullptr ? apply_all<gelu> : apply_all<gelu, true>)(x, dy, y, count);
  if (function == silu) (dy == nullptr ? apply_all<silu> : apply_all<silu, true>)(x, dy, y, count);
}

void activate(Activation function, const float* x, const float* dy, float* y, Index count) {
  const Index grain = smallest_shared * (function == Activation::relu ? 4 : 3) / 6;
  parallel_for(count, grain, [&](Index begin, Index end) {
    activate_range(function, x + begin, dy == nullptr ? nullptr : dy + begin, y + begin, end - begin);
  });
}

}  // namespace
}  // namespace milgrad::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace milgrad::kernels {
MILGRAD_DISPATCH(activate);
}
#endif
