#include <milgrad/apps/study/fit_recipe.hpp>

#include <set>

#include <milgrad/apps/study/calibration.hpp>
#include <milgrad/apps/study/runs/recipe_description.hpp>
#include <milgrad/apps/study/settings.hpp>
#include <milgrad/nn/training/checkpoint.hpp>
#include <milgrad/nn/training/preparation.hpp>
#include <milgrad/nn/training/stored_file.hpp>

namespace milgrad {
namespace {

using detail::with_role;

constexpr int inner_folds = 5;

/// One training run: of a recipe, on the training bags of a fold.
struct Member {
  const Recipe* recipe;
  Fold fold;

  std::shared_ptr<Model> network = nullptr;
  History history = {};
  Tensor logits = {};  // [test bags, outputs]; undefined if the fold has none
};

NamedTensors train_member(const Member& member, const Bags& bags, std::uint64_t seed, bool tells_warnings) {
  const Bags training = with_role(bags, member.fold, Role::train),
             test = with_role(bags, member.fold, Role::test);
  TrainOptions options = member.recipe->training;
  options.seed = seed;
  options.checkpoint.clear();
  options.on_step = nullptr, options.on_epoch = nullptr, options.on_checkpoint = nullptr;
  if (!tells_warnings) options.on_warning = [](const std::string&) {};
  const UseGenerator own_numbers((Random(seed)));
  const std::unique_ptr<Model> network = detail::network_for(*member.recipe);
  NamedTensors result = {{"history", detail::as_table(fit(*network, training, options))}};
  for (const auto& [name, tensor] : network->state()) result["state." + name] = tensor;
  if (!test.empty()) result["logits"] = logits_of(predict(*network, test, options.chunk));
  return result;
}

void train_members(std::vector<Member>& members, const Bags& bags, const Recipe& recipe,
                   const JobOptions& jobs) {
  const auto run = jobs.folder.empty() ? std::nullopt : std::optional(detail::describe_run(recipe, bags));
  const auto job = [&](Index m) {
    return train_member(members[m], bags, Random(recipe.training.seed, m + (1 << 30)).bits(), m == 0);
  };
  std::vector<NamedTensors> results =
      detail::run_jobs(std::ssize(members), job, jobs, run ? &*run : nullptr).value();
  const UseGenerator untouched((Random()));
  for (std::size_t m = 0; m < members.size(); ++m) {
    members[m].network = build_model(members[m].recipe->architecture);
    members[m].network->load_state(detail::named_under("state.", results[m]));
    members[m].history = detail::as_history(results[m].at("history"));
    members[m].logits = results[m]["logits"];
  }
}

/// A member for each fold of each repeat. Every recipe gets the same folds.
void add_inner_folds(std::vector<Member>& members, const Recipe& recipe, const Bags& bags, int repeats,
                     std::uint64_t seed) {
  const int count = int(std::min<Index>(inner_folds, std::ssize(groups_of(bags))));
  require(count >= 2,
          "a cross-validation inside the training bags needs at least two of them, or two groups");
  for (int repeat = 0; repeat < repeats; ++repeat) {
    const std::vector<int> folds = stratified_folds(bags, count, Random(seed, repeat + (1 << 29)).bits());
    for (const Fold& fold : detail::as_folds(folds, count)) members.push_back({&recipe, fold});
  }
}

/// Each bag's mean prediction by those of the recipe's members that were tested on it.
std::vector<Prediction> out_of_fold(const std::vector<Member>& members, const Recipe& recipe, Index bags) {
  const Tensor totals = Tensor::zeros({bags, members.back().logits.size(1)}, DType::float64);
  double tests = 0;
  for (const Member& member : members) {
    const std::vector<Index> tested = detail::positions_with(member.fold, Role::test);
    for (Index row = 0; member.recipe == &recipe && row < std::ssize(tested); ++row, ++tests) {
      Tensor total = slice(totals, 0, tested[row], tested[row] + 1);
      total += slice(member.logits, 0, row, row + 1);
    }
  }
  if (!all_finite(totals))
    throw Diverged("an inner fold's model predicts NaN or infinity; try a lower learning rate");
  return detail::as_predictions(totals * (double(bags) / tests));
}

void make_ensemble(Fitted& fitted, const std::vector<Member>& members, const std::vector<double>& shares) {
  for (const Member& member : members) fitted.model.members.push_back(member.recipe->architecture);
  fitted.model.architecture = fitted.model.members[0];
  fitted.model.network = std::make_shared<Ensemble>(detail::mapped(members, &Member::network), shares);
  fitted.history = members[0].history;
}

/// The inner folds' models are themselves the members, so nothing is trained twice.
void blend_candidates(Fitted& fitted, const Bags& bags, const Recipe& recipe, const JobOptions& jobs) {
  std::vector<Member> members;
  for (const Recipe& candidate : recipe.candidates)
    add_inner_folds(members, candidate, bags, recipe.members, recipe.training.seed);
  train_members(members, bags, recipe, jobs);

  const bool has_classes = outcome_of(fitted.model.task) == Outcome::classes;
  std::vector<std::vector<Prediction>> predictions;
  for (const Recipe& candidate : recipe.candidates) {
    predictions.push_back(out_of_fold(members, candidate, std::ssize(bags)));
    if (!has_classes) continue;
    const Calibration own = fit_calibration(bags, predictions.back());
    predictions.back() = detail::calibrated(predictions.back(), own);
    for (const Member& member : members) {
      if (member.recipe == &candidate) member.network->calibration = own;
    }
  }
  const Objective objective = detail::task_in(recipe.training).objective(bags, members[0].logits.size(1), {});
  fitted.shares = detail::blend_shares(objective, bags, predictions);

  const double each = double(members.size()) / double(recipe.candidates.size());
  const auto share_of = [&](const Member& member) {
    return fitted.shares[member.recipe - recipe.candidates.data()] / each;
  };
  std::erase_if(members, [&](const Member& member) { return share_of(member) == 0; });
  make_ensemble(fitted, members, detail::mapped(members, share_of));
  if (!has_classes) return;
  Tensor blend = 0 * logits_of(predictions[0]);
  for (std::size_t c = 0; c < predictions.size(); ++c) blend += fitted.shares[c] * logits_of(predictions[c]);
  fitted.model.network->calibration =
      fit_calibration(bags, detail::as_predictions(blend), recipe.sensitivity);
}

void fit_single(Fitted& fitted, const Bags& bags, const Recipe& recipe,
                const std::filesystem::path& model_file) {
  const UseGenerator own_numbers((Random(recipe.training.seed)));
  fitted.model.network = detail::network_for(recipe);
  TrainOptions options = recipe.training;
  options.on_checkpoint = [&] {
    Trained<Model> so_far = fitted.model;
    so_far.origin.is_finished = false;
    if (!model_file.empty()) save_trained(model_file, so_far);
    if (recipe.training.on_checkpoint) recipe.training.on_checkpoint();
  };
  options.on_epoch = [&](const Epoch& epoch) {
    if (recipe.watch) recipe.watch(*fitted.model.network, epoch.number);
    if (recipe.training.on_epoch) recipe.training.on_epoch(epoch);
  };
  fitted.history = fit(*fitted.model.network, bags, options);
}

/// Each model has an offset and a scale of its own, so one's threshold does not hold for another. This moves
/// the members' logits to those of `model`, as each shows on the bags that it was trained on.
void rescale_to(Model& model, std::vector<Member>& members, const Bags& bags, Index chunk) {
  const auto offset_and_scale = [&](Model& network, const Bags& trained_on) {
    const Tensor logits = logits_of(predict(network, trained_on, chunk));
    const auto positives =
        detail::positions_where(trained_on.size(), [&](Index i) { return trained_on[i].label == 1; });
    const double offset = mean(positives.empty() ? logits : index_select(logits, 0, positives)).item();
    return std::pair(offset, std::sqrt(var(logits, {}, false, 0).item()) + 1e-9);
  };
  const auto [centre, scale] = offset_and_scale(model, bags);
  for (Member& member : members) {
    if (!member.logits.defined()) continue;
    const auto [own_centre, own_scale] =
        offset_and_scale(*member.network, with_role(bags, member.fold, Role::train));
    member.logits = (member.logits - own_centre) * (scale / own_scale) + centre;
  }
}

/// Members that train on all the bags. A calibration comes from further ones, which are then dropped.
void fit_members(Fitted& fitted, const Bags& bags, const Recipe& recipe, const JobOptions& jobs,
                 const std::filesystem::path& model_file) {
  const bool calibrates = recipe.calibrate || recipe.sensitivity > 0;
  const Fold all_train{"", std::vector(bags.size(), Role::train)};
  std::vector<Member> members(recipe.members > 1 ? recipe.members : 0, {&recipe, all_train});
  if (calibrates) add_inner_folds(members, recipe, bags, 1, recipe.training.seed);
  if (!members.empty()) train_members(members, bags, recipe, jobs);
  if (recipe.members == 1) fit_single(fitted, bags, recipe, model_file);
  if (recipe.members > 1) make_ensemble(fitted, {members.begin(), members.begin() + recipe.members}, {});
  if (!calibrates) return;
  const auto held_out = [&] { return out_of_fold(members, recipe, std::ssize(bags)); };
  Calibration calibration = fit_calibration(bags, held_out(), recipe.sensitivity);
  if (recipe.sensitivity > 0) {
    rescale_to(*fitted.model.network, members, bags, recipe.training.chunk);
    calibration.threshold =
        detail::threshold_for(recipe.sensitivity, bags, detail::calibrated(held_out(), calibration));
  }
  fitted.model.network->calibration = calibration;
}

void add_hashes(std::vector<std::uint64_t>& own, const std::vector<std::uint64_t>& more) {
  std::set<std::uint64_t> all(own.begin(), own.end());
  all.insert(more.begin(), more.end());
  own.assign(all.begin(), all.end());
}

/// Of the training and validation bags, and of those that any model to start from has seen.
Provenance provenance_after(const Recipe& recipe, Dataset seen) {
  seen.bags.insert(seen.bags.end(), recipe.training.validation_bags.begin(),
                   recipe.training.validation_bags.end());
  Provenance known = provenance_of(seen);
  for (const Recipe& used : recipe.candidates.empty() ? std::vector{recipe} : recipe.candidates) {
    if (!used.start) continue;
    add_hashes(known.bags, used.start->provenance.bags);
    add_hashes(known.patients, used.start->provenance.patients);
  }
  return known;
}

}  // namespace

Fitted fit_recipe(const Dataset& data, const Recipe& given, const JobOptions& jobs,
                  const std::filesystem::path& model_file) {
  Recipe recipe = given;
  detail::split_for_training(data.bags, recipe.training);  // for its checks
  const Bags bags = summarised(data.bags);
  recipe.training.validation_bags = summarised(recipe.training.validation_bags);
  recipe = detail::with_candidates_resolved(recipe);
  require(recipe.members >= 1 && jobs.shards == 1,
          "a recipe needs at least one member, and cannot be sharded");
  require(data.has_classes() || (!recipe.calibrate && recipe.sensitivity == 0),
          "a calibration and a sensitivity are for classes, not for {}", data.task);
  require(recipe.sensitivity == 0 || data.classes.size() == 2, "a sensitivity is for two classes, not {}",
          data.classes.size());
  const std::string too_few = too_few_for_sensitivity(bags, recipe.sensitivity);
  if (!too_few.empty()) detail::warn_through(recipe.training, too_few);
  Fitted fitted{{.architecture = recipe.architecture,
                 .network = nullptr,
                 .classes = data.classes,
                 .feature_names = data.feature_names,
                 .task = data.task,
                 .imaging = data.imaging,
                 .provenance = provenance_after(recipe, data),
                 .schema = data.schema}};
  if (!data.has_classes()) fitted.model.classes.clear();
  recipe.candidates.empty() ? fit_members(fitted, bags, recipe, jobs, model_file)
                            : blend_candidates(fitted, bags, recipe, jobs);
  fitted.model.network->eval();
  if (!model_file.empty()) save_trained(model_file, fitted.model);
  return fitted;
}

std::unique_ptr<Model> detail::network_for(const Recipe& recipe) {
  std::unique_ptr<Model> network = build_model(recipe.architecture);
  if (recipe.start) {
    require(recipe.start->members.empty(), "training cannot start from an ensemble");
    network->load_state(recipe.start->network->state());
  }
  if (recipe.normalization) network->normalization = recipe.normalization;
  return network;
}

}  // namespace milgrad
