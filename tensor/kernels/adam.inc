// Adam in one pass over the weights, the gradients and the two moments.

template <class Tag>
HWY_INLINE void update(Tag tag, const AdamStep& step, float* w, const float* g, float* m, float* v,
                       Index begin, Index end) {
  const auto l2 = hn::Set(tag, float(step.l2)), shrink = hn::Set(tag, float(step.shrink));
  const auto beta1 = hn::Set(tag, float(step.beta1)), rest1 = hn::Set(tag, float(1 - step.beta1));
  const auto beta2 = hn::Set(tag, float(step.beta2)), rest2 = hn::Set(tag, float(1 - step.beta2));
  const auto rate = hn::Set(tag, float(step.rate)), epsilon = hn::Set(tag, float(step.epsilon));
  for (Index i = begin; i < end; i += Index(hn::Lanes(tag))) {
    const auto weight = hn::LoadU(tag, w + i);
    const auto gradient = hn::MulAdd(l2, weight, hn::LoadU(tag, g + i));
    const auto mean = hn::MulAdd(beta1, hn::LoadU(tag, m + i), hn::Mul(rest1, gradient));
    const auto square = hn::MulAdd(beta2, hn::LoadU(tag, v + i), hn::Mul(hn::Mul(rest2, gradient), gradient));
    const auto direction = hn::Div(mean, hn::Add(hn::Sqrt(square), epsilon));
    hn::StoreU(mean, tag, m + i);
    hn::StoreU(square, tag, v + i);
    hn::StoreU(hn::NegMulAdd(rate, direction, hn::Mul(shrink, weight)), tag, w + i);
  }
}

void adam_range(const AdamStep& step, float* w, const float* g, float* m, float* v, Index begin, Index end) {
  note_target(HWY_TARGET);
  const Index whole = end - (end - begin) % lanes;
  update(floats, step, w, g, m, v, begin, whole);
  update(hn::CappedTag<float, 1>(), step, w, g, m, v, whole, end);
}

void adam(const AdamStep& step, float* w, const float* g, float* m, float* v, Index count) {
  constexpr Index line = 16;  // pieces start on cache lines
  parallel_for((count + line - 1) / line, smallest_shared / line / 2, [&](Index begin, Index end) {
    adam_range(step, w, g, m, v, begin * line, std::min(count, end * line));
  });
}
