#include <milgrad/nn/training/predict.hpp>

#include <milgrad/nn/mil/ensemble.hpp>
#include <milgrad/nn/training/chunks.hpp>
#include <milgrad/nn/training/shortcuts.hpp>
#include <milgrad/tensor/reduce.hpp>

namespace milgrad {
namespace {

Output run_on_bag(const Model& model, const Bag& bag, Index chunk) {
  if (bag.size() <= detail::instances_at_once(bag, chunk)) return detail::run_whole(model, {&bag, 1});
  if (const auto* ensemble = dynamic_cast<const Ensemble*>(&model))
    return ensemble->combine([&](const Model& member) { return run_on_bag(member, bag, chunk); });
  if (!detail::can_predict_in_chunks(model, bag)) return detail::run_whole(model, {&bag, 1});
  return detail::explain_in_chunks(dynamic_cast<const MilModel&>(model), bag, chunk);
}

Tensor one_for_each_instance(const Tensor& values, const Bag& bag, std::string_view what) {
  require(values.count() == bag.size(), "the model gives {} {} for a bag of {} instances", values.count(),
          what, bag.size());
  return reshape(values, {-1});
}

}  // namespace

Prediction predict(const Model& model, const Bag& bag, Index chunk) {
  const NoGrad no_grad;
  const detail::ScopedValue as_in_eval_mode(detail::is_predicting(), true);
  const Output output = detail::calibrated(run_on_bag(model, bag, chunk), model.calibration);
  Prediction prediction{.logits = output.logits.value().to_vector(),
                        .threshold = model.calibration.threshold,
                        .range = model.calibration.range};
  if (prediction.range) prediction.raw_logits = output.raw_logits.to_vector();
  if (output.pooled.shares.defined())
    prediction.weights = one_for_each_instance(output.weights(), bag, "weights");
  if (output.pooled.embedding.value().defined())
    prediction.embedding = reshape(output.pooled.embedding.value(), {-1}).clone();
  if (dynamic_cast<const Ensemble*>(&model) != nullptr)
    prediction.members = reshape(output.extras.at("members").value(), {-1, output.logits.size(1)});
  if (!output.contributions) return prediction;
  const Index column = prediction.logits.size() == 1 ? 0 : prediction.predicted();
  const Contributions contributions = output.contributions(column);
  prediction.contributions = one_for_each_instance(contributions.parts, bag, "contributions");
  // instance_mean's parts are not of the logit, so once that is rescaled or averaged, the bias is the rest.
  const bool is_raw = model.calibration == Calibration() && !prediction.members.defined();
  prediction.bias = is_raw ? contributions.bias
                           : prediction.logits[column] - sum(contributions.parts.to(DType::float64)).item();
  return prediction;
}

std::vector<Prediction> predict(const Model& model, const Bags& bags, Index chunk) {
  std::vector<Prediction> predictions;
  predictions.reserve(bags.size());
  for (const Bag& bag : bags) predictions.push_back(predict(model, bag, chunk));
  return predictions;
}

}  // namespace milgrad
