#include <milgrad/tensor/kernels/winograd.hpp>

#include <atomic>
#include <deque>

#include <milgrad/tensor/kernels/tiles.hpp>

namespace milgrad::kernels::winograd {
namespace {

/// The sizes of a tensor [images, channels, height, width].
struct Maps {
  Index channels;
  Size2d size;
  Index area = size.height * size.width, lanes = round_up(channels, vector_width());
};

/// The squares that cover the outputs. Their rows are counted on through all the images.
struct Grid {
  const Convolution& s;
  Index side;
  Size2d output;
  Index across = 1 + (output.width - 1) / side, down = 1 + (output.height - 1) / side, rows = s.images * down;
  Index chunk = std::max<Index>(1, (side == 2 ? 96 : 48) / across);  // rows at a time
  Index pieces = pieces_for(rows, 1 + (1 << 16) / (side * across * s.channels * s.filters));

  /// Calls visit(first row, end) on chunks of a thread's piece.
  template <class Visit>
  void for_each_chunk(Index piece, Visit visit) const {
    const Index end = rows * (piece + 1) / pieces;
    for (Index row = rows * piece / pieces; row < end; row += chunk) visit(row, std::min(row + chunk, end));
  }
};

/// The lines of pixels under a chunk's squares, with the channels last and a border of zeros.
class Band {
 public:
  Band(const Grid& grid, const Maps& maps) : grid_(grid), maps_(maps) {
    std::fill_n(values_.data(), (side_ * grid.chunk + 2) * line_, 0.0F);
  }

  /// Transforms the squares of rows [begin, end) of x, which are `pixels` or `output_gradients`.
  void read(const float* x, Size2d padding, Transform which, Index begin, Index end,
            const Elements& to) const {
    for (Index row = begin; row < end;) {
      const Index image = row / grid_.down, top = side_ * (row % grid_.down) - padding.height;
      const Index count = std::min(end, (image + 1) * grid_.down) - row;
      const Index lines = side_ * count + (which == Transform::pixels ? 2 : 0);
      for (Index i = 0; i < lines; ++i) {
        if (top + i < 0 || top + i >= maps_.size.height) std::fill_n(&values_[i * line_], line_, 0.0F);
      }
      for_each_run(image, top, lines, [&](Index in_maps, Index in_band, Index channels) {
        transpose(x + in_maps, maps_.area, channels, maps_.size.width,
                  &values_[in_band + padding.width * maps_.lanes], maps_.lanes);
      });
      for (Index i = 0; i < count; ++i, ++row)
        transform(which, side_, squares(i), to.from_row((row - begin) * grid_.across), grid_.across,
                  maps_.lanes);
    }
  }

  /// Turns the products into the squares of rows [begin, end) of y. False if they are not finite.
  bool write(const Elements& from, Index begin, Index end, float* y) const {
    for (Index row = begin; row < end;) {
      const Index image = row / grid_.down, top = side_ * (row % grid_.down);
      const Index count = std::min(end, (image + 1) * grid_.down) - row;
      for (Index i = 0; i < count; ++i, ++row) {
        const Squares products = from.from_row((row - begin) * grid_.across);
        if (!transform(Transform::outputs, side_, products, squares(i), grid_.across, maps_.lanes))
          return false;
      }
      for_each_run(image, top, side_ * count, [&](Index in_maps, Index in_band, Index channels) {
        transpose(&values_[in_band], maps_.lanes, maps_.size.width, channels, y + in_maps, maps_.area);
      });
    }
    return true;
  }

 private:
  /// Calls visit(offset in the maps, offset here, channels) for those of the lines that lie in the image.
  /// It takes so few channels at a time that the prefetcher can follow them all.
  template <class Visit>
  void for_each_run(Index image, Index top, Index lines, Visit visit) const {
    constexpr Index few = 16;
    for (Index c = 0; c < maps_.channels; c += few) {
      for (Index y = std::max<Index>(0, top); y < std::min(top + lines, maps_.size.height); ++y)
        visit((image * maps_.channels + c) * maps_.area + y * maps_.size.width, (y - top) * line_ + c,
              std::min(few, maps_.channels - c));
    }
  }
  Squares squares(Index row) const {
    return {&values_[side_ * row * line_], side_ * maps_.lanes, line_, maps_.lanes};
  }

  Grid grid_;
  Maps maps_;
  Index side_ = grid_.side, line_ = (side_ * grid_.across + 2) * maps_.lanes;
  Buffer<float> values_{(side_ * grid_.chunk + 2) * line_};
};

/// Here the weights are transformed at each call, which takes enough pixels to pay.
Index side_with_weights(const Convolution& s) {
  const Index pixels = s.images * s.output.height * s.output.width;
  if (pixels < 512) return 0;
  return std::min<Index>(side_for(s), pixels < 64 * std::max(s.channels, s.filters) ? 2 : 4);
}

/// Where weight (channel of x, channel of y, tap) lies.
struct Weights {
  const float* data;
  Index in_step, out_step;
  bool turned;  // by half a turn
};

/// G g G', as [element][channel of x, channel of y]
void transform_weights(const Weights& w, const Maps& in, const Maps& out, const Elements& to) {
  parallel_for(in.channels, grain_for(to.count() * out.channels), [&](Index begin, Index end) {
    std::vector<float> taps(9 * out.lanes);  // [tap, channel of y]
    const Index step = w.turned ? -out.lanes : out.lanes;
    const Squares square{&taps[w.turned ? 8 * out.lanes : 0], 0, 3 * step, step};
    for (Index c = begin; c < end; ++c) {
      transpose(w.data + c * w.in_step, w.out_step, out.channels, 9, taps.data(), out.lanes);
      transform(Transform::taps, to.span - 2, square, to.from_row(c), 1, out.lanes);
    }
  });
}

bool apply(const Grid& grid, const Maps& in, const float* x, Size2d padding, const Weights& weights,
           const float* bias, const Maps& out, float* y) {
  const Elements filters(grid.side, in.channels, out.lanes);
  transform_weights(weights, in, out, filters);
  std::atomic<bool> finite = true;
  run_pieces(grid.pieces, [&](Index piece) {
    const Band source(grid, in), result(grid, out);
    const Index most = grid.chunk * grid.across;
    const Elements pixels(grid.side, most, in.lanes), products(grid.side, most, out.lanes);
    const std::vector<Index> rows = steps(most, pixels.stride), columns = steps(in.channels, 1),
                             product_rows = steps(most, products.stride);
    grid.for_each_chunk(piece, [&](Index begin, Index end) {
      source.read(x, padding, Transform::pixels, begin, end, pixels);
      for (Index e = 0; e < pixels.count(); ++e) {
        const Gathered a{pixels[e], rows.data(), columns.data()};
        const Scattered c{products[e], product_rows.data()};
        multiply_tiles({a, filters.panels(e), c, (end - begin) * grid.across, out.lanes, in.channels,
                        pixels.bias_of(e, bias)});
      }
      if (!result.write(products, begin, end, y)) finite = false;
    });
  });
  return finite;
}

}  // namespace

bool convolve(const Convolution& s, const float* x, const float* weight, const float* bias, float* y) {
  const Index side = side_with_weights(s);
  if (side == 0) return false;
  const Maps in{s.channels, s.image}, out{s.filters, s.output};
  std::vector<float> biases(out.lanes);
  std::copy_n(bias, s.filters, biases.begin());
  return apply({s, side, s.output}, in, x, s.padding, {weight, 9, 9 * s.channels, false}, biases.data(), out,
               y);
}

bool input_gradient(const Convolution& s, const float* weight, const float* dy, float* dx) {
  const Index side = side_with_weights(s);
  if (side == 0) return false;
  const Maps in{s.filters, s.output}, out{s.channels, s.image};
  const Size2d padding(2 - s.padding.height, 2 - s.padding.width);
  return apply({s, side, s.image}, in, dy, padding, {weight, 9 * s.channels, 9, true}, nullptr, out, dx);
}

bool weight_gradient(const Convolution& s, const float* x, const float* dy, float* dweight) {
  const Index side = side_with_weights(s);
  if (side == 0) return false;
  const Maps in{s.channels, s.image}, out{s.filters, s.output};
  const Grid grid{s, side, s.output};
  std::deque<Elements> sums;  // [piece][element][channel, filter]
  while (std::ssize(sums) < grid.pieces) sums.emplace_back(grid.side, s.channels, out.lanes);
  run_pieces(grid.pieces, [&](Index piece) {
    const Elements& own = sums[piece];
    std::fill_n(own[0], own.count() * own.step, 0.0F);
    const Band source(grid, in), gradient(grid, out);
    const Index most = grid.chunk * grid.across;
    const Elements pixels(grid.side, most, in.lanes), gradients(grid.side, most, out.lanes);
    const std::vector<Index> rows = steps(s.channels, 1), columns = steps(most, pixels.stride),
                             sum_rows = steps(s.channels, own.stride);
    grid.for_each_chunk(piece, [&](Index begin, Index end) {
      source.read(x, s.padding, Transform::pixels, begin, end, pixels);
      gradient.read(dy, 0, Transform::output_gradients, begin, end, gradients);
      for (Index e = 0; e < sums[0].count(); ++e) {
        const Gathered a{pixels[e], rows.data(), columns.data()};
        const Scattered c{own[e], sum_rows.data()};
        multiply_tiles(
            {a, gradients.panels(e), c, s.channels, out.lanes, (end - begin) * grid.across, nullptr, true});
      }
    });
  });

  // The pieces' sums are added in a fixed order, and go back to the weight's own layout.
  std::atomic<bool> finite = true;
  parallel_for(s.channels, grain_for(sums[0].count() * s.filters), [&](Index begin, Index end) {
    const Buffer<float> taps(9 * out.lanes);  // [tap, filter]
    for (Index c = begin; c < end; ++c) {
      for (Index e = 0; e < sums[0].count(); ++e) {
        float* total = sums[0][e] + c * sums[0].stride;
        for (Index piece = 1; piece < grid.pieces; ++piece)
          std::transform(total, total + out.lanes, sums[piece][e] + c * sums[0].stride, total, std::plus());
      }
      const Squares square{taps.data(), 0, 3 * out.lanes, out.lanes};
      if (!transform(Transform::tap_gradients, side, sums[0].from_row(c), square, 1, out.lanes))
        finite = false;
      transpose(taps.data(), out.lanes, 9, s.filters, dweight + 9 * c, 9 * s.channels);
    }
  });
  return finite;
}

}  // namespace milgrad::kernels::winograd
