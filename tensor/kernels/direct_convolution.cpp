// Any convolution, with no im2col. The filters lie along the vector lanes, and tables of offsets let the
// tiles read a patch where it lies in the padded image:
//     y[pixel, filter]       = sum over taps    of patch[pixel, tap] weight[tap, filter]
//     dweight[tap, filter]   = sum over pixels  of patch[pixel, tap] dy[pixel, filter]
//     dpatch[pixel, tap]    += sum over filters of dy[pixel, filter] weight[filter, tap]
// Stride and dilation only change the tables.
#include <milgrad/tensor/kernels/tiles.hpp>
#include <milgrad/tensor/kernels/winograd.hpp>

namespace milgrad::kernels {
namespace {

constexpr Index pixels_at_a_time = 256;

/// The sizes of one group of a convolution. Its height and width include the padding.
struct Group {
  const Convolution& s;
  Index channels = s.channels / s.groups, filters = s.filters / s.groups;
  Index taps = channels * s.kernel.height * s.kernel.width;
  Index area = s.image.height * s.image.width, pixels = s.output.height * s.output.width;
  Index height = s.image.height + 2 * s.padding.height, width = s.image.width + 2 * s.padding.width;
  /// Small images are taken several at a time.
  Index stack = std::clamp<Index>(pixels_at_a_time / pixels, 1, s.images);
  Index lanes = round_up(filters, vector_width());  // the filters, in whole vectors
};

/// The output pixels [begin, end), counted on through `images` images from `image` on.
struct Span {
  Index group, image, images, begin, end;
};

/// How threads share the work: by images, or if there are too few, by each image's pixels too.
struct Sharing {
  const Convolution& s;
  const Group& g;
  Index pieces = pieces_for(s.images * g.pixels, 1 + (1 << 19) / (g.taps * g.lanes * s.groups));
  Index per_image = (pieces + s.images - 1) / s.images;

  /// Calls visit(span, which of the image's parts) for each stack of images that a piece has.
  template <class Visit>
  void for_each_stack(Index piece, Visit visit) const {
    const Index parts = s.images * per_image, last = parts * (piece + 1) / pieces;
    for (Index at = parts * piece / pieces; at < last;) {
      const Index images = per_image == 1 ? std::min(g.stack, last - at) : 1, part = at % per_image;
      const Index begin = g.pixels * part / per_image, end = images * g.pixels * (part + 1) / per_image;
      for (Index group = 0; group < s.groups; ++group)
        visit(Span{group, at / per_image, images, begin, end}, part);
      at += images;
    }
  }
};

/// Calls visit(first pixel, count) on even chunks of a span.
template <class Visit>
void for_each_chunk(const Span& span, Visit visit) {
  const Index length = span.end - span.begin, chunks = 1 + (length - 1) / pixels_at_a_time;
  const Index size = std::min(pixels_at_a_time, round_up((length + chunks - 1) / chunks, 2 * tile_rows));
  for (Index at = span.begin; at < span.end; at += size) visit(at, std::min(size, span.end - at));
}

/// A chunk may cross images. For each of them, this calls
/// visit(where its first filter lies in y, first pixel in the chunk, count).
template <class Visit>
void for_each_image(const Convolution& s, const Group& g, const Span& span, Index first, Index count,
                    Visit visit) {
  for (Index done = 0; done < count;) {
    const Index image = span.image + (first + done) / g.pixels, pixel = (first + done) % g.pixels;
    const Index length = std::min(count - done, g.pixels - pixel);
    visit((image * s.filters + span.group * g.filters) * g.pixels + pixel, done, length);
    done += length;
  }
}

/// For each output pixel of a stack, where its patch starts in padded images with these steps.
std::vector<Index> patch_corners(const Convolution& s, const Group& g, Index image_step, Index pixel_step) {
  std::vector<Index> corners;
  corners.reserve(g.stack * g.pixels);
  for (Index image = 0; image < g.stack; ++image) {
    for (Index y = 0; y < s.output.height; ++y) {
      for (Index x = 0; x < s.output.width; ++x)
        corners.push_back(image * image_step +
                          (y * s.stride.height * g.width + x * s.stride.width) * pixel_step);
    }
  }
  return corners;
}

/// A stack of images with their borders of zeros. patch[pixel, tap] = values[corners[pixel] + taps[tap]]
struct PaddedImages {
  PaddedImages(const Convolution& s, const Group& g)
      : plane(odd_lines(g.height * g.width)),
        values(g.stack * g.channels * plane),
        corners(patch_corners(s, g, g.channels * plane, 1)) {
    if (s.padding != 0) std::fill_n(values.data(), g.stack * g.channels * plane, 0.0F);
    for (Index c = 0; c < g.channels; ++c) {
      for (Index y = 0; y < s.kernel.height; ++y) {
        for (Index x = 0; x < s.kernel.width; ++x)
          taps.push_back(c * plane + y * s.dilation.height * g.width + x * s.dilation.width);
      }
    }
  }

  void load(const Convolution& s, const Group& g, const Span& span, const float* x) const {
    const Index run = s.padding.width == 0 ? g.area : s.image.width;
    for (Index i = 0; i < span.images; ++i) {
      const float* from = x + ((span.image + i) * s.channels + span.group * g.channels) * g.area;
      for (Index c = 0; c < g.channels; ++c) {
        float* to = &values[(i * g.channels + c) * plane + s.padding.height * g.width + s.padding.width];
        for (Index done = 0; done < g.area; done += run, to += g.width)
          std::copy_n(from + c * g.area + done, run, to);
      }
    }
  }

  Index plane;
  Buffer<float> values;
  std::vector<Index> corners, taps;
};

}  // namespace

void convolve(const Convolution& s, const float* x, const float* weight, const float* bias, float* y) {
  if (winograd::convolve(s, x, weight, bias, y)) return;
  const Group g{s};
  const Sharing sharing{s, g};
  const Index room_each = packed_size(g.taps, g.filters);
  const Buffer<float> room(s.groups * room_each);
  std::vector<Panels> weights;
  std::vector<float> biases(s.groups * g.lanes);
  for (Index i = 0; i < s.groups; ++i) {
    weights.push_back(
        pack({weight + i * g.filters * g.taps, g.taps, true}, g.taps, g.filters, &room[i * room_each]));
    std::copy_n(bias + i * g.filters, g.filters, &biases[i * g.lanes]);
  }
  const Index stride = odd_lines(g.lanes);
  const std::vector<Index> rows = steps(pixels_at_a_time, stride);

  run_pieces(sharing.pieces, [&](Index piece) {
    const PaddedImages padded(s, g);
    const Buffer<float> chunk(pixels_at_a_time * stride);  // [pixel, filter]
    sharing.for_each_stack(piece, [&](const Span& span, Index) {
      padded.load(s, g, span, x);
      for_each_chunk(span, [&](Index first, Index count) {
        const Gathered patches{padded.values.data(), &padded.corners[first], padded.taps.data()};
        const Scattered sums{chunk.data(), rows.data()};
        multiply_tiles(
            {patches, weights[span.group], sums, count, g.lanes, g.taps, &biases[span.group * g.lanes]});
        for_each_image(s, g, span, first, count, [&](Index at, Index pixel, Index length) {
          transpose(&chunk[pixel * stride], stride, length, g.filters, y + at, g.pixels);
        });
      });
    });
  });
}

void weight_gradient(const Convolution& s, const float* x, const float* dy, float* dweight) {
  if (winograd::weight_gradient(s, x, dy, dweight)) return;
  const Group g{s};
  const Sharing sharing{s, g};
  const Index stride = odd_lines(g.lanes), panel = panel_width();
  const Index size = s.groups * g.taps * stride;
  const Buffer<float> sums(sharing.pieces * size);  // [piece, group, tap, filter]
  const std::vector<Index> rows = steps(g.taps, stride);

  run_pieces(sharing.pieces, [&](Index piece) {
    const PaddedImages padded(s, g);
    const Buffer<float> chunk(packed_size(pixels_at_a_time, g.filters));  // dy[pixel, filter], in panels
    std::fill_n(chunk.data(), packed_size(pixels_at_a_time, g.filters), 0.0F);
    std::fill_n(&sums[piece * size], size, 0.0F);
    sharing.for_each_stack(piece, [&](const Span& span, Index) {
      padded.load(s, g, span, x);
      for_each_chunk(span, [&](Index first, Index count) {
        for_each_image(s, g, span, first, count, [&](Index at, Index pixel, Index length) {
          for (Index f = 0; f < g.filters; f += panel) {
            transpose(dy + at + f * g.pixels, g.pixels, std::min(panel, g.filters - f), length,
                      &chunk[f * pixels_at_a_time + pixel * panel], panel);
          }
        });
        const Gathered patches{padded.values.data(), padded.taps.data(), &padded.corners[first]};
        const Scattered total{&sums[piece * size + span.group * g.taps * stride], rows.data()};
        const Panels gradients{chunk.data(), panel, pixels_at_a_time * panel};
        multiply_tiles({patches, gradients, total, g.taps, g.lanes, count, nullptr, true});
      });
    });
  });

  // The pieces' sums are added in a fixed order, and go back to the weight's own layout.
  parallel_for(g.taps, grain_for(s.filters * sharing.pieces), [&](Index begin, Index end) {
    for (Index group = 0; group < s.groups; ++group) {
      float* total = &sums[(group * g.taps + begin) * stride];
      for (Index piece = 1; piece < sharing.pieces; ++piece)
        std::transform(total, total + (end - begin) * stride, total + piece * size, total, std::plus());
      transpose(total, stride, end - begin, g.filters, dweight + group * g.filters * g.taps + begin, g.taps);
    }
  });
}

/// dx is added up with the channels last, where a row of an undilated kernel is one contiguous run.
void input_gradient(const Convolution& s, const float* weight, const float* dy, float* dx) {
  if (winograd::input_gradient(s, weight, dy, dx)) return;
  const Group g{s};
  const Sharing sharing{s, g};
  const Index area = s.kernel.height * s.kernel.width, run_taps = s.dilation.width == 1 ? s.kernel.width : 1;
  const Index runs = area / run_taps, run = run_taps * g.channels, room_each = packed_size(g.filters, run);
  const Buffer<float> channels_last(s.filters * g.taps), room(s.groups * runs * room_each);
  parallel_for(s.filters, grain_for(g.taps), [&](Index begin, Index end) {
    for (Index f = begin; f < end; ++f)
      transpose(weight + f * g.taps, area, g.channels, area, &channels_last[f * g.taps], g.channels);
  });
  std::vector<Panels> weights;  // [group, run]
  for (Index i = 0; i < s.groups * runs; ++i) {
    const float* first = &channels_last[i / runs * g.filters * g.taps + i % runs * run];
    weights.push_back(pack({first, g.taps}, g.filters, run, &room[i * room_each]));
  }
  const Index image_size = g.height * g.width * g.channels, stride = odd_lines(g.filters);
  const std::vector<Index> corners = patch_corners(s, g, image_size, g.channels);
  const std::vector<Index> rows = steps(pixels_at_a_time, stride), columns = steps(g.filters, 1);
  const Index dx_size = s.images * s.channels * g.area;
  const Buffer<float> other_parts((sharing.per_image - 1) * dx_size);

  run_pieces(sharing.pieces, [&](Index piece) {
    const Buffer<float> padded(g.stack * image_size), chunk(pixels_at_a_time * stride);  // dy[pixel, filter]
    sharing.for_each_stack(piece, [&](const Span& span, Index part) {
      std::fill_n(padded.data(), span.images * image_size, 0.0F);
      for_each_chunk(span, [&](Index first, Index count) {
        for_each_image(s, g, span, first, count, [&](Index at, Index pixel, Index length) {
          transpose(dy + at, g.pixels, g.filters, length, &chunk[pixel * stride], stride);
        });
        for (Index i = 0; i < runs; ++i) {
          const Index ky = i * run_taps / s.kernel.width, kx = i * run_taps % s.kernel.width;
          float* shifted = &padded[(ky * s.dilation.height * g.width + kx * s.dilation.width) * g.channels];
          const Gathered gradients{chunk.data(), rows.data(), columns.data()};
          const Scattered dpatches{shifted, &corners[first]};
          multiply_tiles(
              {gradients, weights[span.group * runs + i], dpatches, count, run, g.filters, nullptr, true});
        }
      });
      float* result = part == 0 ? dx : &other_parts[(part - 1) * dx_size];
      for (Index i = 0; i < span.images; ++i) {
        float* to = result + ((span.image + i) * s.channels + span.group * g.channels) * g.area;
        for (Index y = 0; y < s.image.height; ++y) {
          const Index first = (y + s.padding.height) * g.width + s.padding.width;
          transpose(&padded[i * image_size + first * g.channels], g.channels, s.image.width, g.channels,
                    to + y * s.image.width, g.area);
        }
      }
    });
  });
  for (Index part = 1; part < sharing.per_image; ++part)
    std::transform(dx, dx + dx_size, &other_parts[(part - 1) * dx_size], dx, std::plus());
}

}  // namespace milgrad::kernels
