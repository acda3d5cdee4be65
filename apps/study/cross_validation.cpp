#include <milgrad/apps/study/cross_validation.hpp>

#include <mutex>
#include <set>

#include <milgrad/apps/study/runs/recipe_description.hpp>
#include <milgrad/nn/training/checkpoint.hpp>
#include <milgrad/nn/training/preparation.hpp>

namespace milgrad {
namespace {

/// Trains on one fold's training bags, with that fold's seed and validation bags in `options`.
using Learner = std::function<Fitted(const Bags& training, const TrainOptions& options)>;

using detail::as_folds, detail::mapped, detail::positions_with, detail::with_role;

Splits fixed_splits(const Bags& bags, const CvOptions& options) {
  const std::set<int> used(options.fixed_folds.begin(), options.fixed_folds.end());
  require(options.fixed_folds.size() == bags.size() && options.folds >= 2 &&
              std::ssize(used) == options.folds && *used.begin() == 0 && *used.rbegin() == options.folds - 1,
          "the folds must give each bag a number from 0 to {}, and use them all", options.folds - 1);
  return Splits(options.repeats, as_folds(options.fixed_folds, options.folds));
}

void require_usable(const Task& task, const Bags& bags, const std::vector<Fold>& folds) {
  std::set<Index> tested;
  for (const Fold& fold : folds) {
    require(fold.roles.size() == bags.size(), "fold {} has {} roles for {} bags", fold.name,
            fold.roles.size(), bags.size());
    require_separate({bags}, fold);
    const std::vector<Index> training = positions_with(fold, Role::train),
                             test = positions_with(fold, Role::test);
    require(!training.empty() && !test.empty(), "fold {} has no {} bags", fold.name,
            test.empty() ? "test" : "training");
    for (const Index i : test)
      require(tested.insert(i).second, "two folds of one repeat test bag '{}'", bags[i].id);
    try {
      if (task.outcome() != Outcome::classes) task.objective(detail::picked(bags, training), 1, {});
    } catch (const Error& error) {
      fail("fold {}: {}", fold.name, error.what());
    }
  }
}

/// One fold's results as tensors, with the bags one after another, so that they can be stored.
NamedTensors pack_fold(const Fitted& fitted, const std::vector<Prediction>& predictions,
                       bool with_explanations) {
  NamedTensors packed = {{"logits", logits_of(predictions)},
                         {"threshold", Tensor::full({}, predictions[0].threshold, DType::float64)},
                         {"history", detail::as_table(fitted.history)}};
  if (!all_finite(packed["logits"]))
    throw Diverged("a fold's model predicts NaN or infinity; try a lower learning rate");
  if (!fitted.shares.empty())
    packed["shares"] = Tensor::from({std::ssize(fitted.shares)}, fitted.shares, DType::float64);
  const auto join = [&](const std::string& name, const std::function<Tensor(const Prediction&)>& part) {
    const std::vector<Tensor> parts = mapped(predictions, part);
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

/// Fills in the history and shares of `part`, and the predictions of its test bags, as fold `number`.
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
  if (packed.contains("history")) part.history = detail::as_history(packed.at("history"));
  if (packed.contains("shares")) part.shares = packed.at("shares").to_vector();
}

/// `in_turn`, if given, is held from before a fold's model is made until it has predicted.
CvResult run_folds(const Bags& bags, const Learner& learn, const TrainOptions& training,
                   const CvOptions& options, detail::RunDescription run, std::mutex* in_turn = nullptr) {
  const Task& task = detail::task_in(training);
  CvResult result;
  std::set<Index> tested, explaining;  // only the part that first tests a bag keeps its explanations
  for (const std::vector<Fold>& folds : detail::splits_for(task, bags, options, training.seed)) {
    for (const Fold& fold : folds) {
      for (const Index i : positions_with(fold, Role::test)) {
        if (tested.insert(i).second) explaining.insert(std::ssize(result.parts));
      }
      result.parts.push_back({int(result.repeats.size()), fold});
    }
    result.repeats.push_back({std::vector<int>(bags.size(), -1), std::vector<Prediction>(bags.size()), {}});
  }
  run.settings["splits_fingerprint"] = detail::fingerprint_of(result.splits());
  const auto origin_of = [&, id = detail::id_of(run)](Index number) {
    return Origin{id, number + 1, std::ssize(result.parts)};
  };
  const auto has_model = [&](Index number) {
    return options.models.empty() || detail::has_fold_model(options.models, origin_of(number));
  };

  const auto job = [&](Index number) {
    const Fold& fold = result.parts[number].fold;
    TrainOptions own = training;
    own.seed = Random(training.seed, ~std::uint64_t(number)).bits();
    own.validation_bags = with_role(bags, fold, Role::validation);
    // The first fold has told the warnings.
    if (number >= options.jobs.shards) own.on_warning = [](const std::string&) {};
    const std::unique_lock turn =
        in_turn != nullptr ? std::unique_lock(*in_turn) : std::unique_lock<std::mutex>();
    const UseGenerator own_numbers((Random(own.seed)));
    Fitted fitted = learn(with_role(bags, fold, Role::train), own);
    fitted.model.origin = origin_of(number);
    if (!options.models.empty())
      save_trained(detail::fold_model_file(options.models, number + 1), fitted.model);
    return pack_fold(fitted, predict(*fitted.model.network, with_role(bags, fold, Role::test), own.chunk),
                     explaining.contains(number));
  };
  const auto packed = detail::run_jobs(std::ssize(result.parts), job, options.jobs, &run, has_model);
  if (!packed) return {};

  std::vector<int> folds_so_far(result.repeats.size());
  for (std::size_t number = 0; number < packed->size(); ++number) {
    CvResult::Part& part = result.parts[number];
    unpack_fold((*packed)[number], bags, folds_so_far[part.repeat]++, part, result.repeats[part.repeat]);
  }
  detail::add_statistics(result, task, bags, training.seed);
  return result;
}

void require_fit_for_folds(const Bags& bags, TrainOptions training) {
  require(training.checkpoint.empty(), "folds cannot share a checkpoint: to resume, give the jobs a folder");
  require(training.validation_bags.empty(),
          "folds cannot share validation bags: give each fold its own, in the splits");
  training.validation = training.patience = 0;
  detail::split_for_training(bags, training);
}

}  // namespace

Splits detail::random_splits(const Bags& bags, int folds, int repeats, std::uint64_t seed) {
  Splits splits(repeats);
  for (int r = 0; r < repeats; ++r)
    splits[r] = as_folds(stratified_folds(bags, folds, Random(seed, r).bits()), folds);
  return splits;
}

Splits detail::splits_for(const Task& task, const Bags& bags, const CvOptions& options, std::uint64_t seed) {
  require(options.repeats >= 1, "cross-validation needs at least one repeat");
  Splits splits = options.splits;
  if (splits.empty())
    splits = options.fixed_folds.empty() ? random_splits(bags, options.folds, options.repeats, seed)
                                         : fixed_splits(bags, options);
  for (const std::vector<Fold>& folds : splits) require_usable(task, bags, folds);
  return splits;
}

CvResult cross_validate(const Bags& given, const std::function<std::unique_ptr<Model>()>& factory,
                        const TrainOptions& training, const CvOptions& options) {
  require_fit_for_folds(given, training);
  const Bags bags = summarised(given);
  require(options.models.empty(),
          "only cross_validate_recipe can keep the models: a file needs their architecture");
  const UseGenerator fixed((Random()));
  const std::unique_ptr<Model> first = factory();
  const NamedTensors first_weights = first->state();
  const bool shares_parts = detail::ModuleInternals::overlap(*first, *factory());
  detail::RunDescription run(training);
  run.add_data(bags);
  if (!options.jobs.folder.empty()) run.add_new_code(*first, bags, training);

  const auto learn = [&](const Bags& own_bags, const TrainOptions& own) {
    if (shares_parts) first->load_state(first_weights);
    Fitted fitted{{{}, factory()}};
    fitted.history = fit(*fitted.model.network, own_bags, own);
    return fitted;
  };
  std::mutex in_turn;
  CvResult result = run_folds(bags, learn, training, options, run, shares_parts ? &in_turn : nullptr);
  first->load_state(first_weights);
  return result;
}

CvResult cross_validate_recipe(const Dataset& data, const Recipe& recipe, const CvOptions& options) {
  require_fit_for_folds(data.bags, recipe.training);
  const Bags bags = summarised(data.bags);
  if (!options.models.empty()) std::filesystem::create_directories(options.models);
  Dataset without_bags = data;
  without_bags.bags.clear();
  const auto learn = [&](const Bags& own_bags, const TrainOptions& own) {
    Dataset own_data = without_bags;
    own_data.bags = own_bags;
    Recipe own_recipe = recipe;
    own_recipe.training = own;
    return fit_recipe(own_data, own_recipe);
  };
  return run_folds(bags, learn, recipe.training, options, detail::describe_run(recipe, bags));
}

std::vector<Prediction> CvResult::first_predictions() const {
  std::vector<Prediction> first = repeats.at(0).predictions;
  for (const Repeat& repeat : repeats) {
    for (std::size_t i = 0; i < first.size(); ++i) {
      if (first[i].logits.empty()) first[i] = repeat.predictions[i];
    }
  }
  return first;
}

std::vector<std::vector<Fold>> CvResult::splits() const {
  std::vector<std::vector<Fold>> all(repeats.size());
  for (const Part& part : parts) all[part.repeat].push_back(part.fold);
  return all;
}

}  // namespace milgrad
