#include <milgrad/autograd/ops/indexing.hpp>

#include <milgrad/autograd/ops/derivatives.hpp>

namespace milgrad {
namespace {

using detail::linear_op, detail::Picks;

/// dx = dy where it was picked from, added up if that was more than once
auto taking(Picks picks) {
  return [p = std::move(picks)](const Tensor& t, bool back) { return back ? p.put(t) : p.take(t); };
}

}  // namespace

Variable index_select(const Variable& x, Index axis, const Tensor& indices) {
  return linear_op("index_select", x, taking(Picks::slices(x.shape(), axis, indices, "index_select")));
}

Variable gather(const Variable& x, Index axis, const Tensor& indices) {
  return linear_op("gather", x, taking(Picks::elements(x.shape(), axis, indices, "gather")));
}

/// dx = dy,  dsource = gather(dy)
Variable scatter_add(const Variable& x, Index axis, const Tensor& indices, const Variable& source) {
  const Picks picks = Picks::elements(x.shape(), axis, indices, "scatter_add");
  detail::require_one_dtype("scatter_add", {x.dtype(), source.dtype()});
  return record_op("scatter_add", x.value() + picks.put(source.value()), {x, source},
                   [take = taking(picks)](const auto& dy, auto& grads) {
                     grads.add(0, dy);
                     if (grads.wants(1)) grads.add(1, linear_op("gather", dy, take));
                   });
}

Tensor argmax(const Variable& x, Index axis, bool keep) {
  const Tensor indices = detail::ranking(x.value(), axis, 1, true, "argmax");
  return keep ? indices : reshape(indices, x.shape().without(x.shape().resolve(axis, "argmax")));
}

Tensor argmax(const Variable& x) { return argmax(reshape(x.value(), {-1}), 0); }

}  // namespace milgrad
