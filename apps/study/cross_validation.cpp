#include <milgrad/apps/study/cross_validation.hpp>

#include <mutex>
#include <set>

#include <milgrad/apps/study/baselines.hpp>
#include <milgrad/apps/study/fold_models.hpp>
#include <milgrad/apps/study/fold_results.hpp>
#include <milgrad/apps/study/runs/recipe_description.hpp>
#include <milgrad/datasets/summary.hpp>
#include <milgrad/nn/training/preparation.hpp>
#include <milgrad/tensor/random.hpp>

namespace milgrad {
namespace {

/// Trains on one fold's training bags, with that fold's seed and validation bags in `options`.
using Learner = std::function<Fitted(const Bags& training, const TrainOptions& options)>;

using detail::with_role;

void require_usable(const Task& task, const Bags& bags, const std::vector<Fold>& folds) {
  std::vector<bool> tested(bags.size());
  for (const Fold& fold : folds) {
    require(fold.roles.size() == bags.size(), "fold {} has {} roles for {} bags", fold.name,
            fold.roles.size(), bags.size());
    require_separate(bags, fold);
    Bags outcomes;
    for (const Index i : detail::positions_with(fold, Role::train)) {
      outcomes.push_back(detail::label_only(bags[i]));
      outcomes.back().id = bags[i].id;
    }
    const std::vector<Index> test = detail::positions_with(fold, Role::test);
    require(!outcomes.empty() && !test.empty(), "fold {} has no {} bags", fold.name,
            test.empty() ? "test" : "training");
    for (const Index i : test) {
      require(!tested[i], "two folds of one repeat test bag '{}'", bags[i].id);
      tested[i] = true;
    }
    try {
      if (task.outcome() != Outcome::classes) task.objective(outcomes, 1, {});
    } catch (const Error& error) {
      fail("fold {}: {}", fold.name, error.what());
    }
  }
}

/// Whether each part is the first to test some bag.
std::vector<bool> parts_to_explain(const std::vector<CvResult::Part>& parts) {
  std::set<Index> tested;
  std::vector<bool> explains;
  for (const CvResult::Part& part : parts) {
    const std::size_t before = tested.size();
    for (const Index i : detail::positions_with(part.fold, Role::test)) tested.insert(i);
    explains.push_back(tested.size() > before);
  }
  return explains;
}

/// Whether they are other than the stratified folds that the seed draws.
bool are_given(const detail::Splits& splits, const Bags& bags, std::uint64_t seed) {
  if (splits[0].size() < 2) return false;
  return detail::fingerprint_of(splits) !=
         detail::fingerprint_of(detail::random_splits(bags, int(splits[0].size()), int(splits.size()), seed));
}

/// `in_turn`, if given, is held from before a fold's model is made until it has predicted.
CvResult run_folds(const Bags& bags, const Learner& learn, const TrainOptions& training,
                   const CvOptions& options, detail::RunDescription run, std::mutex* in_turn = nullptr) {
  const Task& task = detail::task_in(training);
  CvResult result;
  for (const std::vector<Fold>& folds : detail::splits_for(task, bags, options, training.seed)) {
    for (const Fold& fold : folds) result.parts.push_back({int(result.repeats.size()), fold});
    result.repeats.push_back({std::vector<int>(bags.size(), -1), std::vector<Prediction>(bags.size()), {}});
  }
  run.settings["splits_fingerprint"] = detail::fingerprint_of(result.splits());
  const auto origin_of = [&, id = detail::id_of(run)](Index number) {
    return Origin{id, number + 1, std::ssize(result.parts)};
  };
  const auto has_model = [&](Index number) {
    return options.models.empty() || detail::has_fold_model(options.models, origin_of(number));
  };

  const std::vector<bool> explains = parts_to_explain(result.parts);
  const auto job = [&](Index number) {
    const Fold& fold = result.parts[number].fold;
    TrainOptions own = training;
    own.seed = Random(training.seed, ~std::uint64_t(number)).bits();
    own.validation_bags = with_role(bags, fold, Role::validation);
    if (number >= options.jobs.shards)
      own.on_warning = [](const std::string&) {};  // the first fold has told them
    const std::unique_lock turn =
        in_turn != nullptr ? std::unique_lock(*in_turn) : std::unique_lock<std::mutex>();
    const detail::UseGenerator own_numbers((Random(own.seed)));
    Fitted fitted = learn(with_role(bags, fold, Role::train), own);
    fitted.model.origin = origin_of(number);
    if (!options.models.empty())
      save_trained(detail::fold_model_file(options.models, number + 1), fitted.model);
    return detail::pack_fold(fitted,
                             predict(*fitted.model.network, with_role(bags, fold, Role::test), own.chunk),
                             explains[number]);
  };
  const auto packed = detail::run_jobs(std::ssize(result.parts), job, options.jobs, &run, has_model);
  if (!packed) return {};

  std::vector<int> folds_so_far(result.repeats.size());
  for (std::size_t number = 0; number < packed->size(); ++number) {
    CvResult::Part& part = result.parts[number];
    detail::unpack_fold((*packed)[number], bags, folds_so_far[part.repeat]++, part,
                        result.repeats[part.repeat]);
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

void detail::add_statistics(CvResult& result, const Task& task, const Bags& bags, std::uint64_t seed) {
  const Splits splits = result.splits();
  RepeatedPredictions model = result.predictions();
  const Index outputs = std::ssize(with_role(model[0], splits[0][0], Role::test).at(0).logits);
  RepeatedPredictions linear = predict_linearly(task, bags, means_and_maxima(bags), outputs, splits),
                      size = predict_from_size(task, bags, outputs, splits);
  result.ranks_within_folds = are_given(splits, bags, seed) && rank_within_folds(task, bags, model);
  if (result.ranks_within_folds) rank_within_folds(task, bags, linear), rank_within_folds(task, bags, size);

  for (std::size_t r = 0; r < model.size(); ++r) {
    result.repeats[r].predictions = model[r];
    result.repeats[r].metrics = evaluate(task, bags, model[r]);
  }
  for (CvResult::Part& part : result.parts)
    part.metrics = evaluate(task, with_role(bags, part.fold, Role::test),
                            with_role(model[part.repeat], part.fold, Role::test));
  const Estimate estimate = evaluate_with_intervals(task, bags, model, seed);
  std::tie(result.mean, result.low, result.high) = std::tie(estimate.mean, estimate.low, estimate.high);
  result.size_baseline = mean_metrics(task, bags, size);
  result.linear_baseline = mean_metrics(task, bags, linear);
  result.gain = evaluate_difference(task, bags, model, linear, seed);
  result.over_folds = evaluate_over_folds(task, bags, model);
  result.linear_over_folds = evaluate_over_folds(task, bags, linear);
  result.size_over_folds = evaluate_over_folds(task, bags, size);
}

std::vector<std::vector<Fold>> detail::splits_for(const Task& task, const Bags& bags,
                                                  const CvOptions& options, std::uint64_t seed) {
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
  const Bags bags = detail::summarised(given);
  require(options.models.empty(),
          "only cross_validate_recipe can keep the models: a file needs their architecture");
  const detail::UseGenerator fixed((Random()));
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
  const Bags bags = detail::summarised(data.bags);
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

RepeatedPredictions CvResult::predictions() const {
  RepeatedPredictions all(repeats.size());
  std::transform(repeats.begin(), repeats.end(), all.begin(), std::mem_fn(&Repeat::predictions));
  return all;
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
