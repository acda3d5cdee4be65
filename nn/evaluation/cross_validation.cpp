#include <milgrad/nn/evaluation/cross_validation.hpp>

#include <set>

#include <milgrad/datasets/splits.hpp>
#include <milgrad/nn/evaluation/cv_statistics.hpp>
#include <milgrad/tensor/elementwise.hpp>
#include <milgrad/tensor/random.hpp>

namespace milgrad {
namespace {

void require_usable_folds(const Bags& bags, const std::vector<int>& folds, int count) {
  const std::set<int> used(folds.begin(), folds.end());
  require(folds.size() == bags.size() && count >= 2 && std::ssize(used) == count && *used.begin() == 0 &&
              *used.rbegin() == count - 1,
          "the folds must give each bag a number from 0 to {}, and use them all", count - 1);
  for (const std::vector<Index>& group : detail::groups_of(bags)) {
    for (const Index i : group)
      require(folds[i] == folds[group[0]], "the folds split group '{}'", bags[i].group);
  }
}

/// One fold's predictions as tensors, with the bags one after another.
NamedTensors run_fold(const Split& split, const ModelFactory& factory, const TrainOptions& training,
                      bool explain) {
  const detail::UseGenerator own_numbers((Random(training.seed)));
  const std::unique_ptr<MilModel> model = factory();
  fit(*model, split.kept, training);
  std::vector<Tensor> logits, biases, weights, contributions;
  for (const Prediction& prediction : predict(*model, split.held_out, training.chunk)) {
    logits.push_back(Tensor::from({1, std::ssize(prediction.logits)}, prediction.logits, DType::float64));
    biases.push_back(Tensor::full({1}, prediction.bias, DType::float64));
    weights.push_back(prediction.weights);
    contributions.push_back(prediction.contributions);
  }
  if (!all_finite(concat(logits)))
    throw Diverged("a fold's model predicts NaN or infinity; try a lower learning rate");
  if (!explain) return {{"logits", concat(logits)}};
  return {{"logits", concat(logits)},
          {"biases", concat(biases)},
          {"weights", concat(weights)},
          {"contributions", concat(contributions)}};
}

void unpack_fold(const NamedTensors& part, const Bags& bags, int fold, CvResult::Repeat& repeat) {
  Index row = 0, instance = 0;
  for (std::size_t i = 0; i < bags.size(); ++i) {
    if (repeat.folds[i] != fold) continue;
    Prediction& prediction = repeat.predictions[i];
    prediction.logits = slice(part.at("logits"), 0, row, row + 1).to_vector();
    if (part.contains("weights")) {
      prediction.bias = part.at("biases").at({row});
      prediction.weights = slice(part.at("weights"), 0, instance, instance + bags[i].size());
      prediction.contributions = slice(part.at("contributions"), 0, instance, instance + bags[i].size());
    }
    ++row;
    instance += bags[i].size();
  }
}

}  // namespace

CvResult cross_validate(const Bags& bags, const ModelFactory& factory, const TrainOptions& training,
                        const CvOptions& options) {
  require(options.repeats >= 1, "cross-validation needs at least one repeat");
  require(training.checkpoint.empty(), "folds cannot share a checkpoint: to resume, give the jobs a folder");
  CvResult result;
  for (int r = 0; r < options.repeats; ++r) {
    const std::vector<int> folds =
        options.fixed_folds.empty() ? stratified_folds(bags, options.folds, Random(training.seed, r).bits())
                                    : options.fixed_folds;
    require_usable_folds(bags, folds, options.folds);
    result.repeats.push_back({folds, std::vector<Prediction>(bags.size()), {}});
  }

  const auto job = [&](Index number) {
    const std::vector<int>& folds = result.repeats[number / options.folds].folds;
    Split split;
    for (std::size_t i = 0; i < bags.size(); ++i)
      (folds[i] == number % options.folds ? split.held_out : split.kept).push_back(bags[i]);
    TrainOptions own = training;
    own.seed = Random(training.seed, ~std::uint64_t(number)).bits();
    return run_fold(split, factory, own, number < options.folds);
  };
  const auto parts = detail::run_jobs(Index{options.folds} * options.repeats, job, options.jobs);
  if (!parts) return {};

  for (int number = 0; number < std::ssize(*parts); ++number) {
    unpack_fold((*parts)[number], bags, number % options.folds, result.repeats[number / options.folds]);
  }
  detail::add_statistics(result, bags, training.seed);
  return result;
}

}  // namespace milgrad
