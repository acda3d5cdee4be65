// A matrix product on raw memory, and how threads share one.
#pragma once

#include <milgrad/tensor/runtime/buffer.hpp>
#include <milgrad/tensor/runtime/threads.hpp>

namespace milgrad::detail {

/// Element (i, j) is data[i * stride + j], or data[j * stride + i] if transposed.
template <class T>
struct MatrixView {
  const T* data;
  Index stride;
  bool transposed = false;

  Index row_step() const { return transposed ? 1 : stride; }
  Index column_step() const { return transposed ? stride : 1; }
  /// The part from element (i, j) on.
  MatrixView from(Index i, Index j) const {
    return {data + i * row_step() + j * column_step(), stride, transposed};
  }
  MatrixView transpose() const { return {data, stride, !transposed}; }
};

/// c = a b + bias.  a: [m, k], b: [k, n], c: [m, n], bias: [n] or null
template <class T>
struct Product {
  MatrixView<T> a, b;
  T* c;
  Index c_stride;
  Index m, n, k;
  const T* bias = nullptr;

  Product rows(Index begin, Index end) const {
    return {a.from(begin, 0), b, c + begin * c_stride, c_stride, end - begin, n, k, bias};
  }
  Product columns(Index begin, Index end) const {
    return {a, b.from(0, begin), c + begin, c_stride,
            m, end - begin,      k,         bias == nullptr ? nullptr : bias + begin};
  }
  /// Only these terms of each sum. The bias goes with the first term.
  Product terms(Index begin, Index end) const {
    return {a.from(0, begin), b.from(begin, 0), c, c_stride, m, n, end - begin, begin == 0 ? bias : nullptr};
  }
};

enum class Cut { rows, columns, terms };

/// Cuts a product into even pieces, and calls multiply(piece) for them side by side.
template <class T, class Multiply>
void multiply_in_pieces(const Product<T>& p, Cut cut, Index pieces, Multiply multiply) {
  const Index length = cut == Cut::rows ? p.m : cut == Cut::columns ? p.n : p.k;
  pieces = std::min(pieces, length);
  if (pieces == 1) return multiply(p);
  const auto edge = [&](Index i) { return length * i / pieces; };
  if (cut == Cut::rows) return run_pieces(pieces, [&](Index i) { multiply(p.rows(edge(i), edge(i + 1))); });
  if (cut == Cut::columns)
    return run_pieces(pieces, [&](Index i) { multiply(p.columns(edge(i), edge(i + 1))); });

  // Each piece after the first has a result of its own, and they are added in order.
  const Index size = p.m * p.c_stride;
  const Buffer<T> partial((pieces - 1) * size);
  run_pieces(pieces, [&](Index i) {
    Product<T> piece = p.terms(edge(i), edge(i + 1));
    if (i > 0) piece.c = &partial[(i - 1) * size];
    multiply(piece);
  });
  parallel_for(p.m, grain_for(p.n * (pieces - 1)), [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) {
      T* total = p.c + row * p.c_stride;
      for (Index i = 0; i < pieces - 1; ++i) {
        std::transform(total, total + p.n, &partial[i * size + row * p.c_stride], total, std::plus());
      }
    }
  });
}

/// For a large product. Every piece packs the matrix that is not cut, so it is the longest side that is cut.
template <class T, class Multiply>
void share_product(const Product<T>& p, Multiply multiply) {
  constexpr Index work_per_piece = 1 << 19, long_piece = 1024;
  const Index longer = std::max(p.m, p.n);
  Index pieces = pieces_for(longer, std::max<Index>(16, work_per_piece / (std::min(p.m, p.n) * p.k)));
  const bool by_terms = p.k > 2 * longer && p.k >= pieces * long_piece / 2;
  // With spare pieces, a thread that is held up (by one that reads ahead, say) does not hold up the rest.
  if (pieces > 1) pieces *= std::clamp<Index>((by_terms ? p.k : longer) / (pieces * long_piece), 1, 4);
  multiply_in_pieces(p, by_terms ? Cut::terms : p.m >= p.n ? Cut::rows : Cut::columns, pieces, multiply);
}

void multiply_on_blas(const Product<float>& product);
void multiply_on_blas(const Product<double>& product);

}  // namespace milgrad::detail
