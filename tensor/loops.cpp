#include <milgrad/tensor/loops.hpp>

#include <milgrad/tensor/runtime/threads.hpp>

namespace milgrad::detail {
namespace {

/// The same elements on as few axes as can be: a contiguous [2, 3] is one axis of 6.
struct MergedAxes {
  MergedAxes(const Tensor& out, const Tensor& a, const Tensor& b) {
    for (Index axis = 0; axis < out.rank(); ++axis) {
      const Index size = out.shape()[axis];
      const Offsets step = {out.strides()[axis], a.strides()[axis], b.strides()[axis]};
      if (size == 1) continue;
      require(step[0] != 0, "cannot write to a broadcast view");
      // An axis joins the one before it if a step there just passes over this one, in all three tensors.
      const Offsets whole = {size * step[0], size * step[1], size * step[2]};
      if (sizes.rank() == 0 || steps[sizes.rank() - 1] != whole) sizes.push_back(1);
      sizes[sizes.rank() - 1] *= size;
      steps[sizes.rank() - 1] = step;
    }
    if (sizes.rank() == 0) sizes.push_back(1);
  }

  Offsets offsets_of(const Shape& position) const {
    Offsets offsets = {};
    for (Index axis = 0; axis < sizes.rank(); ++axis) {
      for (int t = 0; t < 3; ++t) offsets[t] += position[axis] * steps[axis][t];
    }
    return offsets;
  }

  /// To the start of the next line, as an odometer turns.
  void next_line(Shape& position) const {
    Index axis = sizes.rank() - 1;
    do {
      position[axis--] = 0;
    } while (axis >= 0 && ++position[axis] == sizes[axis]);
  }

  Shape sizes;
  std::array<Offsets, Shape::max_rank> steps = {};
};

}  // namespace

void for_each_run(const Tensor& out, const Tensor& a, const Tensor& b,
                  const std::function<void(const Run&)>& visit) {
  const MergedAxes axes(out, a, b);
  const Index last = axes.sizes.rank() - 1;
  parallel_for(out.count(), smallest_shared * 2 / 3, [&](Index begin, Index end) {
    for (Shape position = unravel(begin, axes.sizes); begin < end; axes.next_line(position)) {
      const Index length = std::min(axes.sizes[last] - position[last], end - begin);
      visit({axes.offsets_of(position), axes.steps[last], length});
      begin += length;
    }
  });
}

}  // namespace milgrad::detail
