#include <milgrad/apps/study/members.hpp>

#include <milgrad/apps/study/intervals.hpp>
#include <milgrad/apps/study/kernel_model.hpp>
#include <milgrad/apps/study/runs/stored_file.hpp>

namespace milgrad::app {
namespace {

NamedTensors train_member(const Member& member, const Bags& bags, const TrainOptions& options) {
  const Bags training = with_role(bags, member.fold, Role::train),
             test = with_role(bags, member.fold, Role::test);
  const UseGenerator own_numbers((Random(options.seed)));
  const std::unique_ptr<Model> network = network_for(*member.recipe);
  NamedTensors result;
  if (auto* kernel = dynamic_cast<KernelModel*>(network.get())) {
    const Index outputs = member.recipe->architecture.outputs();
    kernel->fit(statistics_of(training), training,
                options.task->objective(training, outputs, {options.class_weights}));
  } else {
    result["history"] = as_table(fit(*network, training, options));
  }
  for (const auto& [name, tensor] : network->state()) result["state." + name] = tensor;
  if (!test.empty()) result["logits"] = logits_of(predict(*network, test, options.chunk));
  return result;
}

}  // namespace

/// Training bags that are all of one site are still cut by their patients.
std::vector<Fold> inner_folds_of(const Dataset& data, const Recipe& recipe, int repeats) {
  const Bags bags = groups_of(data.bags).size() > 1 ? data.bags : labels_by_patient(data);
  const int count = int(std::min<Index>(recipe.inner_folds, std::ssize(groups_of(bags))));
  std::vector<Fold> all;
  for (int repeat = 0; repeat < repeats && count > 1; ++repeat) {
    const std::uint64_t seed = Random(recipe.training.seed, repeat + (1 << 29)).bits();
    std::ranges::copy(as_folds(stratified_folds(bags, count, seed), count), std::back_inserter(all));
  }
  return all;
}

void train_members(std::vector<Member>& members, const Bags& bags, std::uint64_t seed, Store& store,
                   const Store::OnStep& on_step) {
  const auto job = [&](Index m, const Store::OnStep& own_step) {
    TrainOptions options = members[m].recipe->training;
    options.seed = Random(seed, m + (1 << 30)).bits();
    options.resume_from.reset();
    options.on_step = own_step;
    options.on_epoch = nullptr;
    options.on_checkpoint = nullptr;
    if (m > 0) options.on_warning = [](const std::string&) {};  // the first has told them
    return train_member(members[m], bags, options);
  };
  std::vector<NamedTensors> results = store.run_jobs(std::ssize(members), job, on_step).value();
  const UseGenerator untouched((Random()));
  for (std::size_t m = 0; m < members.size(); ++m) {
    members[m].network = build_model(members[m].recipe->architecture);
    members[m].network->load_state(named_under("state.", results[m]));
    if (results[m].contains("history")) members[m].history = as_history(results[m].at("history"));
    members[m].logits = results[m]["logits"];
  }
}

Tensor out_of_fold(const std::vector<Member>& members, const Recipe& recipe) {
  const Index bags = std::ssize(members.back().fold.roles);
  Tensor totals = Tensor::zeros({bags, members.back().logits.size(1)}, DType::float64);
  Index tests = 0;
  for (const Member& member : members) {
    if (member.recipe != &recipe) continue;
    const std::vector<Index> tested = positions_with(member.fold, Role::test);
    for (Index row = 0; row < std::ssize(tested); ++row) {
      Tensor total = totals[tested[row]];
      total += member.logits[row];
    }
    tests += std::ssize(tested);
  }
  if (!all_finite(totals))
    throw Diverged("an inner fold's model predicts NaN or infinity; try a lower learning rate");
  return totals * (double(bags) / double(tests));
}

Tensor trained_logits(const Member& member, const Bags& bags) {
  return logits_of(
      predict(*member.network, with_role(bags, member.fold, Role::train), member.recipe->training.chunk));
}

}  // namespace milgrad::app
