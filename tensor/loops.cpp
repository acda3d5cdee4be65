#include <milgrad/tensor/loops.hpp>

#include <milgrad/tensor/runtime/threads.hpp>

namespace milgrad {

void detail::for_each_run(const Tensor& out, const Tensor& a, const Tensor& b,
                          const std::function<void(const Run&)>& visit) {
  const Shape& shape = out.shape();
  const std::array<const Shape*, 3> strides = {&out.strides(), &a.strides(), &b.strides()};

  // A line takes in the last axes for as long as all three tensors keep their step across them.
  Run line{.start = {}, .step = {1, 1, 1}, .length = 1};
  Index outer_rank = shape.rank();
  for (; outer_rank > 0; --outer_rank) {
    const Index axis = outer_rank - 1;
    bool continues = true;
    for (int t = 0; t < 3; ++t) {
      if (line.length == 1) line.step[t] = (*strides[t])[axis];
      continues = continues && (*strides[t])[axis] == line.step[t] * line.length;
    }
    if (!continues && shape[axis] != 1) break;
    line.length *= shape[axis];
  }
  for (Index axis = 0; axis < shape.rank(); ++axis) {
    require(shape[axis] == 1 || out.strides()[axis] != 0, "cannot write to a broadcast view");
  }

  kernels::parallel_for(shape.count(), kernels::smallest_shared, [&](Index begin, Index end) {
    for (Index flat = begin; flat < end;) {
      Run run = line;
      Index rest = flat / line.length;
      const Index along = flat % line.length;
      for (int t = 0; t < 3; ++t) run.start[t] = along * line.step[t];
      for (Index axis = outer_rank - 1; axis >= 0; rest /= shape[axis--]) {
        for (int t = 0; t < 3; ++t) run.start[t] += rest % shape[axis] * (*strides[t])[axis];
      }
      run.length = std::min(line.length - along, end - flat);
      visit(run);
      flat += run.length;
    }
  });
}

}  // namespace milgrad
