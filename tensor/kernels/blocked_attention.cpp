// softmax(q k') v, a block of queries and keys at a time, so that the scores stay in the cache and the whole
// K x K matrix is never held. Backward computes each block's scores again (Dao et al. 2022, FlashAttention).
#include <numeric>

#include <milgrad/tensor/elementwise.hpp>
#include <milgrad/tensor/kernels/fast.hpp>
#include <milgrad/tensor/kernels/rows.hpp>
#include <milgrad/tensor/kernels/tiles.hpp>
#include <milgrad/tensor/matmul.hpp>
#include <milgrad/tensor/reduce.hpp>

namespace milgrad::fast {
namespace {

using kernels::multiply_here, kernels::RunningSoftmax;
using Rows = detail::MatrixView<float>;

constexpr Index query_block = 132, key_block = 256;
constexpr Index score_stride = key_block + 16;  // an odd number of cache lines, so rows do not collide

/// Of x, [heads, length, width]: the rows of one head from `first` on.
class Heads {
 public:
  explicit Heads(const Tensor& x) : length(x.size(1)), width(x.size(2)), data_(x.data<float>()) {}
  Index offset(Index head, Index first) const { return (head * length + first) * width; }
  Rows operator()(Index head, Index first) const { return {data_ + offset(head, first), width}; }
  Index length, width;

 private:
  const float* data_;
};

Shape with_batch(const Shape& batch, const Tensor& x) {
  return batch.inserting(batch.rank(), x.size(-2)).inserting(batch.rank() + 1, x.size(-1));
}

Tensor as_heads(const Shape& batch, const Tensor& x) {
  return reshape(broadcast_to(x, with_batch(batch, x)), {-1, x.size(-2), x.size(-1)});
}

/// q, k and v, or their gradients, each as [heads, length, width].
using Qkv = std::vector<Tensor>;

/// It fills in `all_softmax`, which has an entry for each query.
Tensor attend(const Qkv& inputs, RunningSoftmax* all_softmax) {
  const Heads q(inputs[0]), k(inputs[1]), v(inputs[2]);
  const Index heads = inputs[0].size(0);
  Tensor output = Tensor::empty({heads, q.length, v.width});
  float* all_y = output.mutable_data<float>();

  kernels::parallel_for(
      heads * q.length, 1 + (1 << 19) / (k.length * (k.width + v.width)), [&](Index begin, Index end) {
        const kernels::Buffer<float> scores(query_block * score_stride);
        for (Index row = begin; row < end;) {
          const Index head = row / q.length, i = row % q.length,
                      m = std::min({query_block, end - row, q.length - i});
          RunningSoftmax* softmax = all_softmax + row;
          float* y = all_y + row * v.width;
          const auto scale_y = [&](Index r, float factor) {
            for (Index d = 0; d < v.width; ++d) y[r * v.width + d] *= factor;
          };
          for (Index j = 0; j < k.length; j += key_block) {
            const Index n = std::min(key_block, k.length - j);
            multiply_here({q(head, i), k(head, j).transpose(), scores.data(), score_stride, m, n, k.width});
            for (Index r = 0; r < m; ++r) {
              const float shrink = kernels::absorb_scores(softmax[r], &scores[r * score_stride], n);
              if (j > 0 && shrink != 1) scale_y(r, shrink);
            }
            multiply_here({{scores.data(), score_stride}, v(head, j), y, v.width, m, v.width, n}, j > 0);
          }
          for (Index r = 0; r < m; ++r) scale_y(r, 1 / softmax[r].total);
          row += m;
        }
      });
  return output;
}

/// With weights w:  dv = w' dy,  ds = w (dy v' - sum(dy y)),  dq = ds k,  dk = ds' q
Qkv attention_gradients(const Qkv& inputs, const RunningSoftmax* softmax, const Tensor& y,
                        const Tensor& dy_heads) {
  const Tensor means = sum(dy_heads * y, -1);
  const Heads q(inputs[0]), k(inputs[1]), v(inputs[2]), dy(dy_heads);
  // Threads share the heads. If that is uneven they share each head's keys too, and each part has its own dq.
  const Index heads = y.size(0);
  const Index pieces = detail::pieces_for(heads * k.length, 1 + (1 << 19) / (q.length * (k.width + v.width)));
  const Index parts =
      heads >= 4 * pieces ? 1 : std::min(pieces / std::gcd(pieces, heads), 1 + k.length / key_block);
  Tensor dq_parts = Tensor::empty(inputs[0].shape().inserting(0, parts));
  Tensor dk_heads = Tensor::empty(inputs[1].shape()), dv_heads = Tensor::empty(inputs[2].shape());
  float *all_dq = dq_parts.mutable_data<float>(), *dk = dk_heads.mutable_data<float>(),
        *dv = dv_heads.mutable_data<float>();
  const float* mean = means.data<float>();

  detail::run_pieces(pieces, [&](Index piece) {
    const kernels::Buffer<float> weights(query_block * score_stride), dscores(query_block * score_stride);
    const Rows w{weights.data(), score_stride}, ds{dscores.data(), score_stride};
    for (Index unit = heads * parts * piece / pieces; unit < heads * parts * (piece + 1) / pieces; ++unit) {
      const Index head = unit / parts, part = unit % parts;
      const Index begin = k.length * part / parts, end = k.length * (part + 1) / parts;
      float* dq = all_dq + part * heads * q.length * q.width;
      for (Index j = begin; j < end; j += key_block) {
        for (Index i = 0; i < q.length; i += query_block) {
          const Index m = std::min(query_block, q.length - i), n = std::min(key_block, end - j);
          multiply_here({q(head, i), k(head, j).transpose(), weights.data(), score_stride, m, n, k.width});
          multiply_here({dy(head, i), v(head, j).transpose(), dscores.data(), score_stride, m, n, v.width});
          for (Index r = 0; r < m; ++r) {
            const Index row = head * q.length + i + r;
            kernels::recall_weights(softmax[row], mean[row], &weights[r * score_stride],
                                    &dscores[r * score_stride], n);
          }
          multiply_here({w.transpose(), dy(head, i), dv + v.offset(head, j), v.width, n, v.width, m}, i > 0);
          multiply_here({ds.transpose(), q(head, i), dk + k.offset(head, j), k.width, n, k.width, m}, i > 0);
          multiply_here({ds, k(head, j), dq + q.offset(head, i), q.width, m, q.width, n}, j > begin);
        }
      }
    }
  });
  return {sum_to(dq_parts, inputs[0].shape()), dk_heads, dv_heads};
}

}  // namespace

std::optional<Fused> attention(const Tensor& q, const Tensor& k, const Tensor& v) {
  if (!enabled_for(q)) return std::nullopt;
  const std::array shapes = {q.shape(), k.shape(), v.shape()};
  Shape batch;
  for (const Shape& shape : shapes)
    batch = detail::broadcast_shapes(batch, detail::batch_axes(shape), "attention");
  const Qkv inputs = {as_heads(batch, q), as_heads(batch, k), as_heads(batch, v)};
  const auto softmax = std::make_shared<std::vector<RunningSoftmax>>(batch.count() * q.size(-2));
  const Tensor y = attend(inputs, softmax->data());

  // An input that was broadcast is the mean of its copies, and its gradient is the sum of theirs.
  const auto sum_copies = [=](Qkv all) {
    for (int i = 0; i < 3; ++i) all[i] = sum_to(reshape(all[i], with_batch(batch, all[i])), shapes[i]);
    return all;
  };
  const auto gradients = [=](const Tensor& dy, bool) {
    return sum_copies(attention_gradients(inputs, softmax->data(), y, reshape(dy, y.shape())));
  };
  const auto inputs_again = [=] {
    Qkv all = sum_copies(inputs);
    for (int i = 0; i < 3; ++i) all[i] = all[i] / (double(inputs[i].count()) / double(all[i].count()));
    return all;
  };
  return Fused{reshape(y, with_batch(batch, y)), gradients, inputs_again};
}

}  // namespace milgrad::fast
