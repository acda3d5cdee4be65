#include <milgrad/apps/study/cross_validation.hpp>

#include <mutex>
#include <set>

#include <milgrad/apps/study/baselines.hpp>
#include <milgrad/apps/study/fold_models.hpp>
#include <milgrad/apps/study/fold_results.hpp>
#include <milgrad/nn/training/preparation.hpp>
#include <milgrad/nn/training/stored_file.hpp>
#include <milgrad/tensor/random.hpp>

namespace milgrad {
namespace {

/// Trains on one fold's training bags, with that fold's seed and validation bags in `options`.
using Learner =
    std::function<Fitted(Index number, const Fold& fold, const Bags& training, const TrainOptions& options)>;

using detail::with_role;

void require_usable(const Task& task, const Bags& bags, const std::vector<Fold>& folds) {
  std::vector<bool> tested(bags.size());
  for (const Fold& fold : folds) {
    require(fold.roles.size() == bags.size(), "fold {} has {} roles for {} bags", fold.name,
            fold.roles.size(), bags.size());
    require_separate(bags, fold);
    Bags outcomes;
    for (const Index i : detail::positions_with(fold, Role::train)) {
      outcomes.push_back(detail::outcome_of(bags[i]));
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
      if (task.name() != "classification") task.objective(outcomes, 1, {});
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

void add_statistics(CvResult& result, const Task& task, const Bags& bags,
                    const std::vector<detail::BagSummary>& summaries, std::uint64_t seed) {
  Index outputs = 0;
  for (CvResult::Repeat& repeat : result.repeats) repeat.metrics = evaluate(task, bags, repeat.predictions);
  for (CvResult::Part& part : result.parts) {
    const std::vector<Prediction> own =
        with_role(result.repeats[part.repeat].predictions, part.fold, Role::test);
    part.metrics = evaluate(task, with_role(bags, part.fold, Role::test), own);
    outputs = std::ssize(own[0].logits);
  }
  const Estimate estimate = evaluate_with_intervals(task, bags, result.predictions(), seed);
  std::tie(result.mean, result.low, result.high) = std::tie(estimate.mean, estimate.low, estimate.high);
  const RepeatedPredictions linear =
      detail::predict_linearly(task, bags, detail::means_and_maxima(summaries), outputs, result.splits());
  result.size_baseline =
      detail::mean_metrics(task, bags, detail::predict_from_size(task, bags, outputs, result.splits()));
  result.linear_baseline = detail::mean_metrics(task, bags, linear);
  result.gain = evaluate_difference(task, bags, result.predictions(), linear, seed);
}

/// `in_turn`, if given, is held from before a fold's model is made until it has predicted.
CvResult run_folds(const Bags& bags, const std::vector<detail::BagSummary>& summaries, const Learner& learn,
                   const TrainOptions& training, const CvOptions& options, detail::Fingerprint made_from,
                   std::mutex* in_turn = nullptr) {
  const Task& task = detail::task_in(training);
  CvResult result;
  for (const std::vector<Fold>& folds : detail::splits_for(task, bags, options, training.seed)) {
    for (const Fold& fold : folds) result.parts.push_back({int(result.repeats.size()), fold});
    result.repeats.push_back({std::vector<int>(bags.size(), -1), std::vector<Prediction>(bags.size()), {}});
  }
  made_from.facts["folds"] = detail::fingerprint_of(result.splits());
  if (!options.jobs.folder.empty()) made_from.add_data(bags);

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
    const Fitted fitted = learn(number, fold, with_role(bags, fold, Role::train), own);
    return detail::pack_fold(fitted,
                             predict(*fitted.model.network, with_role(bags, fold, Role::test), own.chunk),
                             explains[number]);
  };
  const auto packed = detail::run_jobs(std::ssize(result.parts), job, options.jobs, made_from);
  if (!packed) return {};

  std::vector<int> folds_so_far(result.repeats.size());
  for (std::size_t number = 0; number < packed->size(); ++number) {
    CvResult::Part& part = result.parts[number];
    detail::unpack_fold((*packed)[number], bags, folds_so_far[part.repeat]++, part,
                        result.repeats[part.repeat]);
  }
  add_statistics(result, task, bags, summaries, training.seed);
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

std::vector<std::vector<Fold>> detail::splits_for(const Task& task, const Bags& bags,
                                                  const CvOptions& options, std::uint64_t seed) {
  require(options.repeats >= 1, "cross-validation needs at least one repeat");
  Splits splits = options.splits;
  if (splits.empty() && options.fixed_folds.empty())
    splits = random_splits(bags, options.folds, options.repeats, seed);
  if (splits.empty()) {
    const std::set<int> used(options.fixed_folds.begin(), options.fixed_folds.end());
    require(options.fixed_folds.size() == bags.size() && options.folds >= 2 &&
                std::ssize(used) == options.folds && *used.begin() == 0 &&
                *used.rbegin() == options.folds - 1,
            "the folds must give each bag a number from 0 to {}, and use them all", options.folds - 1);
    splits.assign(options.repeats, as_folds(options.fixed_folds, options.folds));
  }
  for (const std::vector<Fold>& folds : splits) require_usable(task, bags, folds);
  return splits;
}

CvResult cross_validate(const Bags& bags, const std::function<std::unique_ptr<Model>()>& factory,
                        const TrainOptions& training, const CvOptions& options) {
  require_fit_for_folds(bags, training);
  require(options.models.empty(),
          "only cross_validate_recipe can keep the models: a file needs their architecture");
  const detail::UseGenerator fixed((Random()));
  const std::unique_ptr<Model> first = factory();
  const NamedTensors first_weights = first->state();
  const bool shares_parts = detail::ModuleInternals::overlap(*first, *factory());
  detail::Fingerprint made_from;
  made_from.add_options(training);
  if (!options.jobs.folder.empty()) made_from.add_new_model(*first, bags, training);

  const auto learn = [&](Index, const Fold&, const Bags& own_bags, const TrainOptions& own) {
    if (shares_parts) first->load_state(first_weights);
    Fitted fitted{{{}, factory()}};
    fitted.history = fit(*fitted.model.network, own_bags, own);
    return fitted;
  };
  std::mutex in_turn;
  CvResult result = run_folds(bags, detail::summarise_bags(bags), learn, training, options, made_from,
                              shares_parts ? &in_turn : nullptr);
  first->load_state(first_weights);
  return result;
}

CvResult cross_validate_recipe(const Dataset& data, const Recipe& recipe, const CvOptions& options) {
  require_fit_for_folds(data.bags, recipe.training);
  const std::vector<detail::BagSummary> summaries = detail::summarise_bags(data.bags);
  detail::Fingerprint made_from;
  if (!options.jobs.folder.empty()) detail::add_recipe(made_from, recipe, data.bags);
  if (!options.models.empty()) std::filesystem::create_directories(options.models);

  const auto learn = [&](Index number, const Fold& fold, const Bags& own_bags, const TrainOptions& own) {
    Recipe own_recipe = recipe;
    own_recipe.training = own;
    for (Recipe& candidate : own_recipe.candidates) {
      candidate.training.validation_bags = own.validation_bags;
      candidate.training.on_warning = own.on_warning;
    }
    std::vector<detail::BagSummary> seen = with_role(summaries, fold, Role::train);
    for (const detail::BagSummary& summary : with_role(summaries, fold, Role::validation))
      seen.push_back(summary);
    return detail::fit_recipe({own_bags, data.classes, data.feature_names, data.task, data.imaging},
                              own_recipe, detail::provenance_of(seen), {},
                              options.models.empty() ? "" : detail::fold_model_file(options.models, number));
  };
  return run_folds(data.bags, summaries, learn, recipe.training, options, made_from);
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
