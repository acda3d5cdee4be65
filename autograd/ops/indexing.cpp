#include <milgrad/autograd/ops/indexing.hpp>

#include <milgrad/tensor/elementwise.hpp>

namespace milgrad {
namespace {

using detail::Picks;

/// dx = dy where it was picked from, added up if that was more than once
Variable pick(const char* name, const Variable& x, const Picks& picks) {
  return make_op(name, picks.take(x.value()), {x},
                 [picks](const Tensor& dy, InputGrads& grads) { grads.add(0, picks.put(dy)); });
}

}  // namespace

Variable index_select(const Variable& x, Index axis, const Tensor& indices) {
  return pick("index_select", x, Picks::slices(x.shape(), axis, indices, "index_select"));
}

Variable gather(const Variable& x, Index axis, const Tensor& indices) {
  return pick("gather", x, Picks::elements(x.shape(), axis, indices, "gather"));
}

/// dx = dy,  dsource = gather(dy)
Variable scatter_add(const Variable& x, Index axis, const Tensor& indices, const Variable& source) {
  const Picks picks = Picks::elements(x.shape(), axis, indices, "scatter_add");
  return make_op("scatter_add", x.value() + picks.put(source.value()), {x, source},
                 [picks](const Tensor& dy, InputGrads& grads) {
                   grads.add(0, dy);
                   if (grads.wants(1)) grads.add(1, picks.take(dy));
                 });
}

Tensor argmax(const Variable& x, Index axis, bool keep) {
  const Tensor indices = detail::ranking(x.value(), axis, 1, true, "argmax");
  return keep ? indices : reshape(indices, x.shape().without(x.shape().resolve(axis, "argmax")));
}

Tensor argmax(const Variable& x) { return argmax(reshape(x.value(), {-1}), 0); }

}  // namespace milgrad
