// What the Highway kernels share.

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;
using Vector = hn::Vec<Floats>;
constexpr Floats floats;
constexpr Index lanes = hn::MaxLanes(floats);

// For a lambda that must melt into its caller, so that the vectors stay in registers.
#define MILGRAD_INLINED __attribute__((always_inline)) HWY_ATTR

// With the sanitizers' checks in each unrolled or inlined step, the kernels would take many minutes to
// compile.
#if HWY_IS_ASAN
#define MILGRAD_UNROLL(times)
#define MILGRAD_STEP HWY_NOINLINE
#else
#define MILGRAD_UNROLL(times) HWY_PRAGMA(GCC unroll times)
#define MILGRAD_STEP HWY_INLINE
#endif

/// Calls body(tag, i) on whole vectors of [0, count), and on the rest with a tag of one lane.
template <class Body>
HWY_INLINE void for_each_vector(Index count, Body body) {
  Index i = 0;
  for (; i + lanes <= count; i += lanes) body(floats, i);
  for (; i < count; ++i) body(hn::CappedTag<float, 1>(), i);
}

/// c[0] x^(n-1) + ... + c[n-1]
template <class Tag, std::size_t n>
HWY_INLINE hn::Vec<Tag> polynomial(Tag tag, hn::Vec<Tag> x, const float (&c)[n]) {
  auto y = hn::Set(tag, c[0]);
  MILGRAD_UNROLL(16)
  for (std::size_t i = 1; i < n; ++i) y = hn::MulAdd(y, x, hn::Set(tag, c[i]));
  return y;
}

/// exp(x) for x <= 0, in half the steps of a general one. It keeps a NaN, and gives 0 below 2e-38.
template <class Tag>
HWY_INLINE hn::Vec<Tag> exp_of_negative(Tag tag, hn::Vec<Tag> x) {
  // exp(x) = 2^n exp(r), where x = n log(2) + r.
  // Adding `shifter` rounds n, and leaves n + 127 in the last bits.
  const auto shifter = hn::Set(tag, 0x1.8p23F + 127);
  const auto shifted = hn::MulAdd(x, hn::Set(tag, 1.44269504F), shifter), n = hn::Sub(shifted, shifter);
  const auto r =
      hn::NegMulAdd(n, hn::Set(tag, 1.42860677e-6F), hn::NegMulAdd(n, hn::Set(tag, 0x1.62e4p-1F), x));
  const auto power = hn::BitCast(tag, hn::ShiftLeft<23>(hn::BitCast(hn::RebindToUnsigned<Tag>(), shifted)));
  constexpr float minimax_fit[] = {0.00831248369F, 0.0418901366F, 0.166671149F, 0.499992316F, 1, 1};
  return hn::IfThenZeroElse(hn::Lt(x, hn::Set(tag, -87.0F)), hn::Mul(power, polynomial(tag, r, minimax_fit)));
}
