// The backward pass of conv_pool_forward. Only a window's winner has a gradient, and only where ReLU let it
// through, so it visits at most a quarter of the convolution's outputs:
//     dweight[filter] += g patch(winner),    dpatch(winner) += g weight[filter]
// Both are sums of scaled rows, once a patch is contiguous. So the image is cut into strips as wide as the
// kernel, one for each output column, with the channels last: strip[column][y][kx][channel].

struct Term {
  float scale;
  std::int32_t offset;
};

/// out += sum of scale * rows[offset...], over `vectors` vectors that stay in registers.
template <int vectors>
HWY_INLINE void add_terms(const Term* terms, Index count, const float* rows, float* out) {
  constexpr int chains = vectors <= 2 ? 2 : 1;  // a short row alone would wait on each addition
  Vector sums[chains][vectors];
  MILGRAD_UNROLL(16)
  for (int v = 0; v < vectors; ++v)
    sums[chains - 1][v] = hn::Zero(floats), sums[0][v] = hn::LoadU(floats, out + v * lanes);
  Index t = 0;
  do {
    MILGRAD_UNROLL(2)
    for (int c = 0; c < chains; ++c) {
      const Vector scale = hn::Set(floats, terms[t + c].scale);
      const float* row = rows + terms[t + c].offset;
      MILGRAD_UNROLL(16)
      for (int v = 0; v < vectors; ++v)
        sums[c][v] = hn::MulAdd(scale, hn::LoadU(floats, row + v * lanes), sums[c][v]);
    }
  } while ((t += chains) < count);
  MILGRAD_UNROLL(16)
  for (int v = 0; v < vectors; ++v)
    hn::StoreU(chains == 2 ? hn::Add(sums[0][v], sums[chains - 1][v]) : sums[0][v], floats, out + v * lanes);
}

/// The same for any `length` that is a multiple of the lanes. `terms` needs room for one more.
void add_rows(Term* terms, Index count, const float* rows, float* out, Index length) {
  if (count == 0) return;
  terms[count] = {0, terms[0].offset};
  constexpr int most = lanes == 16 ? 16 : 12;
  Index done = 0;
  for (; length - done >= most * lanes; done += most * lanes)
    add_terms<most>(terms, count, rows + done, out + done);
  for (; length - done >= 4 * lanes; done += 4 * lanes) add_terms<4>(terms, count, rows + done, out + done);
  for (; length - done >= 2 * lanes; done += 2 * lanes) add_terms<2>(terms, count, rows + done, out + done);
  if (done < length) add_terms<1>(terms, count, rows + done, out + done);
}

/// One thread's scratch space, and its work on one image at a time.
class ImageGradients {
 public:
  ImageGradients(const ConvPool& s, Index row_length) : s_(s), row_length_(row_length) {
    std::fill_n(pixels_.data(), pixels_count_, 0.0F);
    std::fill_n(strips_.data(), strips_count_, 0.0F);
    for (Index cell = 0; cell < cells_; ++cell) {
      corners_[cell] = patch_at(cell / s.pooled_width() * 2, cell % s.pooled_width() * 2);
    }
  }

  /// The gradient of each winner: dy, where ReLU let it through.
  void set_gradients(const float* y, const float* dy, const std::uint8_t* winners) {
    float* scales = scales_.data();
    for (Index i = 0, count = s_.filters * cells_; i < count; ++i) {
      const float gradient = dy[i];
      scales[i] = y[i] <= 0 ? 0 : gradient;
    }
    winners_ = winners;
  }

  /// dweight is [filters, row_length], with the channels last.
  void add_to_weights(const float* image, float* dweight, float* dbias) {
    cut_into_strips(image);
    const std::int32_t down = patch_at(1, 0), across = patch_at(0, 1), *corners = corners_.data();
    std::int32_t* offsets = offsets_.data();
    Term* terms = terms_.data();
    const Index cells = cells_;
    for (Index f = 0; f < s_.filters; ++f) {
      const float* scales = scales_.data() + f * cells;
      const std::uint8_t* winners = winners_ + f * cells;
      for (Index i = 0; i < cells; ++i)
        offsets[i] = corners[i] + (winners[i] >> 1) * down + (winners[i] & 1) * across;
      Index count = 0;
      for (Index i = 0; i < cells; ++i) {
        terms[count] = {scales[i], offsets[i]};
        count += is_nonzero(scales[i]);
      }
      add_rows(terms, count, strips_.data(), dweight + f * row_length_, row_length_);
      dbias[f] += float(sum_row(scales, cells));
    }
  }

  /// weight is [filters, row_length], with the channels last.
  void write_input_gradient(const float* weight, float* dimage) {
    std::fill_n(strips_.data(), strips_count_, 0.0F);
    const Index filters = s_.filters, cells = cells_;
    const float* scales = scales_.data();
    for (Index cell = 0; cell < cells; ++cell) {
      Term* ends[4];  // a list of filters for each of the window's four outputs
      for (Index i = 0; i < 4; ++i) ends[i] = terms_.data() + i * (filters + 1);
      for (Index f = 0; f < filters; ++f) {
        Term*& end = ends[winners_[f * cells + cell]];
        *end = {scales[f * cells + cell], std::int32_t(f * row_length_)};
        end += is_nonzero(scales[f * cells + cell]);
      }
      for (Index i = 0; i < 4; ++i) {
        Term* terms = terms_.data() + i * (filters + 1);
        add_rows(terms, ends[i] - terms, weight, strips_.data() + corners_[cell] + patch_at(i / 2, i % 2),
                 row_length_);
      }
    }
    join_strips(dimage);
  }

 private:
  std::int32_t patch_at(Index y, Index column) const {
    return std::int32_t((column * height_ + y) * strip_width_);
  }
  Index pixel_at(Index y, Index x) const { return (y * width_ + x) * s_.channels; }
  static HWY_INLINE Index is_nonzero(float value) { return std::bit_cast<std::uint32_t>(value) << 1 != 0; }

  void cut_into_strips(const float* image) {
    const Index width = s_.image.width, strip_width = strip_width_;
    for (Index y = 0; y < s_.image.height; ++y) {
      transpose(image + y * width, s_.image.height * width, s_.channels, width,
                &pixels_[pixel_at(y + s_.padding.height, s_.padding.width)], s_.channels);
    }
    float* to = strips_.data();  // in rising order: what a copy writes past its row, the next overwrites
    for (Index column = 0, columns = 2 * s_.pooled_width(); column < columns; ++column) {
      const float* from = pixels_.data() + pixel_at(0, column);
      for (Index y = height_, step = pixel_at(1, 0); y > 0; --y, to += strip_width, from += step) {
        for (Index i = 0; i < strip_width; i += lanes)
          hn::StoreU(hn::LoadU(floats, from + i), floats, to + i);
      }
    }
  }

  void join_strips(float* dimage) {
    std::fill_n(dpixels_.data(), pixels_count_, 0.0F);
    const Index width = s_.image.width, strip_width = strip_width_;
    const float* from = strips_.data();
    for (Index column = 0, columns = 2 * s_.pooled_width(); column < columns; ++column) {
      float* to = dpixels_.data() + pixel_at(0, column);
      for (Index y = height_, step = pixel_at(1, 0); y > 0; --y, from += strip_width, to += step) {
        for (Index i = 0; i < strip_width; i += lanes) {
          const Vector part = hn::IfThenElseZero(hn::FirstN(floats, std::min(lanes, strip_width - i)),
                                                 hn::LoadU(floats, from + i));
          hn::StoreU(hn::Add(hn::LoadU(floats, to + i), part), floats, to + i);
        }
      }
    }
    for (Index y = 0; y < s_.image.height; ++y) {
      transpose(&dpixels_[pixel_at(y + s_.padding.height, s_.padding.width)], s_.channels, width, s_.channels,
                dimage + y * width, s_.image.height * width);
    }
  }

  ConvPool s_;
  Index row_length_, cells_ = s_.cells(), strip_width_ = s_.kernel.width * s_.channels;
  Index height_ = s_.image.height + 2 * s_.padding.height, width_ = s_.image.width + 2 * s_.padding.width;
  Index strips_count_ = 2 * s_.pooled_width() * height_ * strip_width_ + 2 * row_length_;
  Index pixels_count_ = height_ * width_ * s_.channels + lanes;
  Buffer<float> strips_{strips_count_}, pixels_{pixels_count_}, dpixels_{pixels_count_};
  Buffer<float> scales_{s_.filters * cells_};
  Buffer<std::int32_t> corners_{cells_}, offsets_{cells_};
  Buffer<Term> terms_{std::max(cells_ + 1, 4 * (s_.filters + 1))};
  const std::uint8_t* winners_ = nullptr;
};

/// Images [begin, end). `sums` gets their dweight as [filters, row_length], channels last, then dbias.
void backward_images(const ConvPool& s, const ConvPoolBackward& data, Index row_length, float* sums,
                     Index begin, Index end) {
  note_target(HWY_TARGET);
  const Index area = s.kernel.height * s.kernel.width,
              image_size = s.channels * s.image.height * s.image.width;
  const Buffer<float> weight(s.filters * row_length);
  for (Index f = 0; data.dx != nullptr && f < s.filters; ++f) {
    float* row = weight.data() + f * row_length;
    transpose(data.weight + f * s.taps(), area, s.channels, area, row, s.channels);
    std::fill(row + s.taps(), row + row_length, 0.0F);
  }
  std::fill_n(sums, s.filters * (row_length + 1), 0.0F);
  ImageGradients gradients(s, row_length);
  for (Index n = begin; n < end; ++n) {
    const Index first = n * s.filters * s.cells();
    gradients.set_gradients(data.y + first, data.dy + first, data.winners + first);
    gradients.add_to_weights(data.x + n * image_size, sums, sums + s.filters * row_length);
    if (data.dx != nullptr) gradients.write_input_gradient(weight.data(), data.dx + n * image_size);
  }
}

void conv_pool_backward(const ConvPool& s, const ConvPoolBackward& data) {
  const Index row_length = (s.taps() + 15) / 16 * 16, area = s.kernel.height * s.kernel.width;
  const Index pieces = pieces_for(s.images, 1), stride = s.filters * (row_length + 16);
  const Buffer<float> sums(pieces * stride);
  run_pieces(pieces, [&](Index i) {
    backward_images(s, data, row_length, &sums[i * stride], s.images * i / pieces,
                    s.images * (i + 1) / pieces);
  });
  // The pieces' sums are added in a fixed order, and go back to the weight's own layout.
  parallel_for(s.filters, 1 + smallest_shared / row_length, [&](Index begin, Index end) {
    for (Index f = begin; f < end; ++f) {
      float *row = &sums[f * row_length], *dweight = data.dweight + f * s.taps();
      data.dbias[f] = sums[s.filters * row_length + f];
      for (Index piece = 1; piece < pieces; ++piece) {
        std::transform(row, row + s.taps(), row + piece * stride, row, std::plus());
        data.dbias[f] += sums[piece * stride + s.filters * row_length + f];
      }
      transpose(row, s.channels, area, s.channels, dweight, area);
    }
  });
}
