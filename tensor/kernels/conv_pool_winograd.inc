// conv_pool_forward by Winograd's algorithm, whose 2x2 square of outputs is just a window of the pooling. A
// kernel of 3 takes 16 multiplications in place of 36, and one of 5 takes 36 in place of 100. The cells stay
// along the lanes, so each element of the squares has one product: [filters, channels] [channels, cells].

/// G g G', as [element][filter, channel]. The elements lie `step` apart.
template <int kernel>
void transform_filters(const float* weight, Index pairs, float* to, Index step) {
  const Buffer<float> taps(kernel * kernel * step);
  std::fill_n(taps.data(), kernel * kernel * step, 0.0F);
  transpose(weight, kernel * kernel, pairs, kernel * kernel, taps.data(), step);
  transform_squares<Transform::taps, kernel, kernel + 1>({taps.data(), 0, kernel * step, step},
                                                         {to, 0, (kernel + 1) * step, step}, 1, pairs);
}

/// Vectors of cells [begin, end), counted on through the images. False if a result is not finite.
template <int kernel>
bool winograd_cells(const ConvPool& s, const ConvPoolForward& data, Index begin, Index end) {
  constexpr int side = kernel + 1;
  constexpr float scale = kernel == 5 ? 24 * 24 : 1;  // of the transformed filters
  constexpr Index most = 4, stride = most * lanes;
  const Index cells = s.cells(), per_image = round_up(cells, lanes) / lanes;
  const Index pixels_step = odd_lines(s.channels * stride), products_step = odd_lines(s.filters * stride);
  // Each thread transforms the filters itself, which is quicker than to fetch them from another's cache.
  const Index filters_step = odd_lines(s.filters * s.channels);
  const Buffer<float> filters(side * side * filters_step);
  transform_filters<kernel>(data.weight, s.filters * s.channels, filters.data(), filters_step);
  const Buffer<float> pixels(side * side * pixels_step), products(side * side * products_step);
  const std::vector<Index> rows = steps(s.filters, s.channels), columns = steps(s.channels, 1),
                           product_rows = steps(s.filters, stride);
  Planes planes(s);
  Vector zeros = hn::Zero(floats);  // until it meets a NaN or an infinity

  const auto read = [&](Index vector, float* to) HWY_ATTR {
    const Index cell = vector % per_image * lanes, width = s.pooled_width();
    if (vector == begin || cell == 0) planes.deal(data.x, vector / per_image);
    for (Index channel = 0; channel < s.channels; ++channel, to += stride) {
      const float* from = planes.values() + planes.start(channel, 0, 0) + cell;
      transform_square<Transform::pixels, side, side>(
          [&](int r, int c)
              MILGRAD_INLINED { return hn::LoadU(floats, from + planes.start(0, c, r % 2) + r / 2 * width); },
          [&](int r, int c, Vector value)
              MILGRAD_INLINED { hn::StoreU(value, floats, to + (r * side + c) * pixels_step); });
    }
  };
  const auto write = [&](Index vector, const float* from) HWY_ATTR {
    const Index cell = vector % per_image * lanes;
    for (Index f = 0, at = vector / per_image * s.filters * cells + cell; f < s.filters; ++f, at += cells) {
      Vector outputs[4];
      transform_square<Transform::outputs, side, 2>(
          [&](int r, int c) MILGRAD_INLINED {
            return hn::LoadU(floats, from + f * stride + (r * side + c) * products_step);
          },
          [&](int r, int c, Vector value)
              MILGRAD_INLINED { outputs[2 * r + c] = axpy(scale, hn::Set(floats, data.bias[f]), value); });
      zeros = axpy(0, hn::Add(hn::Add(outputs[0], outputs[1]), hn::Add(outputs[2], outputs[3])), zeros);
      pool_and_store(outputs, data.y + at, data.winners + at, std::min(lanes, cells - cell), scale);
    }
  };

  const Index chunks = round_up(end - begin, most) / most;
  for (Index chunk = 0; chunk < chunks; ++chunk) {
    const Index first = begin + (end - begin) * chunk / chunks;
    const Index count = begin + (end - begin) * (chunk + 1) / chunks - first;
    for (Index i = 0; i < count; ++i) read(first + i, &pixels[i * lanes]);
    for (Index e = 0; e < side * side; ++e) {
      const Gathered a{&filters[e * filters_step], rows.data(), columns.data()};
      const Scattered c{&products[e * products_step], product_rows.data()};
      multiply_tiles({a, {&pixels[e * pixels_step], stride, panel}, c, s.filters, count * lanes, s.channels});
    }
    for (Index i = 0; i < count; ++i) write(first + i, &products[i * lanes]);
  }
  return hn::GetLane(hn::SumOfLanes(floats, zeros)) == 0;
}

void conv_pool_forward(const ConvPool& s, const ConvPoolForward& data) {
  // With few channels or filters, the transforms would cost more than they save.
  const Index fewest = std::min(s.channels, s.filters);
  if ((s.kernel != 3 || fewest < 12) && (s.kernel != 5 || fewest < 6)) return direct_forward(s, data);
  std::atomic<bool> finite = true;
  const Index vectors = s.images * round_up(s.cells(), lanes) / lanes;
  parallel_for(vectors, 1 + 1000 / (s.filters * s.channels), [&](Index begin, Index end) {
    if (!(s.kernel == 3 ? winograd_cells<3> : winograd_cells<5>)(s, data, begin, end)) finite = false;
  });
  if (!finite) direct_forward(s, data);
}
