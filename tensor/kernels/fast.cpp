#include <milgrad/tensor/kernels/fast.hpp>

#include <milgrad/tensor/runtime.hpp>
#include <milgrad/tensor/runtime/vectorised.hpp>

namespace milgrad::fast {

bool enabled_for(const Tensor& x) { return x.dtype() == DType::float32 && !reference_kernels(); }

std::optional<Tensor> activation(Activation function, const Tensor& x, const Tensor& dy) {
  if (has_channels_last(x) && !dy.defined())
    return detail::channels_first(*activation(function, detail::pixels_first(x)));
  if (!enabled_for(x) || (function == Activation::relu && !x.is_contiguous())) return std::nullopt;
  Tensor y = Tensor::empty(x.shape());
  kernels::activate(function, x.contiguous().data<float>(),
                    dy.defined() ? dy.contiguous().data<float>() : nullptr, y.mutable_data<float>(),
                    x.count());
  return y;
}

std::optional<Tensor> standardize(const Tensor& x, const Tensor& mean, const Tensor& deviation) {
  for (const Tensor* input : {&x, &mean, &deviation}) {
    if (!enabled_for(*input) || !input->is_contiguous() || input->rank() == 0) return std::nullopt;
  }
  const Index width = x.size(-1);
  const bool one_for_each_column = mean.count() == width && mean.size(-1) == width && mean.rank() <= x.rank();
  if (!one_for_each_column || deviation.shape() != mean.shape()) return std::nullopt;
  Tensor y = Tensor::empty(x.shape());
  const float *from = x.data<float>(), *shift = mean.data<float>(), *divisor = deviation.data<float>();
  float* to = y.mutable_data<float>();
  kernels::parallel_for(x.count() / width, detail::grain_for(width), [=](Index begin, Index end) {
    detail::vectorised([=] {
      for (Index row = begin * width; row < end * width; row += width) {
        for (Index i = 0; i < width; ++i) to[row + i] = (from[row + i] - shift[i]) / divisor[i];
      }
    });
  });
  return y;
}

bool multiply(const detail::Product<float>& product) {
  return !reference_kernels() && (kernels::multiply_thin(product) || kernels::multiply_large(product));
}

std::optional<Tensor> conv2d(const detail::Patches& patches, const Tensor& x, const Tensor& weight,
                             const Tensor& bias) {
  if (!enabled_for(x)) return std::nullopt;
  const kernels::Convolution shape{patches, x.size(0), weight.size(0)};
  if (has_channels_last(x)) {
    return detail::channels_first(kernels::convolve_channels_last(shape, detail::pixels_first(x), weight,
                                                                  bias.contiguous().data<float>()));
  }
  Tensor y = Tensor::empty({x.size(0), weight.size(0), patches.output.height, patches.output.width});
  kernels::convolve(shape, x.contiguous().data<float>(), weight.contiguous().data<float>(),
                    bias.contiguous().data<float>(), y.mutable_data<float>());
  return y;
}

std::optional<Tensor> conv2d_dx(const detail::Patches& patches, const Tensor& weight, const Tensor& dy) {
  if (!enabled_for(dy)) return std::nullopt;
  Tensor dx = Tensor::empty({dy.size(0), patches.channels, patches.image.height, patches.image.width});
  kernels::input_gradient({patches, dy.size(0), dy.size(1)}, weight.contiguous().data<float>(),
                          dy.contiguous().data<float>(), dx.mutable_data<float>());
  return dx;
}

std::optional<Tensor> conv2d_dweight(const detail::Patches& patches, const Tensor& x, const Tensor& dy) {
  if (!enabled_for(dy)) return std::nullopt;
  Tensor dweight = Tensor::empty(
      {dy.size(1), patches.channels / patches.groups, patches.kernel.height, patches.kernel.width});
  kernels::weight_gradient({patches, dy.size(0), dy.size(1)}, x.contiguous().data<float>(),
                           dy.contiguous().data<float>(), dweight.mutable_data<float>());
  return dweight;
}

bool adam(const kernels::AdamStep& step, Tensor& w, const Tensor& g, Tensor& m, Tensor& v) {
  for (const Tensor* x : std::array<const Tensor*, 4>{&w, &g, &m, &v}) {
    if (!enabled_for(*x) || !x->is_contiguous() || x->shape() != w.shape()) return false;
  }
  kernels::adam(step, w.mutable_data<float>(), g.data<float>(), m.mutable_data<float>(),
                v.mutable_data<float>(), w.count());
  return true;
}

std::optional<Fused> conv_relu_pool(const Tensor& x, const Tensor& weight, const Tensor& bias,
                                    Size2d padding) {
  const detail::Patches p(x.shape(), weight.shape(), bias.shape(), 1, padding);
  const Index scratch =
      p.channels * (p.kernel.width + 1) * (p.output.height + p.kernel.height + 2) * (p.output.width + 1);
  const bool fits_32_bit_offsets = std::max(scratch, 16 * weight.count()) < Index{1} << 30;
  if (!enabled_for(x) || p.output.height < 2 || p.output.width < 2 || !fits_32_bit_offsets)
    return std::nullopt;

  const kernels::ConvPool s = {{p, x.size(0), weight.size(0)}};
  const Tensor images = x.contiguous(), filters = weight.contiguous();
  Tensor y = Tensor::empty({s.images, s.filters, s.pooled_height(), s.pooled_width()});
  const auto winners = std::make_shared<kernels::Buffer<std::uint8_t>>(y.count());
  kernels::conv_pool_forward(s, {images.data<float>(), filters.data<float>(), bias.contiguous().data<float>(),
                                 y.mutable_data<float>(), winners->data()});
  const auto gradients = [=](const Tensor& dy, bool wants_dx) {
    Tensor dx = wants_dx ? Tensor::empty(images.shape()) : Tensor();
    Tensor dweight = Tensor::empty(filters.shape()), dbias = Tensor::empty({s.filters});
    kernels::conv_pool_backward(s, {.x = images.data<float>(),
                                    .weight = filters.data<float>(),
                                    .y = y.data<float>(),
                                    .dy = dy.contiguous().data<float>(),
                                    .winners = winners->data(),
                                    .dx = wants_dx ? dx.mutable_data<float>() : nullptr,
                                    .dweight = dweight.mutable_data<float>(),
                                    .dbias = dbias.mutable_data<float>()});
    return std::vector{dx, dweight, dbias};
  };
  return Fused{y, gradients, [=] { return std::vector{images, filters, bias}; }};
}

}  // namespace milgrad::fast
