#include <milgrad/apps/study/cross_validation.hpp>

#include <mutex>
#include <set>

#include <milgrad/apps/study/runs/identity.hpp>
#include <milgrad/apps/study/runs/stored_file.hpp>

namespace milgrad {
namespace {

using namespace app;

/// Trains on the bags at these positions. `options` has the fold's seed and validation bags.
using Learner = std::function<Fitted(const std::vector<Index>& training, const TrainOptions& options)>;

const Task& task_in(const TrainOptions& options) {
  static const Classification classes;
  return options.task ? *options.task : classes;
}

/// One fold's results as tensors, with the bags one after another, so that they can be stored.
NamedTensors pack_fold(const Fitted& fitted, const std::vector<Prediction>& predictions,
                       bool with_explanations) {
  NamedTensors packed = {{"logits", logits_of(predictions)},
                         {"threshold", Tensor::full({}, predictions[0].threshold, DType::float64)}};
  if (!fitted.history.epochs.empty()) packed["history"] = as_table(fitted.history);
  if (const auto& range = predictions[0].range) {
    const auto raw = [](const Prediction& one) { return Prediction{one.raw_logits}; };
    packed["raw_logits"] = logits_of(mapped(predictions, raw));
    packed["range"] = Tensor::from({2}, {range->least, range->greatest}, DType::float64);
  }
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
    if (packed.contains("range")) {
      repeat.predictions[tested[row]].range = {packed.at("range").at({0}), packed.at("range").at({1})};
      repeat.predictions[tested[row]].raw_logits = packed.at("raw_logits")[row].to_vector();
    }
    instance += size;
  }
  if (packed.contains("history")) part.history = app::as_history(packed.at("history"));
  if (packed.contains("shares")) part.shares = packed.at("shares").to_vector();
}

/// Whether they are other than the stratified folds that the seed draws.
bool differ_by_design(const Splits& splits, const Bags& bags, std::uint64_t seed) {
  const Index folds = std::ssize(splits[0]);
  if (folds < 2) return false;
  return folds > std::ssize(groups_of(bags)) ||
         fingerprint_of(splits) != fingerprint_of(random_splits(bags, int(folds), int(splits.size()), seed));
}

/// `in_turn`, if given, is held from before a fold's model is made until it has predicted.
CvResult run_folds(Store& store, const Bags& bags, const Splits& splits, const TrainOptions& training,
                   const Learner& learn, bool keeps_models, std::mutex* in_turn = nullptr) {
  require(!training.resume_from && !training.on_checkpoint,
          "folds cannot share a checkpoint: to resume, give the jobs a folder");
  require(training.validation_bags.empty(),
          "folds cannot share validation bags: give each fold its own, in the splits");
  CvResult result;
  std::set<Index> tested, explaining;  // only the part that first tests a bag keeps its explanations
  for (const std::vector<Fold>& folds : splits) {
    for (const Fold& fold : folds) {
      for (const Index i : positions_with(fold, Role::test)) {
        if (tested.insert(i).second) explaining.insert(std::ssize(result.parts));
      }
      result.parts.push_back({int(result.repeats.size()), fold});
    }
    result.repeats.push_back({std::vector<int>(bags.size(), -1), std::vector<Prediction>(bags.size()), {}});
  }

  const auto job = [&](Index number, const Store::OnStep& on_step) {
    const Fold& fold = result.parts[number].fold;
    TrainOptions own = training;
    own.seed = Random(training.seed, ~std::uint64_t(number)).bits();
    own.validation_bags = with_role(bags, fold, Role::validation);
    own.on_step = on_step;
    if (number >= store.options().shards)
      own.on_warning = [](const std::string&) {};  // the first has told them
    const std::unique_lock turn =
        in_turn != nullptr ? std::unique_lock(*in_turn) : std::unique_lock<std::mutex>();
    const UseGenerator own_numbers((Random(own.seed)));
    Fitted fitted = learn(positions_with(fold, Role::train), own);
    fitted.model.origin = {.fold = number + 1, .folds = std::ssize(result.parts)};
    if (keeps_models) store.save(fitted.model);
    return pack_fold(fitted, predict(*fitted.model.network, with_role(bags, fold, Role::test), own.chunk),
                     explaining.contains(number));
  };
  const auto packed = store.run_jobs(std::ssize(result.parts), job, training.on_step, keeps_models);
  if (!packed) return {};

  std::vector<int> folds_so_far(result.repeats.size());
  for (std::size_t number = 0; number < packed->size(); ++number) {
    CvResult::Part& part = result.parts[number];
    unpack_fold((*packed)[number], bags, folds_so_far[part.repeat]++, part, result.repeats[part.repeat]);
  }
  add_statistics(result, task_in(training), bags, training.seed,
                 differ_by_design(splits, bags, training.seed));
  return result;
}

Learner learner_of(const Dataset& data, const Recipe& recipe) {
  return [&](const std::vector<Index>& training, const TrainOptions& options) {
    Recipe own = recipe;
    own.training = options;
    return fit_recipe(data.subset(training), own);
  };
}

Splits checked_splits(const Dataset& data, const TrainOptions& training, const CvOptions& options) {
  require(options.repeats >= 1, "cross-validation needs at least one repeat");
  Splits splits = options.splits.empty()
                      ? random_splits(data.bags, options.folds, options.repeats, training.seed)
                      : options.splits;
  for (const std::vector<Fold>& folds : options.splits) {
    for (const Fold& fold : folds) require_separate(data, fold);
  }
  require_testable(task_in(training), data.bags, splits);
  return splits;
}

}  // namespace

Splits app::random_splits(const Bags& bags, int folds, int repeats, std::uint64_t seed) {
  Splits splits(repeats);
  for (int r = 0; r < repeats; ++r)
    splits[r] = as_folds(stratified_folds(bags, folds, Random(seed, r).bits()), folds);
  return splits;
}

void app::require_testable(const Task& task, const Bags& bags, const Splits& splits) {
  for (const std::vector<Fold>& folds : splits) {
    std::set<Index> tested;
    for (const Fold& fold : folds) {
      const std::vector<Index> training = positions_with(fold, Role::train),
                               test = positions_with(fold, Role::test);
      require(!training.empty() && !test.empty(), "fold {} has no {} bags", fold.name,
              test.empty() ? "test" : "training");
      for (const Index i : test)
        require(tested.insert(i).second, "two folds of one repeat test bag '{}'", bags[i].id);
      try {
        if (task.outcome() != Outcome::classes) task.objective(picked(bags, training), 1, {});
      } catch (const Error& error) {
        fail("fold {}: {}", fold.name, error.what());
      }
    }
  }
}

CvResult cross_validate(const Bags& bags, const std::function<std::unique_ptr<Model>()>& factory,
                        const TrainOptions& training, const CvOptions& options) {
  require(options.models.empty(),
          "only cross_validate_recipe can keep the models: a file needs their architecture");
  const Dataset data{.bags = summarised(bags), .task = task_in(training).name()};
  const Splits splits = checked_splits(data, training, options);
  const UseGenerator fixed((Random()));
  const std::unique_ptr<Model> first = factory();
  const NamedTensors first_weights = first->state();
  const bool shares_parts = first->shares_parameters_with(*factory());

  Store store(options.jobs);
  if (store.has_folder()) {
    RunIdentity identity = identity_of(
        {.recipe = {{.model = "", .input = bags[0].instance_shape()}, training}}, data, splits, splits);
    identity.behaviour = behaviour_of(*first, bags[0].shape, training);
    store.begin(identity);
  }
  const auto learn = [&](const std::vector<Index>& positions, const TrainOptions& own) {
    if (shares_parts) first->load_state(first_weights);
    Fitted fitted{{{}, factory()}};
    fitted.history = fit(*fitted.model.network, picked(data.bags, positions), own);
    return fitted;
  };
  std::mutex in_turn;
  CvResult result =
      run_folds(store, data.bags, splits, training, learn, false, shares_parts ? &in_turn : nullptr);
  first->load_state(first_weights);
  return result;
}

CvResult app::cross_validate_in(Store& store, const Dataset& data, const Recipe& recipe,
                                const Splits& splits) {
  return run_folds(store, data.bags, splits, recipe.training, learner_of(data, recipe), true);
}

CvResult cross_validate_recipe(const Dataset& given, const Recipe& recipe, const CvOptions& options) {
  Dataset data = given;
  data.bags = summarised(data.bags);
  const Splits splits = checked_splits(data, recipe.training, options);
  Store store(options.jobs);
  store.begin(identity_of({.recipe = recipe}, data, splits, splits));
  const bool keeps_models = !options.models.empty();
  CvResult result =
      run_folds(store, data.bags, splits, recipe.training, learner_of(data, recipe), keeps_models);
  if (!keeps_models || result.repeats.empty()) return result;
  std::filesystem::create_directories(options.models);
  for (const Trained<Model>& model : store.models())
    save_trained(options.models / fmt::format("{}.safetensors", model.origin.fold), model);
  return result;
}

Splits CvResult::splits() const {
  Splits all(repeats.size());
  for (const Part& part : parts) all[part.repeat].push_back(part.fold);
  return all;
}

}  // namespace milgrad
