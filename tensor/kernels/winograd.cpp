#include <milgrad/tensor/kernels/winograd.hpp>

#include <atomic>
#include <deque>

#include <milgrad/tensor/kernels/tiles.hpp>

namespace milgrad::kernels::winograd {
namespace {

constexpr Index squares_at_a_time = 96;

/// The sizes of a tensor [images, channels, height, width].
struct Maps {
  Index channels;
  Size2d size;
  Index area = size.height * size.width, lanes = round_up(channels, vector_width());
};

/// The 2x2 squares that cover the outputs. Their rows are counted on through all the images.
struct Grid {
  const Convolution& s;
  Size2d output;
  Index across = (output.width + 1) / 2, down = (output.height + 1) / 2, rows = s.images * down;
  Index chunk = std::max<Index>(1, squares_at_a_time / across);
  Index pieces = pieces_for(rows, 1 + (1 << 15) / (across * s.channels * s.filters));

  /// Calls visit(first row, end) on chunks of a thread's piece.
  template <class Visit>
  void for_each_chunk(Index piece, Visit visit) const {
    const Index end = rows * (piece + 1) / pieces;
    for (Index row = rows * piece / pieces; row < end; row += chunk) visit(row, std::min(row + chunk, end));
  }
};

/// 16 matrices [rows, width], one for each element of a transformed square. Rows and matrices lie an odd
/// number of cache lines apart, so they do not collide.
struct Sixteen {
  Sixteen(Index rows, Index width) : stride(odd_lines(width)), step((rows | 1) * stride), values(16 * step) {}
  float* operator[](Index element) const { return &values[element * step]; }
  Squares from_row(Index row) const { return {&values[row * stride], stride, 4 * step, step}; }
  Panels panels(Index element) const { return {(*this)[element], stride, panel_width()}; }

  Index stride, step;
  Buffer<float> values;
};

/// The lines of pixels under a chunk's squares, with the channels last and a border of zeros.
class Band {
 public:
  Band(const Grid& grid, const Maps& maps) : grid_(grid), maps_(maps) {
    std::fill_n(values_.data(), (2 * grid.chunk + 2) * line_, 0.0F);
  }

  /// Transforms the squares of rows [begin, end) of x: 4x4 `pixels`, or 2x2 `output_gradients`.
  void read(const float* x, Size2d padding, Transform which, Index begin, Index end,
            const Sixteen& to) const {
    for (Index row = begin; row < end;) {
      const Index image = row / grid_.down, top = 2 * (row % grid_.down) - padding.height;
      const Index count = std::min(end, (image + 1) * grid_.down) - row;
      const Index lines = 2 * count + (which == Transform::pixels ? 2 : 0);
      for (Index i = 0; i < lines; ++i) {
        if (top + i < 0 || top + i >= maps_.size.height) std::fill_n(&values_[i * line_], line_, 0.0F);
      }
      for_each_run(image, top, lines, [&](Index in_maps, Index in_band, Index channels) {
        transpose(x + in_maps, maps_.area, channels, maps_.size.width,
                  &values_[in_band + padding.width * maps_.lanes], maps_.lanes);
      });
      for (Index i = 0; i < count; ++i, ++row)
        transform(which, squares(i), to.from_row((row - begin) * grid_.across), grid_.across, maps_.lanes);
    }
  }

  /// Turns the products into the squares of rows [begin, end) of y. False if they are not finite.
  bool write(const Sixteen& from, Index begin, Index end, float* y) const {
    for (Index row = begin; row < end;) {
      const Index image = row / grid_.down, top = 2 * (row % grid_.down);
      const Index count = std::min(end, (image + 1) * grid_.down) - row;
      for (Index i = 0; i < count; ++i, ++row) {
        const Squares products = from.from_row((row - begin) * grid_.across);
        if (!transform(Transform::outputs, products, squares(i), grid_.across, maps_.lanes)) return false;
      }
      for_each_run(image, top, 2 * count, [&](Index in_maps, Index in_band, Index channels) {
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
    return {&values_[2 * row * line_], 2 * maps_.lanes, line_, maps_.lanes};
  }

  Grid grid_;
  Maps maps_;
  Index line_ = (2 * grid_.across + 2) * maps_.lanes;
  Buffer<float> values_{(2 * grid_.chunk + 2) * line_};
};

/// With few channels or few squares, the transforms would cost more than they save.
bool suits(const Convolution& s) {
  return s.kernel == 3 && s.stride == 1 && s.dilation == 1 && s.groups == 1 &&
         std::max(s.padding.height, s.padding.width) <= 2 && std::min(s.channels, s.filters) >= 24 &&
         std::min(s.output.height, s.output.width) >= 4 && s.images * s.output.height * s.output.width >= 512;
}

/// Where weight (channel of x, channel of y, tap) lies.
struct Weights {
  const float* data;
  Index in_step, out_step;
  bool turned;  // by half a turn
};

/// G g G', as [element][channel of x, channel of y]
void transform_weights(const Weights& w, const Maps& in, const Maps& out, const Sixteen& to) {
  parallel_for(in.channels, grain_for(16 * out.channels), [&](Index begin, Index end) {
    std::vector<float> taps(9 * out.lanes);  // [tap, channel of y]
    const Index step = w.turned ? -out.lanes : out.lanes;
    const Squares square{&taps[w.turned ? 8 * out.lanes : 0], 0, 3 * step, step};
    for (Index c = begin; c < end; ++c) {
      transpose(w.data + c * w.in_step, w.out_step, out.channels, 9, taps.data(), out.lanes);
      transform(Transform::taps, square, to.from_row(c), 1, out.lanes);
    }
  });
}

bool apply(const Grid& grid, const Maps& in, const float* x, Size2d padding, const Weights& weights,
           const float* bias, const Maps& out, float* y) {
  const Sixteen filters(in.channels, out.lanes);
  transform_weights(weights, in, out, filters);
  std::atomic<bool> finite = true;
  run_pieces(grid.pieces, [&](Index piece) {
    const Band source(grid, in), result(grid, out);
    const Index most = grid.chunk * grid.across;
    const Sixteen pixels(most, in.lanes), products(most, out.lanes);
    const std::vector<Index> rows = steps(most, pixels.stride), columns = steps(in.channels, 1),
                             product_rows = steps(most, products.stride);
    grid.for_each_chunk(piece, [&](Index begin, Index end) {
      source.read(x, padding, Transform::pixels, begin, end, pixels);
      for (Index e = 0; e < 16; ++e) {  // element (1, 1) is added once to each output, so it takes the bias
        const Gathered a{pixels[e], rows.data(), columns.data()};
        const Scattered c{products[e], product_rows.data()};
        multiply_tiles({a, filters.panels(e), c, (end - begin) * grid.across, out.lanes, in.channels,
                        e == 5 ? bias : nullptr});
      }
      if (!result.write(products, begin, end, y)) finite = false;
    });
  });
  return finite;
}

}  // namespace

bool convolve(const Convolution& s, const float* x, const float* weight, const float* bias, float* y) {
  if (!suits(s)) return false;
  const Maps in{s.channels, s.image}, out{s.filters, s.output};
  std::vector<float> biases(out.lanes);
  std::copy_n(bias, s.filters, biases.begin());
  return apply({s, s.output}, in, x, s.padding, {weight, 9, 9 * s.channels, false}, biases.data(), out, y);
}

bool input_gradient(const Convolution& s, const float* weight, const float* dy, float* dx) {
  if (!suits(s)) return false;
  const Maps in{s.filters, s.output}, out{s.channels, s.image};
  const Size2d padding(2 - s.padding.height, 2 - s.padding.width);
  return apply({s, s.image}, in, dy, padding, {weight, 9 * s.channels, 9, true}, nullptr, out, dx);
}

bool weight_gradient(const Convolution& s, const float* x, const float* dy, float* dweight) {
  if (!suits(s)) return false;
  const Maps in{s.channels, s.image}, out{s.filters, s.output};
  const Grid grid{s, s.output};
  std::deque<Sixteen> sums;  // [piece][element][channel, filter]
  while (std::ssize(sums) < grid.pieces) sums.emplace_back(s.channels, out.lanes);
  run_pieces(grid.pieces, [&](Index piece) {
    const Sixteen& own = sums[piece];
    std::fill_n(own[0], 16 * own.step, 0.0F);
    const Band source(grid, in), gradient(grid, out);
    const Index most = grid.chunk * grid.across;
    const Sixteen pixels(most, in.lanes), gradients(most, out.lanes);
    const std::vector<Index> rows = steps(s.channels, 1), columns = steps(most, pixels.stride),
                             sum_rows = steps(s.channels, own.stride);
    grid.for_each_chunk(piece, [&](Index begin, Index end) {
      source.read(x, s.padding, Transform::pixels, begin, end, pixels);
      gradient.read(dy, 0, Transform::output_gradients, begin, end, gradients);
      for (Index e = 0; e < 16; ++e) {
        const Gathered a{pixels[e], rows.data(), columns.data()};
        const Scattered c{own[e], sum_rows.data()};
        multiply_tiles(
            {a, gradients.panels(e), c, s.channels, out.lanes, (end - begin) * grid.across, nullptr, true});
      }
    });
  });

  // The pieces' sums are added in a fixed order, and go back to the weight's own layout.
  std::atomic<bool> finite = true;
  parallel_for(s.channels, grain_for(16 * s.filters), [&](Index begin, Index end) {
    const Buffer<float> taps(9 * out.lanes);  // [tap, filter]
    for (Index c = begin; c < end; ++c) {
      for (Index e = 0; e < 16; ++e) {
        float* total = sums[0][e] + c * sums[0].stride;
        for (Index piece = 1; piece < grid.pieces; ++piece)
          std::transform(total, total + out.lanes, sums[piece][e] + c * sums[0].stride, total, std::plus());
      }
      const Squares square{taps.data(), 0, 3 * out.lanes, out.lanes};
      if (!transform(Transform::tap_gradients, sums[0].from_row(c), square, 1, out.lanes)) finite = false;
      transpose(taps.data(), out.lanes, 9, s.filters, dweight + 9 * c, 9 * s.channels);
    }
  });
  return finite;
}

}  // namespace milgrad::kernels::winograd
