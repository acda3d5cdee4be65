// Backward moves each element of dy back to where its element of x came from.
#include <milgrad/autograd/ops/rearrange.hpp>

#include <milgrad/tensor/elementwise.hpp>
#include <milgrad/tensor/views.hpp>

namespace milgrad {
namespace {

std::vector<Tensor> values_of(const std::vector<Variable>& parts) {
  std::vector<Tensor> values(parts.size());
  std::transform(parts.begin(), parts.end(), values.begin(), std::mem_fn(&Variable::value));
  return values;
}

}  // namespace

Variable reshape(const Variable& x, const Shape& shape) {
  return make_op(
      "reshape", reshape(x.value(), shape), {x},
      [before = x.shape()](const Tensor& dy, InputGrads& grads) { grads.add(0, reshape(dy, before)); });
}

Variable transpose(const Variable& x, Index a, Index b) {
  return make_op("transpose", transpose(x.value(), a, b), {x},
                 [a, b](const Tensor& dy, InputGrads& grads) { grads.add(0, transpose(dy, a, b)); });
}

Variable slice(const Variable& x, Index axis, Index begin, Index end) {
  return make_op("slice", slice(x.value(), axis, begin, end), {x}, [=](const Tensor& dy, InputGrads& grads) {
    if (!grads.wants(0)) return;
    Tensor part = slice(grads.total(0), axis, begin, end);
    part += dy;
  });
}

Variable concat(const std::vector<Variable>& parts, Index axis) {
  const Tensor y = concat(values_of(parts), axis);
  std::vector<Index> offsets = {0};
  for (const Variable& part : parts) offsets.push_back(offsets.back() + part.size(axis));
  return make_op("concat", y, parts, [axis, offsets](const Tensor& dy, InputGrads& grads) {
    for (std::size_t i = 0; i + 1 < offsets.size(); ++i)
      grads.add(i, slice(dy, axis, offsets[i], offsets[i + 1]));
  });
}

Variable stack(const std::vector<Variable>& parts, Index axis) {
  const Tensor y = stack(values_of(parts), axis);
  return make_op("stack", y, parts, [axis, shape = parts[0].shape()](const Tensor& dy, InputGrads& grads) {
    for (Index i = 0; i < dy.size(axis); ++i) grads.add(i, reshape(slice(dy, axis, i, i + 1), shape));
  });
}

}  // namespace milgrad
