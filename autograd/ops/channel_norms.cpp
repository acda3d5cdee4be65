// Each is a layer_norm of other rows: a channel over the whole batch, or a group of one image's channels.
#include <milgrad/autograd/ops/channel_norms.hpp>

#include <milgrad/autograd/ops/arithmetic.hpp>
#include <milgrad/autograd/ops/fused.hpp>
#include <milgrad/autograd/ops/recompute.hpp>
#include <milgrad/autograd/ops/statistics.hpp>
#include <milgrad/tensor/kernels/fast.hpp>

namespace milgrad {
namespace {

void require_channels(const char* op, const Shape& x, std::initializer_list<Shape> per_channel) {
  require(x.rank() >= 2, "{}: needs [N, channels, ...], not {}", op, x);
  for (const Shape& shape : per_channel)
    require(shape == Shape{x[1]}, "{}: {} is not one number for each channel of {}", op, shape, x);
}

Variable scale_and_shift(const Variable& y, const Variable& weight, const Variable& bias,
                         const Shape& shape) {
  const Variable channels = reshape(y, {shape[0], shape[1], -1});
  return reshape(channels * reshape(weight, {-1, 1}) + reshape(bias, {-1, 1}), shape);
}

}  // namespace

Variable batch_norm(const Variable& x, Tensor running_mean, Tensor running_var, const Variable& weight,
                    const Variable& bias, bool training, double momentum, double epsilon) {
  require_channels("batch_norm", x.shape(),
                   {running_mean.shape(), running_var.shape(), weight.shape(), bias.shape()});
  detail::require_one_dtype(
      "batch_norm", {x.dtype(), running_mean.dtype(), running_var.dtype(), weight.dtype(), bias.dtype()});
  if (!training && !x.requires_grad() && !weight.requires_grad() && !bias.requires_grad()) {
    const Tensor factor = weight.value() / sqrt(running_var + epsilon);
    if (auto y = fast::scale_channels(x.value(), running_mean, factor, bias.value()))
      return make_op("batch_norm", *y, {x, weight, bias}, nullptr);
  }
  const Variable channels = reshape(x, {x.size(0), x.size(1), -1});
  if (!training) {
    const Variable y =
        (channels - reshape(running_mean, {-1, 1})) / sqrt(reshape(running_var, {-1, 1}) + epsilon);
    return scale_and_shift(y, weight, bias, x.shape());
  }
  const Variable by_channel = transpose(channels, 0, 1), rows = reshape(by_channel, {x.size(1), -1});
  require(rows.size(1) > 1, "batch_norm: training needs more than one value for each channel, but x is {}",
          x.shape());
  if (!is_recomputing()) {
    running_mean += momentum * (mean(rows.value(), 1) - running_mean);
    running_var += momentum * (var(rows.value(), 1) - running_var);
  }
  const Variable y = layer_norm(rows, epsilon) * reshape(weight, {-1, 1}) + reshape(bias, {-1, 1});
  return reshape(transpose(reshape(y, by_channel.shape()), 0, 1), x.shape());
}

Variable group_norm(const Variable& x, Index groups, const Variable& weight, const Variable& bias,
                    double epsilon) {
  require_channels("group_norm", x.shape(), {weight.shape(), bias.shape()});
  detail::require_one_dtype("group_norm", {x.dtype(), weight.dtype(), bias.dtype()});
  require(groups >= 1 && x.size(1) % groups == 0, "group_norm: {} channels do not make {} equal groups",
          x.size(1), groups);
  return scale_and_shift(layer_norm(reshape(x, {x.size(0), groups, -1}), epsilon), weight, bias, x.shape());
}

}  // namespace milgrad
