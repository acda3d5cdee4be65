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
    std::fill_n(values_.data(), count_, 0.0F);
    std::fill_n(padded_.data(), padded_count_, 0.0F);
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

  void deal(const float* images, Index which) {
    const hn::CappedTag<float, step> four;
    const Index area = s_.image.height * s_.image.width, run = s_.padding.width == 0 ? area : s_.image.width;
    const Index width = s_.pooled_width(), line = line_, rows = rows_, next_shift = start(0, 1, 0);
    for (Index c = 0; c < s_.channels; ++c) {
      const float* image = images + (which * s_.channels + c) * area;
      float* inside = &padded_[s_.padding.height * line + s_.padding.width];
      for (Index done = 0; done < area; done += run, inside += line) std::copy_n(image + done, run, inside);
      // Two shifts at a time, in rising order: what a store writes past its row, the next overwrites.
      for (Index plane = 0; plane < shifts_; ++plane) {
        const float* from = &padded_[plane % 2 * line + plane / 2 * 2];
        float* to = &values_[start(c, plane / 2 * 2, plane % 2)];
        for (Index r = 0; r < rows; ++r, from += 2 * line, to += width) {
          for (Index x = 0; x < width; x += step) {
            hn::Vec<decltype(four)> even, odd;
            hn::LoadInterleaved2(four, from + 2 * x, even, odd);
            hn::StoreU(even, four, to + x);
            hn::StoreU(odd, four, to + x + next_shift);
          }
        }
      }
    }
  }

  const float* values() const { return values_.data(); }
  /// For each tap, where the windows' top left and bottom left outputs find it.
  const std::int32_t* taps() const { return taps_.data(); }
  Index start(Index channel, Index shift, Index parity) const {
    return ((channel * shifts_ + shift) * 2 + parity) * size_;
  }

 private:
  static constexpr Index step = std::min<Index>(lanes, 4);
  ConvPool s_;
  Index rows_ = s_.pooled_height() + (s_.kernel.height + 1) / 2, size_ = rows_ * s_.pooled_width() + step;
  Index shifts_ = round_up(s_.kernel.width + 1, 2), line_ = s_.image.width + 2 * s_.padding.width;
  Index count_ = start(s_.channels, 0, 0) + lanes, padded_count_ = (2 * rows_ + 1) * line_ + 2 * step;
  Buffer<float> values_{count_}, padded_{padded_count_};
  Buffer<std::int32_t> taps_{2 * s_.taps()};
};

/// Pools four outputs (the first maximum wins, and NaN beats all), applies ReLU, and stores `count` lanes.
HWY_INLINE void pool_and_store(const Vector (&outputs)[4], float* y, std::uint8_t* winners, Index count,
                               float divisor = 1) {
  Vector best = outputs[0], winner = hn::Zero(floats);
  MILGRAD_UNROLL(4)
  for (int i = 1; i < 4; ++i) {
    const auto stays = hn::Or(hn::Ge(best, outputs[i]), hn::IsNaN(best));
    best = hn::IfThenElse(stays, best, outputs[i]);
    winner = hn::IfThenElse(stays, winner, hn::Set(floats, float(i)));
  }
  best = hn::IfThenZeroElse(hn::Lt(best, hn::Zero(floats)), hn::Div(best, hn::Set(floats, divisor)));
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

/// All cells of `filters` maps from `map` on, which counts over the images and then the filters.
template <int filters>
HWY_NOINLINE void convolve_maps(const ConvPool& s, const ConvPoolForward& data, const Planes& planes,
                                Index map) {
  const Index taps = s.taps(), cells = s.cells();
  const float *weight = data.weight + map % s.filters * taps, *bias = data.bias + map % s.filters;
  const std::int32_t* offsets = planes.taps();
  for (Index cell = 0; cell < cells; cell += lanes) {
    Vector sums[filters][4];
    for (int f = 0; f < filters; ++f)
      sums[f][0] = sums[f][1] = sums[f][2] = sums[f][3] = hn::Set(floats, bias[f]);
    const float* sides[] = {planes.values() + cell, planes.values() + planes.start(0, 1, 0) + cell};
    Index tap = 0;
    do {
      for (int i = 0; i < 4; ++i) {
        const Vector x = hn::LoadU(floats, sides[i % 2] + offsets[2 * tap + i / 2]);
        for (int f = 0; f < filters; ++f)
          sums[f][i] = hn::MulAdd(hn::Set(floats, weight[f * taps + tap]), x, sums[f][i]);
      }
    } while (++tap < taps);
    MILGRAD_UNROLL(8)
    for (int f = 0; f < filters; ++f) {
      const Index at = (map + f) * cells + cell;
      pool_and_store(sums[f], data.y + at, data.winners + at, std::min(lanes, cells - cell));
    }
  }
}

void direct_forward(const ConvPool& s, const ConvPoolForward& data) {
  // Threads share the maps and not the images, so that an odd bag is still cut evenly.
  parallel_for(s.images * s.filters, 1 + (1 << 16) / (s.cells() * s.taps()), [&](Index begin, Index end) {
    note_target(HWY_TARGET);
    constexpr int wide = lanes == 16 ? 5 : 3;  // as many filters as the registers hold
    Planes planes(s);
    for (Index map = begin; map < end;) {
      const Index filter = map % s.filters, left = std::min(s.filters - filter, end - map);
      if (map == begin || filter == 0) planes.deal(data.x, map / s.filters);
      const Index count = left >= wide && left != wide + 1 ? wide : std::min<Index>(left, 2);
      const auto convolve = count == wide ? convolve_maps<wide>
                            : count == 2  ? convolve_maps<2>
                                          : convolve_maps<1>;
      convolve(s, data, planes, map);
      map += count;
    }
  });
}
