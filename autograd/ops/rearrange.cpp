// Backward moves each element of dy back to where its element of x came from.
#include <milgrad/autograd/ops/rearrange.hpp>

#include <milgrad/autograd/ops/axes.hpp>
#include <milgrad/autograd/ops/derivatives.hpp>

namespace milgrad {
namespace {

std::vector<Tensor> values_of(const std::vector<Variable>& parts) {
  std::vector<Tensor> values(parts.size());
  std::transform(parts.begin(), parts.end(), values.begin(), std::mem_fn(&Variable::value));
  return values;
}

}  // namespace

Variable reshape(const Variable& x, const Shape& shape) {
  return record_op("reshape", reshape(x.value(), shape), {x},
                   [before = x.shape()](const auto& dy, auto& grads) { grads.add(0, reshape(dy, before)); });
}

Variable transpose(const Variable& x, Index a, Index b) {
  return record_op("transpose", transpose(x.value(), a, b), {x},
                   [a, b](const auto& dy, auto& grads) { grads.add(0, transpose(dy, a, b)); });
}

/// dx is dy, padded with zeros. `backward` adds dy straight to its part of the total, and so writes no zeros.
Variable slice(const Variable& x, Index axis, Index begin, Index end) {
  const Tensor y = slice(x.value(), axis, begin, end);
  const Index before = begin < 0 ? begin + x.size(axis) : begin, after = x.size(axis) - before - y.size(axis);
  return record_op("slice", y, {x}, [=]<class T>(const T& dy, auto& grads) {
    if constexpr (std::same_as<T, Tensor>) {
      Tensor part = slice(grads.total(0), axis, begin, end);
      part += dy;
    } else {
      grads.add(0, pad(dy, axis, before, after));
    }
  });
}

Variable broadcast_to(const Variable& x, const Shape& shape) {
  if (x.shape() == shape) return x;
  return record_op("broadcast_to", broadcast_to(x.value(), shape), {x},
                   [before = x.shape()](const auto& dy, auto& grads) { grads.add(0, sum_to(dy, before)); });
}

const Variable Variable::operator[](Index i) const {
  const Tensor row = value()[i];
  return reshape(slice(*this, 0, i, i == -1 ? size(0) : i + 1), row.shape());
}

Variable Variable::to(DType wanted) const {
  if (wanted == dtype()) return *this;
  return detail::linear_op(
      "to", *this, [wanted, own = dtype()](const Tensor& t, bool back) { return t.to(back ? own : wanted); });
}

Variable concat(const std::vector<Variable>& parts, Index axis) {
  const Tensor y = concat(values_of(parts), axis);
  std::vector<Index> offsets = {0};
  for (const Variable& part : parts) offsets.push_back(offsets.back() + part.size(axis));
  return record_op("concat", y, parts, [axis, offsets](const auto& dy, auto& grads) {
    for (std::size_t i = 0; i + 1 < offsets.size(); ++i)
      grads.add(i, slice(dy, axis, offsets[i], offsets[i + 1]));
  });
}

Variable stack(const std::vector<Variable>& parts, Index axis) {
  const Tensor y = stack(values_of(parts), axis);
  return record_op("stack", y, parts, [axis, shape = parts[0].shape()](const auto& dy, auto& grads) {
    for (Index i = 0; i < dy.size(axis); ++i) grads.add(i, reshape(slice(dy, axis, i, i + 1), shape));
  });
}

}  // namespace milgrad
