#include <milgrad/nn/clipping.hpp>

#include <cmath>
#include <numeric>
#include <set>

#include <milgrad/autograd/node.hpp>
#include <milgrad/tensor/elementwise.hpp>

namespace milgrad {
namespace {

/// In double: the square of a gradient that needs clipping may overflow a float.
double sum_of_squares(const Tensor& x) {
  const Tensor flat = x.contiguous();
  return with_dtype(x.dtype(), [&]<class T>(T) {
    return std::transform_reduce(flat.data<T>(), flat.data<T>() + flat.count(), 0.0, std::plus(),
                                 [](double v) { return v * v; });
  });
}

}  // namespace

double clip_grad_norm(const std::vector<Variable>& parameters, double limit) {
  require(limit > 0, "clip_grad_norm: the limit must be above 0, not {}", limit);
  std::vector<Tensor> gradients;
  std::set<const detail::Node*> seen;
  double squares = 0;
  for (const Variable& each : parameters) {
    if (!each.requires_grad() || !each.grad().defined() || !seen.insert(detail::node_of(each).get()).second)
      continue;
    gradients.push_back(each.grad());
    squares += sum_of_squares(each.grad());
  }
  const double norm = std::sqrt(squares);
  if (norm > limit && std::isfinite(norm)) {
    for (Tensor& gradient : gradients) gradient.assign(gradient * (limit / norm));
  }
  return norm;
}

}  // namespace milgrad
