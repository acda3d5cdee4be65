#include <milgrad/apps/study/fold_results.hpp>

#include <milgrad/apps/study/folds.hpp>
#include <milgrad/nn/training/checkpoint.hpp>
#include <milgrad/tensor/elementwise.hpp>

namespace milgrad::detail {

NamedTensors pack_fold(const Fitted& fitted, const std::vector<Prediction>& predictions,
                       bool with_explanations) {
  NamedTensors packed = {{"logits", logits_of(predictions)},
                         {"threshold", Tensor::full({}, predictions[0].threshold, DType::float64)},
                         {"history", as_table(fitted.history)}};
  if (!all_finite(packed["logits"]))
    throw Diverged("a fold's model predicts NaN or infinity; try a lower learning rate");
  if (!fitted.shares.empty())
    packed["shares"] = Tensor::from({std::ssize(fitted.shares)}, fitted.shares, DType::float64);
  const auto join = [&](const std::string& name, const std::function<Tensor(const Prediction&)>& part) {
    std::vector<Tensor> parts(predictions.size());
    std::transform(predictions.begin(), predictions.end(), parts.begin(), part);
    if (parts[0].defined()) packed[name] = concat(parts);
  };
  join("members", &Prediction::members);
  if (!with_explanations) return packed;
  join("weights", &Prediction::weights);
  join("contributions", &Prediction::contributions);
  join("embeddings", &Prediction::embedding);
  join("biases", [](const Prediction& one) { return Tensor::full({1}, one.bias, DType::float64); });
  return packed;
}

/// Format version 1 has only the logits, the weights, the contributions and the biases.
void unpack_fold(const NamedTensors& packed, const Bags& bags, int number, CvResult::Part& part,
                 CvResult::Repeat& repeat) {
  const std::vector<Index> tested = positions_with(part.fold, Role::test);
  const auto rows = [&](const char* name, Index begin, Index count) {
    return packed.contains(name) ? slice(packed.at(name), 0, begin, begin + count) : Tensor();
  };
  const auto equal_part = [&](const char* name, Index row) {
    const Index count = packed.contains(name) ? packed.at(name).size(0) / std::ssize(tested) : 0;
    return rows(name, row * count, count);
  };
  Index instance = 0;
  for (Index row = 0; row < std::ssize(tested); ++row) {
    const Index size = bags[tested[row]].size();
    repeat.folds[tested[row]] = number;
    repeat.predictions[tested[row]] = {
        .logits = slice(packed.at("logits"), 0, row, row + 1).to_vector(),
        .weights = rows("weights", instance, size),
        .contributions = rows("contributions", instance, size),
        .bias = packed.contains("biases") ? packed.at("biases").at({row}) : 0,
        .threshold = packed.contains("threshold") ? packed.at("threshold").item() : 0,
        .embedding = equal_part("embeddings", row),
        .members = equal_part("members", row),
        .fold = number};
    instance += size;
  }
  if (packed.contains("history")) part.history = as_history(packed.at("history"));
  if (packed.contains("shares")) part.shares = packed.at("shares").to_vector();
}

}  // namespace milgrad::detail
