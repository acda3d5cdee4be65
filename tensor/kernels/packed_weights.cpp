#include <milgrad/tensor/kernels/packed_weights.hpp>

#include <mutex>

#include <milgrad/tensor/kernels/fast.hpp>
#include <milgrad/tensor/matmul.hpp>
#include <milgrad/tensor/views.hpp>

namespace milgrad::kernels {
namespace {

/// So many rows of a, with the terms of one part, stay in the second cache.
constexpr Index cached_rows = 44 * tile_rows;

/// A storage may have several views, and the instruction set may change.
struct KeptWeights {
  const float* data;
  Shape shape, strides;
  Index form, panel;
  std::shared_ptr<const PackedWeights> packed = nullptr;

  bool is_for(const KeptWeights& other) const {
    return data == other.data && shape == other.shape && strides == other.strides && form == other.form &&
           panel == other.panel;
  }
};

}  // namespace

std::shared_ptr<const PackedWeights> PackedWeights::of(const Tensor& weight, Index form,
                                                       const std::function<Tensor()>& arrange) {
  KeptWeights wanted{weight.data<float>(), weight.shape(), weight.strides(), form, panel_width()};
  detail::Storage::Derived& slot = weight.storage().derived;
  const std::lock_guard lock(slot.in_use);
  const auto* kept = static_cast<const KeptWeights*>(slot.value.get());
  if (kept != nullptr && kept->is_for(wanted)) return kept->packed;
  wanted.packed = std::make_shared<PackedWeights>(arrange().contiguous());
  slot.value = std::make_shared<KeptWeights>(wanted);
  return wanted.packed;
}

PackedWeights::PackedWeights(const Tensor& matrices)
    : n_(matrices.size(1)),
      k_(matrices.size(2)),
      parts_((k_ + panel_depth - 1) / panel_depth),
      values_(packed_size(matrices.size(0) * k_, n_)) {
  for (Index matrix = 0; matrix < matrices.size(0); ++matrix) {
    const detail::MatrixView<float> b{matrices.data<float>() + matrix * n_ * k_, k_, true};
    for (Index part = 0; part < parts_; ++part)
      pack(b.from(edge(part), 0), edge(part + 1) - edge(part), n_, start(matrix, part));
  }
}

void PackedWeights::multiply(Index matrix, Gathered a, Scattered c, Index m, const float* bias) const {
  const Index panel = panel_width(), panels = round_up(n_, panel) / panel;
  const Index rows = round_up(1 + (m - 1) / (1 + (m - 1) / cached_rows), tile_rows),
              chunks = 1 + (m - 1) / rows;
  // A unit of work is one panel's columns in one chunk of rows.
  parallel_for(chunks * panels, 1 + (1 << 23) / (rows * k_ * panel), [&](Index begin, Index end) {
    for (Index unit = begin; unit < end;) {
      const Index i = unit / panels * rows, j = unit % panels * panel;
      const Index count = std::min(end - unit, panels - unit % panels);
      for (Index part = 0; part < parts_; ++part) {
        const Index depth = edge(part + 1) - edge(part);
        multiply_tiles({.a = {a.data, a.rows + i, a.columns + edge(part)},
                        .b = {start(matrix, part) + j * depth, panel, depth * panel},
                        .c = {c.data + j, c.rows + i},
                        .m = std::min(rows, m - i),
                        .n = std::min(count * panel, n_ - j),
                        .k = depth,
                        .bias = bias != nullptr ? bias + j : nullptr,
                        .add = part > 0,
                        .b_is_far = true});
      }
      unit += count;
    }
  });
}

}  // namespace milgrad::kernels

std::optional<milgrad::Tensor> milgrad::fast::frozen_linear(const Tensor& x, const Tensor& weight,
                                                            const Tensor& bias) {
  constexpr Index few_rows = 32;  // they are multiplied with the weights where those lie
  const bool fits = x.rank() >= 1 && weight.rank() == 2 && x.size(-1) == weight.size(1) &&
                    (!bias.defined() || (bias.shape() == Shape{weight.size(0)} && enabled_for(bias)));
  if (!fits || !enabled_for(x) || !enabled_for(weight) || x.count() / x.size(-1) <= few_rows)
    return std::nullopt;
  const Index n = weight.size(0), k = weight.size(1), m = x.count() / k;
  const auto packed = kernels::PackedWeights::of(weight, 0, [&] { return reshape(weight, {1, n, k}); });
  const std::vector<Index> rows = kernels::steps(m, k), columns = kernels::steps(k, 1),
                           y_rows = kernels::steps(m, n);
  Tensor y = Tensor::empty(x.shape().with(x.rank() - 1, n));
  packed->multiply(0, {x.contiguous().data<float>(), rows.data(), columns.data()},
                   {y.mutable_data<float>(), y_rows.data()}, m,
                   bias.defined() ? bias.contiguous().data<float>() : nullptr);
  return y;
}
