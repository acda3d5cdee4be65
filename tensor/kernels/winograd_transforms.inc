// The transforms of winograd.hpp.

using winograd::Squares, winograd::Transform;
using Line = std::array<Vector, 4>;  // a shorter one leaves the rest unused

/// B' v, G v, A' v, A v or G' v
template <Transform which>
HWY_INLINE Line transform_line(const Line& v) {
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

/// From squares of one side to those of another: along each row, and then down each column.
template <Transform which, int side, int new_side>
bool transform_squares(Squares from, Squares to, Index count, Index width) {
  Vector zeros = hn::Zero(floats);  // until it meets a NaN or an infinity
  for (; count > 0; --count, from.data += from.next, to.data += to.next) {
    for (Index at = 0; at < width; at += lanes) {
      std::array<Line, 4> rows = {};
      Vector total = hn::Zero(floats);
#pragma GCC unroll 4
      for (int r = 0; r < side; ++r) {
        for (int c = 0; c < side; ++c)
          rows[r][c] = hn::LoadU(floats, from.data + r * from.row + c * from.column + at);
        rows[r] = transform_line<which>(rows[r]);
      }
#pragma GCC unroll 4
      for (int c = 0; c < new_side; ++c) {
        const Line column = transform_line<which>({rows[0][c], rows[1][c], rows[2][c], rows[3][c]});
        for (int r = 0; r < new_side; ++r) {
          hn::StoreU(column[r], floats, to.data + r * to.row + c * to.column + at);
          if constexpr (new_side < side) total = hn::Add(total, column[r]);
        }
      }
      zeros = hn::MulAdd(total, hn::Zero(floats), zeros);
    }
  }
  return hn::GetLane(hn::SumOfLanes(floats, zeros)) == 0;
}

bool transform(Transform which, Squares from, Squares to, Index count, Index width) {
  using enum Transform;
  if (which == pixels) return transform_squares<pixels, 4, 4>(from, to, count, width);
  if (which == taps) return transform_squares<taps, 3, 4>(from, to, count, width);
  if (which == outputs) return transform_squares<outputs, 4, 2>(from, to, count, width);
  if (which == output_gradients) return transform_squares<output_gradients, 2, 4>(from, to, count, width);
  return transform_squares<tap_gradients, 4, 3>(from, to, count, width);
}
