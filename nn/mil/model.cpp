#include <milgrad/nn/mil/model.hpp>

#include <milgrad/autograd/ops/arithmetic.hpp>
#include <milgrad/autograd/ops/comparisons.hpp>
#include <milgrad/autograd/ops/indexing.hpp>
#include <milgrad/tensor/matmul.hpp>
#include <milgrad/tensor/reduce.hpp>

namespace milgrad {

Output Model::operator()(const Variable& x, const Segments& bags) const {
  return detail::calibrated(uncalibrated(x, bags), calibration);
}

Output detail::calibrated(Output output, const Calibration& calibration) {
  output.calibration = calibration;
  if (calibration.range) output.raw_logits = output.logits.value();
  if (calibration.slope == 1 && calibration.intercepts.empty()) return output;
  const Shape row = {output.logits.size(1)};
  const Tensor intercepts = calibration.intercepts.empty()
                                ? Tensor::zeros(row, DType::float64)
                                : Tensor::from(row, calibration.intercepts, DType::float64);
  const double slope = calibration.slope;
  output.logits = slope * output.logits.to(DType::float64) + intercepts;
  if (output.extras.contains("members"))
    output.extras["members"] = slope * output.extras["members"] + intercepts;
  if (!output.contributions) return output;
  output.contributions = [raw = output.contributions, slope, intercepts](Index column) {
    const Contributions own = raw(column);
    return Contributions{slope * own.parts, slope * own.bias + intercepts.at({column})};
  };
  return output;
}

Variable Model::scaled(const Variable& x) const {
  if (!normalization) return x;
  const DType dtype = x.dtype();
  const Tensor mean = normalization->mean.to(dtype), deviation = normalization->deviation.to(dtype);
  return x.requires_grad() ? (x - mean) / deviation : detail::standardize(x.value(), mean, deviation);
}

/// The calibration is one row: threshold, slope, intercepts.
NamedTensors Model::optional_state() const {
  std::vector<double> row = {calibration.threshold, calibration.slope};
  for (const double intercept : calibration.intercepts) row.push_back(intercept);
  const std::optional<ProbabilityRange>& range = calibration.range;
  const Normalization scaling = normalization.value_or(Normalization());
  return {{"normalization.mean", scaling.mean},
          {"normalization.deviation", scaling.deviation},
          {"calibration.range",
           range ? Tensor::from({2}, {range->least, range->greatest}, DType::float64) : Tensor()},
          {"calibration",
           calibration == Calibration() ? Tensor() : Tensor::from({std::ssize(row)}, row, DType::float64)}};
}

void Model::load_optional_state(const NamedTensors& state) {
  require(state.contains("normalization.mean") == state.contains("normalization.deviation"),
          "the weights have only half of a normalization");
  normalization.reset();
  calibration = {};
  if (state.contains("normalization.mean"))
    normalization = {state.at("normalization.mean"), state.at("normalization.deviation")};
  if (!state.contains("calibration")) return;
  const std::vector<double> row = state.at("calibration").to_vector();
  require(row.size() >= 2, "the weights' calibration has no slope");
  calibration = {.slope = row[1], .intercepts = {row.begin() + 2, row.end()}, .threshold = row[0]};
  if (!state.contains("calibration.range")) return;
  const Tensor& range = state.at("calibration.range");
  calibration.range = {range.at({0}), range.at({1})};
}

Output read_out(const Linear& head, const Variable& h, const Pooled& pooled) {
  return {head(pooled.embedding), pooled, [&head, h = h.value(), shares = pooled.shares](Index output) {
            return Contributions{detail::linear_contributions(head, h, shares, output),
                                 head.bias.value().at({output})};
          }};
}

Tensor detail::linear_contributions(const Linear& head, const Tensor& h, const Tensor& shares, Index output) {
  const Tensor row =
      reshape(slice(head.weight.value(), 0, output, output + 1), {-1, h.size(1)});  // [branches, width]
  const bool same_for_all_features = shares.rank() < 3 || shares.size(2) == 1;
  if (same_for_all_features) return sum(reshape(shares, {h.size(0), -1}) * matmul(h, transpose(row)), 1);
  const auto part = [](auto share, auto value) { return share == 0 ? 0 : share * value; };  // h may be masked
  return sum(zip(shares, reshape(h, {h.size(0), 1, -1}), part) * row, {1, 2});
}

Tensor Output::probabilities() const {
  const Tensor& x = logits.value();
  if (!calibration.range) return x.size(1) == 1 ? concat({sigmoid(-x), sigmoid(x)}, 1) : softmax(x, 1);
  const Tensor held = clamp(x.size(1) == 1 ? sigmoid(x) : softmax(x, 1), calibration.range->least,
                            calibration.range->greatest);
  return x.size(1) == 1 ? concat({1 - held, held}, 1) : held / sum(held, 1, true);
}

std::vector<int> Output::predictions() const {
  const Tensor x = logits.value().to(DType::float64);
  const Tensor classes =
      x.size(1) == 1 ? x >= calibration.threshold : argmax(raw_logits.defined() ? raw_logits : x, 1);
  const std::vector<double> numbers = classes.to_vector();
  return {numbers.begin(), numbers.end()};
}

}  // namespace milgrad
