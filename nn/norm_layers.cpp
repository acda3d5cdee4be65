#include <milgrad/nn/norm_layers.hpp>

#include <milgrad/autograd/ops/channel_norms.hpp>
#include <milgrad/autograd/ops/layer_norm.hpp>

namespace milgrad {

LayerNorm::LayerNorm(const Shape& last, double eps)
    : weight(add_parameter("weight", Tensor::ones(last))),
      bias(add_parameter("bias", Tensor::zeros(last))),
      epsilon(eps) {}

Variable LayerNorm::forward(const Variable& x) const { return layer_norm(x, weight, bias, epsilon); }

std::shared_ptr<Module> LayerNorm::rebuild() const {
  return std::make_shared<LayerNorm>(weight.shape(), epsilon);
}

BatchNorm::BatchNorm(Index channels, double rate, double eps)
    : weight(add_parameter("weight", Tensor::ones({channels}))),
      bias(add_parameter("bias", Tensor::zeros({channels}))),
      running_mean(add_buffer("running_mean", Tensor::zeros({channels}))),
      running_var(add_buffer("running_var", Tensor::ones({channels}))),
      momentum(rate),
      epsilon(eps) {}

Variable BatchNorm::forward(const Variable& x) const {
  return batch_norm(x, running_mean, running_var, weight, bias, is_training(), momentum, epsilon);
}

std::shared_ptr<Module> BatchNorm::rebuild() const {
  return std::make_shared<BatchNorm>(weight.size(0), momentum, epsilon);
}

GroupNorm::GroupNorm(Index group_count, Index channels, double eps)
    : weight(add_parameter("weight", Tensor::ones({channels}))),
      bias(add_parameter("bias", Tensor::zeros({channels}))),
      groups(group_count),
      epsilon(eps) {}

Variable GroupNorm::forward(const Variable& x) const { return group_norm(x, groups, weight, bias, epsilon); }

std::shared_ptr<Module> GroupNorm::rebuild() const {
  return std::make_shared<GroupNorm>(groups, weight.size(0), epsilon);
}

}  // namespace milgrad
