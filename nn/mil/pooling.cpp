#include <milgrad/nn/mil/pooling.hpp>

#include <milgrad/autograd/ops/arithmetic.hpp>
#include <milgrad/autograd/ops/reductions.hpp>

namespace milgrad {
namespace {

/// 1 / K for each instance: [instances, 1, 1]
Tensor equal_shares(const Tensor& h, const Segments& bags) {
  return detail::join_segments(bags, [&](Index i) {
    const Index size = bags.rows(h, i).size(0);
    return Tensor::full({size, 1, 1}, 1 / double(size), h.dtype());
  });
}

Tensor is_maximum(const Tensor& h) { return zip(h, max(h, 0, true), std::equal_to()); }

/// counts: [rows, width] -> each row's part of its column, [rows, 1, width]
Tensor as_shares(const Tensor& counts) {
  return reshape(counts / sum(counts, 0, true), {counts.size(0), 1, -1});
}

/// The summary of a chunk for a mean: one row of totals, and the number of instances behind it.
Variable with_size(const Variable& totals, Index size) {
  return concat(std::vector<Variable>{totals, Tensor::full({1, 1}, double(size), totals.dtype())}, 1);
}
Variable totals_of(const Variable& summaries) { return slice(summaries, 1, 0, summaries.size(1) - 1); }
Tensor sizes_of(const Variable& summaries) {
  return slice(summaries.value(), 1, summaries.size(1) - 1, summaries.size(1));
}

}  // namespace

Tensor Pooled::weights() const { return mean(reshape(shares, {shares.size(0), -1}), 1); }

Pooled MeanPooling::forward(const Variable& h, const Segments& bags) const {
  return {segment_sum(h, bags) / bags.sizes(h.dtype()), equal_shares(h.value(), bags)};
}

Variable MeanPooling::summarise(const Variable& h) const { return with_size(sum(h, 0, true), h.size(0)); }

Pooled MeanPooling::merge(const Variable& summaries) const {
  const Tensor sizes = sizes_of(summaries);
  return {sum(totals_of(summaries), 0, true) / sum(sizes), as_shares(sizes)};
}

Pooled SumPooling::forward(const Variable& h, const Segments& bags) const {
  return {segment_sum(h, bags), equal_shares(h.value(), bags)};
}

Pooled SumPooling::merge(const Variable& summaries) const {
  return {sum(totals_of(summaries), 0, true), as_shares(sizes_of(summaries))};
}

Pooled MaxPooling::forward(const Variable& h, const Segments& bags) const {
  const auto shares = [&](Index i) { return as_shares(is_maximum(bags.rows(h.value(), i))); };
  return {segment_max(h, bags), detail::join_segments(bags, shares)};
}

/// The maxima, then how many instances tie for each.
Variable MaxPooling::summarise(const Variable& h) const {
  return concat(std::vector<Variable>{max(h, 0, true), sum(is_maximum(h.value()), 0, true)}, 1);
}

Pooled MaxPooling::merge(const Variable& summaries) const {
  const Index width = summaries.size(1) / 2;
  const Variable maxima = slice(summaries, 1, 0, width);
  const Tensor ties = slice(summaries.value(), 1, width, 2 * width);
  return {max(maxima, 0, true), as_shares(is_maximum(maxima.value()) * ties)};
}

Pooled detail::LogMeanPooling::forward(const Variable& h, const Segments& bags) const {
  return {segment_logsumexp(h, bags) - log(bags.sizes(h.dtype())), equal_shares(h.value(), bags)};
}

Variable detail::LogMeanPooling::summarise(const Variable& h) const {
  return with_size(logsumexp(h, 0, true), h.size(0));
}

Pooled detail::LogMeanPooling::merge(const Variable& summaries) const {
  const Tensor sizes = sizes_of(summaries);
  return {logsumexp(totals_of(summaries), 0, true) - log(sum(sizes)), as_shares(sizes)};
}

}  // namespace milgrad
