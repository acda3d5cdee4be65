// The ops between convolutions, for images that lie with their channels last. Their results lie so too.
#include <cmath>

#include <milgrad/tensor/elementwise.hpp>
#include <milgrad/tensor/kernels/fast.hpp>
#include <milgrad/tensor/reduce.hpp>

namespace milgrad::fast {

bool has_channels_last(const Tensor& x) {
  return x.rank() == 4 && enabled_for(x) && !x.is_contiguous() && detail::pixels_first(x).is_contiguous();
}

std::optional<Tensor> add(const Tensor& a, const Tensor& b) {
  if (!has_channels_last(a) || !has_channels_last(b)) return std::nullopt;
  if (a.shape() != b.shape()) return std::nullopt;
  return detail::channels_first(detail::pixels_first(a) + detail::pixels_first(b));
}

std::optional<Tensor> scale_channels(const Tensor& x, const Tensor& mean, const Tensor& factor,
                                     const Tensor& bias) {
  if (!has_channels_last(x)) return std::nullopt;
  Tensor y = Tensor::empty(detail::pixels_first(x).shape());
  const Tensor numbers = stack({mean, factor, bias});
  const Index channels = x.size(1);
  const float *from = x.data<float>(), *means = numbers.data<float>(), *factors = means + channels,
              *biases = factors + channels;
  float* to = y.mutable_data<float>();
  kernels::parallel_for(x.count() / channels, detail::grain_for(channels), [=](Index begin, Index end) {
    detail::vectorised([=] {
      for (Index at = begin * channels; at < end * channels; at += channels) {
        float* __restrict pixel = to + at;
        for (Index c = 0; c < channels; ++c) pixel[c] = (from[at + c] - means[c]) * factors[c] + biases[c];
      }
    });
  });
  return detail::channels_first(y);
}

std::optional<Tensor> max_pool(const Tensor& x, const std::vector<detail::Windows::Range>& rows,
                               const std::vector<detail::Windows::Range>& columns) {
  if (!has_channels_last(x)) return std::nullopt;
  const Index channels = x.size(1), height = x.size(2), line = x.size(3) * channels, down = std::ssize(rows);
  Tensor y = Tensor::empty({x.size(0), down, std::ssize(columns), channels});
  const float* from = x.data<float>();
  float* to = y.mutable_data<float>();
  kernels::parallel_for(x.size(0) * down, detail::grain_for(2 * line), [&](Index begin, Index end) {
    const kernels::Buffer<float> tallest(line);  // the maxima down a row of windows
    detail::vectorised([&] {
      /// The maxima of the runs [range.begin, range.end), each of `length` numbers.
      const auto maxima = [](const float* runs, detail::Windows::Range range, Index length,
                             float* __restrict best) {
        std::copy_n(runs + range.begin * length, length, best);
        for (const float* run = runs + (range.begin + 1) * length; run < runs + range.end * length;
             run += length) {
          for (Index i = 0; i < length; ++i)
            best[i] = run[i] > best[i] || std::isnan(run[i]) ? run[i] : best[i];
        }
      };
      for (Index row = begin; row < end; ++row) {
        maxima(from + row / down * height * line, rows[row % down], line, tallest.data());
        for (Index i = 0; i < std::ssize(columns); ++i)
          maxima(tallest.data(), columns[i], channels, to + (row * std::ssize(columns) + i) * channels);
      }
    });
  });
  return detail::channels_first(y);
}

}  // namespace milgrad::fast
