// Sums, maxima, softmax and layer_norm. A row comes from memory once; further passes find it in the cache.

using Doubles = hn::ScalableTag<double>;
constexpr Doubles doubles;
constexpr hn::Rebind<float, Doubles> half_floats;
constexpr Index half_lanes = hn::MaxLanes(doubles);

/// The sum of term(tag, i) over [0, count), in double as in the plain definition.
template <class Term>
HWY_INLINE double sum_of(Index count, Term term) {
  auto a = hn::Zero(doubles), b = a, c = a, d = a;
  Index i = 0;
  for (; i + 4 * half_lanes <= count; i += 4 * half_lanes) {
    a = hn::Add(a, hn::PromoteTo(doubles, term(half_floats, i)));
    b = hn::Add(b, hn::PromoteTo(doubles, term(half_floats, i + half_lanes)));
    c = hn::Add(c, hn::PromoteTo(doubles, term(half_floats, i + 2 * half_lanes)));
    d = hn::Add(d, hn::PromoteTo(doubles, term(half_floats, i + 3 * half_lanes)));
  }
  for (; i + half_lanes <= count; i += half_lanes)
    a = hn::Add(a, hn::PromoteTo(doubles, term(half_floats, i)));
  double total = hn::GetLane(hn::SumOfLanes(doubles, hn::Add(hn::Add(a, b), hn::Add(c, d))));
  for (; i < count; ++i) total += hn::GetLane(term(hn::CappedTag<float, 1>(), i));
  return total;
}

HWY_INLINE double sum_row(const float* x, Index count) {
  return sum_of(count, [x](auto tag, Index i) HWY_ATTR { return hn::LoadU(tag, x + i); });
}

HWY_INLINE double dot(const float* x, const float* y, Index count) {
  return sum_of(count, [x, y](auto tag, Index i)
                           HWY_ATTR { return hn::Mul(hn::LoadU(tag, x + i), hn::LoadU(tag, y + i)); });
}

/// The largest of `best` and a row. Highway's Max may lose a NaN, so that is looked for apart.
HWY_INLINE float max_row(const float* x, Index count, float best) {
  Vector a = hn::Set(floats, best), b = a;
  auto has_nan = hn::IsNaN(a);
  Index i = 0;
  for (; i + 2 * lanes <= count; i += 2 * lanes) {
    const Vector first = hn::LoadU(floats, x + i), second = hn::LoadU(floats, x + i + lanes);
    a = hn::Max(a, first);
    b = hn::Max(b, second);
    has_nan = hn::Or(has_nan, hn::Or(hn::IsNaN(first), hn::IsNaN(second)));
  }
  if (!hn::AllFalse(floats, has_nan)) return NAN;
  // Where Highway emulates vectors, its maximum of nothing but -inf is finite.
  if (!hn::AllTrue(floats, hn::Eq(hn::Max(a, b), hn::Set(floats, -INFINITY))))
    best = hn::GetLane(hn::MaxOfLanes(floats, hn::Max(a, b)));
  for (; i < count; ++i) best = x[i] > best || std::isnan(x[i]) ? x[i] : best;
  return best;
}

/// y = exp(x - top), and their sum.
HWY_INLINE double exponentiate(const float* x, float top, float* y, Index count) {
  constexpr Index run = 64 * lanes;  // a float is exact enough for 64 terms
  double total = 0;
  for (Index begin = 0; begin < count; begin += run) {
    Vector sums = hn::Zero(floats);
    for_each_vector(std::min(run, count - begin), [&](auto tag, Index i) HWY_ATTR {
      const auto e = exp_of_negative(tag, hn::Sub(hn::LoadU(tag, x + begin + i), hn::Set(tag, top)));
      hn::StoreU(e, tag, y + begin + i);
      if constexpr (std::is_same_v<decltype(tag), Floats>) {
        sums = hn::Add(sums, e);
      } else {
        total += hn::GetLane(e);
      }
    });
    total += hn::GetLane(hn::SumOfLanes(floats, sums));
  }
  return total;
}

/// y = (x - shift) factor
HWY_INLINE void rescale(const float* x, float shift, float factor, float* y, Index count) {
  for_each_vector(count, [=](auto tag, Index i) HWY_ATTR {
    hn::StoreU(hn::Mul(hn::Sub(hn::LoadU(tag, x + i), hn::Set(tag, shift)), hn::Set(tag, factor)), tag,
               y + i);
  });
}

void reduce_rows(Reduction reduction, const float* x, Index rows, Index columns, double* totals) {
  note_target(HWY_TARGET);
  constexpr float lowest = -std::numeric_limits<float>::infinity();
  if (columns == 1) {
    *totals = reduction == Reduction::sum ? sum_row(x, rows) : max_row(x, rows, lowest);
    return;
  }
  std::copy_n(x, columns, totals);
  for (Index row = 1; row < rows; ++row) {  // the compiler vectorises these
    const float* next = x + row * columns;
    if (reduction == Reduction::sum) {
      for (Index i = 0; i < columns; ++i) totals[i] += next[i];
    } else {
      for (Index i = 0; i < columns; ++i)
        totals[i] = next[i] > totals[i] || std::isnan(next[i]) ? next[i] : totals[i];
    }
  }
}

void softmax_row(const float* x, float* y, Index count) {
  note_target(HWY_TARGET);
  const double total = exponentiate(x, max_row(x, count, *x), y, count);
  rescale(y, 0, float(1 / total), y, count);
}

void softmax_row_gradient(const float* y, const float* dy, float* dx, Index count) {
  const auto mean = float(dot(y, dy, count));
  for_each_vector(count, [=](auto tag, Index i) HWY_ATTR {
    hn::StoreU(hn::Mul(hn::LoadU(tag, y + i), hn::Sub(hn::LoadU(tag, dy + i), hn::Set(tag, mean))), tag,
               dx + i);
  });
}

float absorb_scores(RunningSoftmax& so_far, float* scores, Index count) {
  const float top = max_row(scores, count, so_far.top),
              shrink = top == so_far.top ? 1 : std::exp(so_far.top - top);
  so_far = {top, so_far.total * shrink + float(exponentiate(scores, top, scores, count))};
  return shrink;
}

void recall_weights(RunningSoftmax whole, float mean, float* scores, float* dweights, Index count) {
  const float share = 1 / whole.total;
  for_each_vector(count, [=](auto tag, Index i) HWY_ATTR {
    const auto e = exp_of_negative(tag, hn::Sub(hn::LoadU(tag, scores + i), hn::Set(tag, whole.top)));
    const auto weight = hn::Mul(e, hn::Set(tag, share));
    hn::StoreU(weight, tag, scores + i);
    hn::StoreU(hn::Mul(weight, hn::Sub(hn::LoadU(tag, dweights + i), hn::Set(tag, mean))), tag, dweights + i);
  });
}

float normalize_row(const float* x, double epsilon, float* y, Index count) {
  note_target(HWY_TARGET);
  rescale(x, float(sum_row(x, count) / double(count)), 1, y, count);
  const auto factor = float(1 / std::sqrt(dot(y, y, count) / double(count) + epsilon));
  rescale(y, 0, factor, y, count);
  return factor;
}

void normalize_row_gradient(const float* y, float factor, const float* dy, float* dx, Index count) {
  const auto mean = float(sum_row(dy, count) / double(count)),
             along_y = float(dot(dy, y, count) / double(count));
  for_each_vector(count, [=](auto tag, Index i) HWY_ATTR {
    const auto centred = hn::Sub(hn::LoadU(tag, dy + i), hn::Set(tag, mean));
    const auto across = hn::NegMulAdd(hn::LoadU(tag, y + i), hn::Set(tag, along_y), centred);
    hn::StoreU(hn::Mul(across, hn::Set(tag, factor)), tag, dx + i);
  });
}
