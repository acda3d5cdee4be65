// Convolution, ReLU and a 2x2 max pool in one pass, with the pooled cells along the vector lanes.
//
// Output (i, j) of the window of cell (r, s) takes tap (ky, kx) from pixel (2r + i + ky, 2s + j + kx). So the
// image is first dealt into planes, one for each channel, column shift j + kx and row parity (i + ky) % 2:
//     plane[r][s] = pixel(2r + parity, 2s + shift)
// A tap is then a contiguous load across the cells, the weights are read as they lie, and pooling is a
// maximum of four registers. No lane is wasted on a channel count that is not a multiple of the vector's.

class Planes {
 public:
  explicit Planes(const ConvPool& s) : s_(s) {
    std::fill_n(values_.data() + count(), lanes, 0.0F);
    std::fill_n(padded_.data(), 4 * rows_ * half_width_ + lanes, 0.0F);
    std::int32_t* tap = taps_.data();
    for (Index c = 0; c < s.channels; ++c) {
      for (Index ky = 0; ky < s.kernel.height; ++ky) {
        for (Index kx = 0; kx < s.kernel.width; ++kx) {
          for (const Index y : {ky, ky + 1})
            *tap++ = std::int32_t(start(c, kx, y % 2) + y / 2 * s.pooled_width());
        }
      }
    }
  }

  void deal(const float* image) {
    const Index width = s_.pooled_width(),
                used_rows = std::min(s_.image.height, 2 * rows_ - s_.padding.height);
    const Index used_columns = std::min(s_.image.width, 2 * half_width_ - s_.padding.width),
                pad = s_.padding.width;
    for (Index c = 0; c < s_.channels; ++c) {
      // Each padded row becomes its even columns, then its odd ones.
      for (Index y = 0; y < used_rows; ++y) {
        const float* from = image + (c * s_.image.height + y) * s_.image.width;
        float* row = padded_.data() + (y + s_.padding.height) * 2 * half_width_;
        float *first = row + pad % 2 * half_width_ + pad / 2,
              *second = row + (pad + 1) % 2 * half_width_ + (pad + 1) / 2;
        for (Index x = 0; x < used_columns / 2; ++x) first[x] = from[2 * x], second[x] = from[2 * x + 1];
        if (used_columns % 2 == 1) first[used_columns / 2] = from[used_columns - 1];
      }
      // In rising order, so that what a copy writes past its row is overwritten by the next.
      float* to = values_.data() + start(c, 0, 0);
      for (Index shift = 0; shift <= s_.kernel.width; ++shift) {
        for (Index parity = 0; parity < 2; ++parity) {
          const float* from = padded_.data() + (2 * parity + shift % 2) * half_width_ + shift / 2;
          for (Index r = 0; r < rows_; ++r, to += width, from += 4 * half_width_) copy_row(from, to, width);
        }
      }
    }
  }

  const float* values() const { return values_.data(); }
  /// For each tap, where the windows' top left and bottom left outputs find it.
  const std::int32_t* taps() const { return taps_.data(); }
  /// From a left output's tap to the right one's.
  Index shift_step() const { return 2 * size_; }

 private:
  Index start(Index channel, Index shift, Index parity) const {
    return ((channel * (s_.kernel.width + 1) + shift) * 2 + parity) * size_;
  }
  Index count() const { return start(s_.channels, 0, 0); }
  static HWY_INLINE void copy_row(const float* from, float* to, Index width) {
    const hn::CappedTag<float, 4> four;
    for (Index x = 0; x < width; x += Index(hn::Lanes(four)))
      hn::StoreU(hn::LoadU(four, from + x), four, to + x);
  }

  ConvPool s_;
  Index rows_ = s_.pooled_height() + (s_.kernel.height + 1) / 2, size_ = rows_ * s_.pooled_width();
  Index half_width_ = s_.pooled_width() + s_.kernel.width / 2 + 1;
  Buffer<float> values_{count() + lanes}, padded_{4 * rows_ * half_width_ + lanes};
  Buffer<std::int32_t> taps_{2 * s_.taps()};
};

/// Pools four outputs (the first maximum wins, and NaN beats all), applies ReLU, and stores `count` lanes.
HWY_INLINE void pool_and_store(const Vector (&outputs)[4], float* y, std::uint8_t* winners, Index count) {
  Vector best = outputs[0], winner = hn::Zero(floats);
#pragma GCC unroll 4
  for (int i = 1; i < 4; ++i) {
    const auto stays = hn::Or(hn::Ge(best, outputs[i]), hn::IsNaN(best));
    best = hn::IfThenElse(stays, best, outputs[i]);
    winner = hn::IfThenElse(stays, winner, hn::Set(floats, float(i)));
  }
  best = hn::IfThenZeroElse(hn::Lt(best, hn::Zero(floats)), best);
  const hn::Rebind<std::uint8_t, Floats> bytes;
  const auto codes = hn::DemoteTo(bytes, hn::ConvertTo(hn::Rebind<std::int32_t, Floats>(), winner));
  float y_tail[lanes];
  std::uint8_t winners_tail[lanes];
  hn::StoreU(best, floats, count == lanes ? y : y_tail);
  hn::StoreU(codes, bytes, count == lanes ? winners : winners_tail);
  if (count == lanes) return;
  std::copy_n(y_tail, count, y);
  std::copy_n(winners_tail, count, winners);
}

/// One vector of cells for `filters` filters. All pointers are at the first of these filters.
template <int filters>
HWY_NOINLINE void convolve_tile(const ConvPool& s, const Planes& planes, Index cell, const float* weight,
                                const float* bias, float* y, std::uint8_t* winners) {
  Vector sums[filters][4];
  for (int f = 0; f < filters; ++f)
    sums[f][0] = sums[f][1] = sums[f][2] = sums[f][3] = hn::Set(floats, bias[f]);
  const Index taps = s.taps(), cells = s.cells();
  const float *left = planes.values() + cell, *right = left + planes.shift_step();
  const std::int32_t* offsets = planes.taps();
  Index tap = 0;
  do {
    const Index top = offsets[2 * tap], bottom = offsets[2 * tap + 1];
    const Vector x[4] = {hn::LoadU(floats, left + top), hn::LoadU(floats, right + top),
                         hn::LoadU(floats, left + bottom), hn::LoadU(floats, right + bottom)};
    for (int f = 0; f < filters; ++f) {
      const Vector w = hn::Set(floats, weight[f * taps + tap]);
      for (int i = 0; i < 4; ++i) sums[f][i] = hn::MulAdd(w, x[i], sums[f][i]);
    }
  } while (++tap < taps);
#pragma GCC unroll 8
  for (int f = 0; f < filters; ++f) {
    pool_and_store(sums[f], y + f * cells + cell, winners + f * cells + cell, std::min(lanes, cells - cell));
  }
}

/// Maps [begin, end), counted over the images and then the filters, so that an odd bag is still cut evenly.
void forward_maps(const ConvPool& s, const float* x, const float* weight, const float* bias, float* y,
                  std::uint8_t* winners, Index begin, Index end) {
  note_target(HWY_TARGET);
  constexpr int wide = lanes == 16 ? 5 : 3;  // as many filters as the registers hold
  Planes planes(s);
  for (Index map = begin; map < end;) {
    const Index filter = map % s.filters, left = std::min(s.filters - filter, end - map);
    if (map == begin || filter == 0)
      planes.deal(x + map / s.filters * s.channels * s.image.height * s.image.width);
    const Index count = left >= wide && left != wide + 1 ? wide : std::min<Index>(left, 2);
    const auto tile = count == wide ? convolve_tile<wide> : count == 2 ? convolve_tile<2> : convolve_tile<1>;
    for (Index cell = 0; cell < s.cells(); cell += lanes) {
      tile(s, planes, cell, weight + filter * s.taps(), bias + filter, y + map * s.cells(),
           winners + map * s.cells());
    }
    map += count;
  }
}

void conv_pool_forward(const ConvPool& shape, const float* x, const float* weight, const float* bias,
                       float* y, std::uint8_t* winners) {
  parallel_for(shape.images * shape.filters, 1 + (1 << 16) / (shape.cells() * shape.taps()),
               [&](Index begin, Index end) { forward_maps(shape, x, weight, bias, y, winners, begin, end); });
}
