#include <milgrad/apps/study/fit_recipe.hpp>

#include <numeric>
#include <set>

#include <milgrad/apps/study/calibration.hpp>
#include <milgrad/apps/study/intervals.hpp>
#include <milgrad/apps/study/kernel_model.hpp>
#include <milgrad/apps/study/members.hpp>
#include <milgrad/apps/study/runs/identity.hpp>
#include <milgrad/apps/study/settings.hpp>

namespace milgrad {
namespace {

using namespace app;

/// For work that takes from one share of the whole to another.
Store::OnStep part_of(const Store::OnStep& on_step, double from, double to) {
  if (!on_step) return nullptr;
  return [=](double share) { on_step(from + share * (to - from)); };
}

void make_ensemble(Fitted& fitted, const std::vector<Member>& members, const std::vector<double>& shares) {
  for (const Member& member : members) fitted.model.members.push_back(member.recipe->architecture);
  fitted.model.architecture = fitted.model.members[0];
  fitted.model.network = std::make_shared<Ensemble>(mapped(members, &Member::network), shares);
  fitted.history = members[0].history;
}

/// A bag with one wild feature gets a logit beyond any that its model gave in training. A few of those would
/// flatten the slope for all, so they are brought back to that range.
void tame_wild_logits(std::vector<Member>& members, const Bags& bags) {
  parallel_jobs(std::ssize(members), [&](Index m) {
    if (!members[m].logits.defined()) return;
    const Tensor known = trained_logits(members[m], bags);
    members[m].logits = clamp(members[m].logits, min(known).item(), max(known).item());
  });
}

/// `logits` are out of fold.
Calibration calibration_for(const Recipe& recipe, const Bags& bags, const Tensor& logits) {
  const Calibration calibration = fit_calibration(bags, as_predictions(logits));
  return recipe.holds_probabilities ? keeping_decisions(calibration, logits) : calibration;
}

/// The inner folds' models are themselves the members, so nothing is trained twice.
void blend_candidates(Fitted& fitted, const Dataset& data, const Recipe& recipe, Store& store) {
  const Bags& bags = data.bags;
  const std::vector<Fold> folds = inner_folds_of(data, recipe, recipe.members);
  require(!folds.empty(), "a blend of candidates needs training bags of at least two patients");
  std::vector<Member> members;
  for (const Recipe& candidate : recipe.candidates) {
    for (const Fold& fold : folds) members.push_back({&candidate, fold});
  }
  train_members(members, bags, recipe.training.seed, store, recipe.training.on_step);
  if (data.has_classes() && recipe.holds_probabilities) tame_wild_logits(members, bags);

  // The candidates are brought to one scale, on which 0 is where the training's own loss would decide.
  const bool is_balanced = recipe.training.class_weights && recipe.holds_probabilities;
  const Objective objective = task_of(data)->objective(bags, members[0].logits.size(1), {is_balanced});
  std::vector<Tensor> logits;
  for (const Recipe& candidate : recipe.candidates) {
    logits.push_back(out_of_fold(members, candidate));
    if (!data.has_classes()) continue;
    const Calibration own = fit_slope(objective, bags, logits.back());
    logits.back() = calibrated(logits.back(), own);
    for (const Member& member : members) {
      if (member.recipe == &candidate) member.network->calibration = own;
    }
  }

  // The networks are much alike, so the kernel model starts with as much say as all of them together.
  const auto prior_of = [&](const Recipe& candidate) {
    return candidate.architecture.model == kernel_model ? std::max(1.0, double(recipe.candidates.size()) - 1)
                                                        : 1.0;
  };
  fitted.shares = blend_shares(objective, bags, logits, mapped(recipe.candidates, prior_of));
  const auto share_of = [&](const Member& member) {
    return fitted.shares[member.recipe - recipe.candidates.data()] / double(folds.size());
  };
  std::erase_if(members, [&](const Member& member) { return share_of(member) == 0; });
  make_ensemble(fitted, members, mapped(members, share_of));
  if (!recipe.calibrate && recipe.sensitivity == 0) return;

  Tensor blend = 0 * logits[0];
  for (std::size_t c = 0; c < logits.size(); ++c) blend += fitted.shares[c] * logits[c];
  Calibration& calibration = fitted.model.network->calibration;
  calibration = calibration_for(recipe, bags, blend);
  if (recipe.sensitivity > 0)
    calibration.threshold =
        threshold_for(recipe.sensitivity, labels_by_patient(data), calibrated(blend, calibration));
}

/// If training breaks off, the store has the best model so far.
void fit_single(Fitted& fitted, const Bags& bags, const Recipe& recipe, Store& store,
                const Store::OnStep& on_step) {
  const UseGenerator own_numbers((Random(recipe.training.seed)));
  fitted.model.network = network_for(recipe);
  Trained<Model> so_far = fitted.model;
  so_far.origin = {.is_finished = false, .awaits_calibration = recipe.calibrate || recipe.sensitivity > 0};
  bool has_an_epoch = false;

  TrainOptions options = recipe.training;
  options.on_step = on_step;
  options.on_epoch = [&](const Epoch& epoch) {
    has_an_epoch = true;
    if (recipe.watch) recipe.watch(*fitted.model.network, epoch.number);
    if (recipe.training.on_epoch) recipe.training.on_epoch(epoch);
  };
  if (store.has_folder()) {
    options.resume_from = store.checkpoint();
    options.on_checkpoint = [&](const Checkpoint& checkpoint) {
      store.save(checkpoint);
      store.save(so_far);
      if (recipe.training.on_checkpoint) recipe.training.on_checkpoint(checkpoint);
    };
  }
  try {
    fitted.history = fit(*fitted.model.network, bags, options);
  } catch (const Diverged&) {
    if (has_an_epoch) store.save(so_far);
    throw;
  }
}

/// Each model has an offset and a scale of its own, so one's threshold does not hold for another. This moves
/// the members' logits to those of `model`, as each shows on the bags that it was trained on.
void rescale_to(const Member& whole, std::vector<Member>& members, const Bags& bags) {
  const auto offset_and_scale = [&](const Member& member) {
    const Tensor logits = trained_logits(member, bags);
    const std::vector<int> labels = with_role(labels_of(bags), member.fold, Role::train);
    const auto positives = positions_where(labels.size(), [&](Index i) { return labels[i] == 1; });
    const double offset = mean(positives.empty() ? logits : index_select(logits, 0, positives)).item();
    return std::pair(offset, std::sqrt(mean(pow(logits - mean(logits), 2)).item()) + 1e-9);
  };
  const auto [centre, scale] = offset_and_scale(whole);
  for (Member& member : members) {
    if (!member.logits.defined()) continue;
    const auto [own_centre, own_scale] = offset_and_scale(member);
    member.logits = (member.logits - own_centre) * (scale / own_scale) + centre;
  }
}

/// Members that train on all the bags. A calibration comes from further ones, which are then dropped.
void fit_members(Fitted& fitted, const Dataset& data, const Recipe& recipe, Store& store) {
  const Bags& bags = data.bags;
  const Fold all_train{"", std::vector(bags.size(), Role::train)};
  const bool is_single = recipe.members == 1;
  std::vector<Member> members(is_single ? 0 : recipe.members, {&recipe, all_train});
  const std::vector<Fold> folds =
      inner_folds_of(data, recipe, recipe.calibrate || recipe.sensitivity > 0 ? 1 : 0);
  require(recipe.sensitivity == 0 || !folds.empty(),
          "a sensitivity needs training bags of at least two patients");
  for (const Fold& fold : folds) members.push_back({&recipe, fold});

  const double members_share = is_single ? 1 - 1 / std::max(1.0, double(folds.size())) : 1;
  const Store::OnStep& on_step = recipe.training.on_step;
  train_members(members, bags, recipe.training.seed, store, part_of(on_step, 0, members_share));
  if (is_single)
    fit_single(fitted, bags, recipe, store, part_of(on_step, members_share, 1));
  else
    make_ensemble(fitted, {members.begin(), members.begin() + recipe.members}, {});
  if (folds.empty()) return;

  std::vector<Member> tamed = members;
  if (recipe.holds_probabilities) tame_wild_logits(tamed, bags);
  Calibration calibration = calibration_for(recipe, bags, out_of_fold(tamed, recipe));
  if (recipe.sensitivity > 0) {
    rescale_to({&recipe, all_train, fitted.model.network}, members, bags);
    calibration.threshold = threshold_for(recipe.sensitivity, labels_by_patient(data),
                                          calibrated(out_of_fold(members, recipe), calibration));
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

Fitted app::fit_in(Store& store, const Dataset& given_data, const Recipe& given) {
  require(given.members >= 1 && store.options().shards == 1,
          "a recipe needs at least one member, and cannot be sharded");
  require(given_data.has_classes() || (!given.calibrate && given.sensitivity == 0),
          "a calibration and a sensitivity are for classes, not for {}", given_data.task);
  require(given.sensitivity == 0 || given_data.classes.size() == 2,
          "a sensitivity is for two classes, not {}", given_data.classes.size());
  Dataset data = given_data;
  data.bags = summarised(data.bags);
  Recipe recipe = given;
  recipe.training.validation_bags = summarised(recipe.training.validation_bags);
  recipe = with_candidates_resolved(recipe);

  Fitted fitted{{.architecture = recipe.architecture,
                 .network = nullptr,
                 .classes = data.has_classes() ? data.classes : std::vector<std::string>(),
                 .feature_names = data.feature_names,
                 .task = data.task,
                 .imaging = data.imaging,
                 .provenance = provenance_after(recipe, data),
                 .schema = data.schema,
                 .encoder = recipe.encoder}};
  if (recipe.candidates.empty())
    fit_members(fitted, data, recipe, store);
  else
    blend_candidates(fitted, data, recipe, store);
  fitted.model.network->eval();
  store.save(fitted.model);
  return fitted;
}

Fitted fit_recipe(const Dataset& given, const Recipe& recipe, const JobOptions& jobs,
                  const std::filesystem::path& model_file) {
  require(!given.bags.empty(), "there are no bags");
  Dataset data = given;
  data.bags = summarised(data.bags);
  Store store(jobs);
  if (store.has_folder())
    store.begin(identity_of({.goal = Plan::Goal::train, .recipe = recipe}, data, {}, {}));
  Fitted fitted = fit_in(store, data, recipe);
  if (!model_file.empty()) save_trained(model_file, fitted.model);
  return fitted;
}

std::unique_ptr<Model> app::network_for(const Recipe& recipe) {
  std::unique_ptr<Model> network = build_model(recipe.architecture);
  if (recipe.start) {
    require(recipe.start->members.empty(), "training cannot start from an ensemble");
    network->load_state(recipe.start->network->state());
    network->calibration = {};  // it was of the weights as they were
  }
  if (recipe.normalization && recipe.architecture.model != kernel_model)
    network->normalization = recipe.normalization;
  return network;
}

}  // namespace milgrad
