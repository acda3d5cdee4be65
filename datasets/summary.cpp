#include <milgrad/datasets/summary.hpp>

#include <cmath>
#include <numeric>

#include <milgrad/datasets/hash.hpp>
#include <milgrad/tensor/random.hpp>
#include <milgrad/tensor/runtime/threads.hpp>
#include <milgrad/tensor/views.hpp>
#include <milgrad/tensor/windows.hpp>

namespace milgrad {
namespace {

/// A bag's `read`, and what it gave. If that was a view of numbers in memory, a write to them shows in
/// `view`.
struct SummarisedRead {
  Tensor operator()(Index begin, Index end) const { return read(begin, end); }

  std::function<Tensor(Index, Index)> read;
  std::shared_ptr<const BagSummary> summary;
  Shape shape;
  Tensor view;
  detail::Time time;
};

/// Sums are taken around the first value, so that a large mean does not swamp a small deviation.
class RunningStatistics {
 public:
  /// x: [instances, features, ...], contiguous
  void add(const Tensor& x) {
    const Index features = x.size(1), pixels = x.count() / x.size(0) / features;
    const float* row = x.data<float>();
    for (Index f = std::ssize(origin_); f < features; ++f) origin_.push_back(row[f * pixels]);
    if (count_ == 0) low_ = high_ = origin_;
    sums_.resize(features);
    squares_.resize(features);
    const auto add_value = [&](Index f, float value) {
      const double offset = double(value) - origin_[f];
      sums_[f] += offset;
      squares_[f] += offset * offset;
      low_[f] = std::min(low_[f], value);
      high_[f] = std::max(high_[f], value);
    };
    for (Index k = 0; k < x.size(0); ++k, row += features * pixels) {
      for (Index f = 0; pixels == 1 && f < features; ++f) add_value(f, row[f]);  // this loop is vectorised
      for (Index p = 0; pixels > 1 && p < pixels; ++p) {
        for (Index f = 0; f < features; ++f) add_value(f, row[f * pixels + p]);
      }
    }
    count_ += double(x.size(0) * pixels);
  }

  FeatureStatistics result() const {
    FeatureStatistics all{low_, high_, {}, {}};
    for (std::size_t f = 0; f < origin_.size(); ++f) {
      const double offset = sums_[f] / count_;
      all.mean.push_back(float(origin_[f] + offset));
      all.deviation.push_back(float(std::sqrt(std::max(0.0, squares_[f] / count_ - offset * offset))));
    }
    return all;
  }

 private:
  std::vector<float> origin_, low_, high_;
  std::vector<double> sums_, squares_;
  double count_ = 0;
};

/// The means over the windows of an adaptive pooling: [K, C, H, W] -> [K, C * min(H, 16) * min(W, 16)]
Tensor averaged_down(const Tensor& x) {
  const Size2d size(std::min(summary_side, x.size(2)), std::min(summary_side, x.size(3)));
  return reshape(detail::Windows::adaptive(x.shape(), size).average(x), {x.size(0), -1});
}

bool has_summary(const Bag& bag) {
  const auto* known = bag.read.target<SummarisedRead>();
  return known != nullptr && known->shape == bag.shape &&
         (!known->view.defined() || known->view.version() <= known->time);
}

}  // namespace

void summarise(Bag& bag, const std::function<void(const Tensor&)>& visit) {
  const bool has_images = bag.shape.rank() == 4;
  RunningStatistics features, channels;
  std::vector<std::uint64_t> hashes;
  Tensor view;
  for_each_chunk(bag, [&](const Tensor& chunk) {
    if (!chunk.is_sole_owner()) view = chunk;
    const Tensor x = chunk.to(DType::float32).contiguous();
    features.add(has_images ? averaged_down(x) : reshape(x, {x.size(0), -1}));
    if (bag.shape.rank() > 2) channels.add(x);
    for (Index k = 0; k < chunk.size(0); ++k) hashes.push_back(hash_numbers(slice(chunk, 0, k, k + 1)));
    if (visit) visit(x);
  });
  BagSummary summary{
      hash_bytes({reinterpret_cast<const char*>(hashes.data()), sizeof hashes[0] * hashes.size()}),
      std::accumulate(hashes.begin(), hashes.end(), std::uint64_t{0}), features.result(), channels.result()};
  bag.read = SummarisedRead{bag.read, std::make_shared<BagSummary>(std::move(summary)), bag.shape, view,
                            detail::tick()};
}

Bags summarised(Bags bags) {
  if (std::all_of(bags.begin(), bags.end(), has_summary)) return bags;
  parallel_jobs(std::ssize(bags), [&](Index i) {
    const UseGenerator own_numbers((Random(i)));  // a bag may be made up anew at each reading
    if (!has_summary(bags[i])) summarise(bags[i]);
  });
  return bags;
}

const BagSummary& summary_of(const Bag& bag) {
  const auto* known = bag.read.target<SummarisedRead>();
  require(known != nullptr, "bag '{}' has not been summarised", bag.id);
  return *known->summary;
}

}  // namespace milgrad
