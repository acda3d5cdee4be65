#include <milgrad/autograd/ops/channel_norms.hpp>

#include <milgrad/autograd/ops/derivatives.hpp>
#include <milgrad/autograd/ops/recompute.hpp>
#include <milgrad/autograd/ops/statistics.hpp>

namespace milgrad {
namespace {

void require_channels(const char* op, const Shape& x, std::initializer_list<Shape> per_channel) {
  require(x.rank() >= 2, "{}: needs [N, channels, ...], not {}", op, x);
  for (const Shape& shape : per_channel)
    require(shape == Shape{x[1]}, "{}: {} is not one number for each channel of {}", op, shape, x);
}

struct Standardized {
  Variable y;
  Tensor mean, variance;
};

/// y = (x - mean) / s,  s = sqrt(variance + epsilon),  dx = (dy - mean(dy) - y mean(dy y)) / s
Standardized standardize(const char* name, const Variable& x, const Axes& axes, double epsilon) {
  const Tensor centre = mean(x.value(), axes, true), centred = x.value() - centre;
  const Tensor variance = mean(centred * centred, axes, true), s = sqrt(variance + epsilon), y = centred / s;
  const auto backward = [y, s, axes, epsilon](const auto& dy, auto& grads) {
    // y s is x less its mean, and so can stand in for x in a variance.
    const auto again = [&] { return sqrt(var(grads.input(0, y * s), axes, true, 0) + epsilon); };
    const auto &out = grads.output(y), &deviation = detail::intermediate(grads, s, again);
    grads.add(0, (dy - mean(dy, axes, true) - out * mean(dy * out, axes, true)) / deviation);
  };
  return {record_op(name, y, {x}, backward), centre, variance};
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
  const Variable channels = reshape(x, {x.size(0), x.size(1), -1});
  if (!training) {
    const Variable y =
        (channels - reshape(running_mean, {-1, 1})) / sqrt(reshape(running_var, {-1, 1}) + epsilon);
    return scale_and_shift(y, weight, bias, x.shape());
  }
  const double n = double(channels.size(0) * channels.size(2));
  require(n > 1, "batch_norm: training needs more than one value for each channel, but x is {}", x.shape());
  const Standardized batch = standardize("batch_norm", channels, {0, 2}, epsilon);
  if (!is_recomputing()) {
    running_mean += momentum * (reshape(batch.mean, {-1}) - running_mean);
    running_var += momentum * (reshape(batch.variance, {-1}) * (n / (n - 1)) - running_var);
  }
  return scale_and_shift(batch.y, weight, bias, x.shape());
}

Variable group_norm(const Variable& x, Index groups, const Variable& weight, const Variable& bias,
                    double epsilon) {
  require_channels("group_norm", x.shape(), {weight.shape(), bias.shape()});
  detail::require_one_dtype("group_norm", {x.dtype(), weight.dtype(), bias.dtype()});
  require(groups >= 1 && x.size(1) % groups == 0, "group_norm: {} channels do not make {} equal groups",
          x.size(1), groups);
  const Variable y = standardize("group_norm", reshape(x, {x.size(0), groups, -1}), 2, epsilon).y;
  return scale_and_shift(y, weight, bias, x.shape());
}

}  // namespace milgrad
