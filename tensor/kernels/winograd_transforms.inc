// The transforms of winograd.hpp.

using winograd::Squares, winograd::Transform;
using Line = std::array<Vector, 6>;  // a shorter one leaves the rest unused

/// B' v, G v, A' v, A v or G' v, for a kernel of 3.
template <Transform which>
MILGRAD_STEP Line line_for_3(const Line& v) {
  using hn::Add, hn::Sub, hn::Mul;
  const Vector half = hn::Set(floats, 0.5F);
  if constexpr (which == Transform::pixels) {
    return {Sub(v[0], v[2]), Add(v[1], v[2]), Sub(v[2], v[1]), Sub(v[3], v[1])};
  } else if constexpr (which == Transform::taps) {
    const Vector ends = Add(v[0], v[2]);
    return {v[0], Mul(half, Add(ends, v[1])), Mul(half, Sub(ends, v[1])), v[2]};
  } else if constexpr (which == Transform::outputs) {
    return {Add(v[0], Add(v[1], v[2])), Add(Sub(v[1], v[2]), v[3])};
  } else if constexpr (which == Transform::output_gradients) {
    return {v[0], Add(v[0], v[1]), Sub(v[0], v[1]), v[1]};
  } else {
    const Vector middle = Mul(half, Add(v[1], v[2]));
    return {Add(v[0], middle), Mul(half, Sub(v[1], v[2])), Add(middle, v[3])};
  }
}

/// a x + y
HWY_INLINE Vector axpy(float a, Vector x, Vector y) { return hn::MulAdd(hn::Set(floats, a), x, y); }

/// B' v, 24 G v or A' v, for a kernel of 5, from the points 0, 1, -1, 2, -2 and infinity. All factors are
/// whole, and B' takes differences first, so that small whole numbers and flat patches still tie exactly.
template <Transform which>
MILGRAD_STEP Line line_for_5(const Line& v) {
  using hn::Add, hn::Sub, hn::Mul;
  if constexpr (which == Transform::pixels) {
    const Vector even = axpy(-4, v[2], v[4]), odd = axpy(-4, v[1], v[3]);
    const Vector d42 = Sub(v[4], v[2]), d31 = Sub(v[3], v[1]);
    return {
        axpy(4, Sub(v[0], v[2]), d42), Add(even, odd), Sub(even, odd), axpy(2, d31, d42), axpy(-2, d31, d42),
        axpy(-4, d31, Sub(v[5], v[3]))};
  } else if constexpr (which == Transform::taps) {
    const auto times = [](float a, Vector x) HWY_ATTR { return Mul(hn::Set(floats, a), x); };
    const Vector even = times(-4, Add(Add(v[0], v[2]), v[4])), odd = Add(v[1], v[3]);
    const Vector even_at_2 = axpy(16, v[4], axpy(4, v[2], v[0])), odd_at_2 = axpy(4, v[3], v[1]);
    return {times(6, v[0]),
            axpy(-4, odd, even),
            axpy(4, odd, even),
            axpy(2, odd_at_2, even_at_2),
            axpy(-2, odd_at_2, even_at_2),
            times(24, v[4])};
  } else {
    return {Add(Add(v[0], Add(v[1], v[2])), Add(v[3], v[4])),
            axpy(2, Sub(v[3], v[4]), Add(Sub(v[1], v[2]), v[5]))};
  }
}

/// G v, A' v, A v or G' v, for a kernel of 3 with 4 outputs. Its points, and so its B', are those of
/// `line_for_5`.
template <Transform which>
MILGRAD_STEP Line line_for_3_by_4(const Line& v) {
  using hn::Add, hn::Sub;
  const auto times = [](float a, Vector x) HWY_ATTR { return hn::Mul(hn::Set(floats, a), x); };
  if constexpr (which == Transform::taps) {
    const Vector even = times(-1.0F / 6, Add(v[0], v[2])), even_at_2 = times(1.0F / 24, axpy(4, v[2], v[0]));
    return {times(0.25F, v[0]),
            axpy(-1.0F / 6, v[1], even),
            axpy(1.0F / 6, v[1], even),
            axpy(1.0F / 12, v[1], even_at_2),
            axpy(-1.0F / 12, v[1], even_at_2),
            v[2]};
  } else if constexpr (which == Transform::output_gradients) {
    const Vector even = Add(v[0], v[2]), odd = Add(v[1], v[3]);
    const Vector even_at_2 = axpy(4, v[2], v[0]), odd_at_2 = axpy(4, v[3], v[1]);
    return {v[0], Add(even, odd), Sub(even, odd), axpy(2, odd_at_2, even_at_2), axpy(-2, odd_at_2, even_at_2),
            v[3]};
  } else {
    const Vector s12 = Add(v[1], v[2]), d12 = Sub(v[1], v[2]), s34 = Add(v[3], v[4]), d34 = Sub(v[3], v[4]);
    if constexpr (which == Transform::outputs)
      return {Add(Add(v[0], s12), s34), axpy(2, d34, d12), axpy(4, s34, s12), axpy(8, d34, Add(d12, v[5]))};
    return {times(1.0F / 24, axpy(6, v[0], axpy(-4, s12, s34))), times(1.0F / 12, axpy(-2, d12, d34)),
            axpy(1.0F / 6, Sub(s34, s12), v[5])};
  }
}

template <Transform which, int side, int new_side>
HWY_INLINE Line transform_line(const Line& v) {
  if constexpr (std::max(side, new_side) == 4) {
    return line_for_3<which>(v);
  } else if constexpr (std::min(side, new_side) == 3 || std::min(side, new_side) == 4) {
    return line_for_3_by_4<which>(v);
  } else {
    return line_for_5<which>(v);
  }
}

/// From a square of one side, read by load(row, column), to one of another, which goes to
/// store(row, column, vector): along each row, and then down each column.
template <Transform which, int side, int new_side, class Load, class Store>
HWY_INLINE void transform_square(Load load, Store store) {
  std::array<Line, 6> rows = {};
  MILGRAD_UNROLL(6)
  for (int r = 0; r < side; ++r) {
    for (int c = 0; c < side; ++c) rows[r][c] = load(r, c);
    rows[r] = transform_line<which, side, new_side>(rows[r]);
  }
  MILGRAD_UNROLL(6)
  for (int c = 0; c < new_side; ++c) {
    const Line column = transform_line<which, side, new_side>(
        {rows[0][c], rows[1][c], rows[2][c], rows[3][c], rows[4][c], rows[5][c]});
    for (int r = 0; r < new_side; ++r) store(r, c, column[r]);
  }
}

template <Transform which, int side, int new_side>
bool transform_squares(Squares from, Squares to, Index count, Index width) {
  Vector zeros = hn::Zero(floats);  // until it meets a NaN or an infinity
  for (; count > 0; --count, from.data += from.next, to.data += to.next) {
    for (Index at = 0; at < width; at += lanes) {
      Vector total = hn::Zero(floats);
      transform_square<which, side, new_side>(
          [&](int r, int c) MILGRAD_INLINED { return hn::LoadU(floats, from.at(r, c) + at); },
          [&](int r, int c, Vector value) MILGRAD_INLINED {
            hn::StoreU(value, floats, to.at(r, c) + at);
            if constexpr (new_side < side) total = hn::Add(total, value);
          });
      zeros = axpy(0, total, zeros);
    }
  }
  return hn::GetLane(hn::SumOfLanes(floats, zeros)) == 0;
}

template <int side>
HWY_INLINE bool transform_for(Transform which, Squares from, Squares to, Index count, Index width) {
  using enum Transform;
  constexpr int span = side + 2;
  if (which == pixels) return transform_squares<pixels, span, span>(from, to, count, width);
  if (which == taps) return transform_squares<taps, 3, span>(from, to, count, width);
  if (which == outputs) return transform_squares<outputs, span, side>(from, to, count, width);
  if (which == output_gradients)
    return transform_squares<output_gradients, side, span>(from, to, count, width);
  return transform_squares<tap_gradients, span, 3>(from, to, count, width);
}

bool transform(Transform which, Index side, Squares from, Squares to, Index count, Index width) {
  return side == 2 ? transform_for<2>(which, from, to, count, width)
                   : transform_for<4>(which, from, to, count, width);
}
