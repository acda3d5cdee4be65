#include <milgrad/nn/training/predict.hpp>

#include <milgrad/nn/training/chunks.hpp>
#include <milgrad/tensor/elementwise.hpp>
#include <milgrad/tensor/reduce.hpp>

namespace milgrad {
namespace {

Index explained_output(const Prediction& prediction) {
  return prediction.logits.size() == 1 ? 0 : prediction.predicted();
}

Prediction predict_whole(const MilModel& model, const Bag& bag) {
  const Variable h = model.embed(bag.instances());
  const Pooled pooled = model.pooling()(h);
  Prediction prediction{model.classify(pooled.embedding).value().to_vector(), pooled.weights()};
  prediction.contributions = model.contributions(h.value(), pooled.shares, explained_output(prediction));
  return prediction;
}

/// Two passes: the first gives the logits and each chunk's share, and the second divides that among its
/// instances.
Prediction predict_in_chunks(const MilModel& model, const Bag& bag,
                             const std::vector<std::pair<Index, Index>>& chunks) {
  const Pooling& pooling = model.pooling();
  std::vector<Variable> summaries;
  summaries.reserve(chunks.size());
  for (const auto& [begin, end] : chunks)
    summaries.push_back(pooling.summarise(model.embed(bag.read(begin, end))));
  const Pooled merged = pooling.merge(concat(summaries));
  Prediction prediction{model.classify(merged.embedding).value().to_vector()};

  std::vector<Tensor> weights, contributions;
  Index row = 0;
  for (std::size_t i = 0; i < chunks.size(); row += summaries[i++].size(0)) {
    const Variable h = model.embed(bag.read(chunks[i].first, chunks[i].second));
    Pooled part{{}, slice(merged.shares, 0, row, row + summaries[i].size(0))};
    if (part.shares.size(0) != h.size(0)) part.shares = part.shares * pooling(h).shares;
    weights.push_back(part.weights());
    contributions.push_back(model.contributions(h.value(), part.shares, explained_output(prediction)));
  }
  prediction.weights = concat(weights);
  prediction.contributions = concat(contributions);
  return prediction;
}

}  // namespace

std::vector<double> Prediction::log_probabilities() const {
  std::vector<double> values = logits.size() == 1 ? std::vector<double>{0, logits[0]} : logits;
  return log_softmax(Tensor::from({std::ssize(values)}, values, DType::float64), 0).to_vector();
}

std::vector<double> Prediction::probabilities() const {
  std::vector<double> values = log_probabilities();
  for (double& value : values) value = std::exp(value);
  return values;
}

int Prediction::predicted() const { return detail::likeliest_class(logits); }

Prediction predict(MilModel& model, const Bag& bag, Index chunk) {
  const NoGrad no_grad;
  if (model.is_training()) model.eval();
  const auto chunks = detail::chunks_of(bag, chunk);
  Prediction prediction =
      chunks.size() == 1 ? predict_whole(model, bag) : predict_in_chunks(model, bag, chunks);
  prediction.bias = model.bias(explained_output(prediction));
  return prediction;
}

std::vector<Prediction> predict(MilModel& model, const Bags& bags, Index chunk) {
  std::vector<Prediction> predictions;
  predictions.reserve(bags.size());
  for (const Bag& bag : bags) predictions.push_back(predict(model, bag, chunk));
  return predictions;
}

}  // namespace milgrad
