#include <milgrad/nn/training/fingerprint.hpp>

#include <nlohmann/json.hpp>

#include <milgrad/autograd/ops/arithmetic.hpp>
#include <milgrad/nn/training/chunks.hpp>
#include <milgrad/nn/training/preparation.hpp>
#include <milgrad/nn/training/probes.hpp>
#include <milgrad/nn/training/scaling.hpp>
#include <milgrad/nn/training/stored_file.hpp>
#include <milgrad/tensor/runtime/threads.hpp>

namespace milgrad::detail {

void Fingerprint::add_data(const Bags& bags) {
  std::vector<std::uint64_t> hashes(bags.size());
  kernels::parallel_jobs(std::ssize(bags), [&](Index i) {
    const UseGenerator own_numbers((Random(i)));  // a bag may be made up anew at each reading
    const Bag& bag = bags[i];
    hashes[i] = hash_bytes(fmt::format("{} {} {} {}", bag.group, bag.label, bag.target, bag.shape));
    for_each_chunk(bag, [&](const Tensor& chunk) { hashes[i] = hash_numbers(chunk, hashes[i]); });
  });
  facts["data"] += fmt::format("{:016x}", hash_bytes(fmt::format("{}", hashes)));
}

void Fingerprint::add_options(const TrainOptions& o) {
  const auto add = [&](const std::string& name, const auto&... values) {
    ((facts[name] += (facts[name].empty() ? "" : " ") + fmt::format("{}", values)), ...);
  };
  const Distortion& d = o.augmentation.distortion;
  // With a constant rate and no averaging, a longer run starts exactly as a shorter one.
  const bool may_grow = !o.checkpoint.empty() && !o.cosine_schedule && !o.schedule && o.averaging == 0;
  add("number of epochs", may_grow ? "any" : fmt::format("{}, patience {}", o.epochs, o.patience));
  add("optimiser", o.make_optimizer ? "its own" : o.optimizer, o.momentum);
  add("learning rate", o.lr, o.cosine_schedule, bool(o.schedule));
  add("weight decay", o.weight_decay);
  add("batch size", o.batch_size);
  add("loss", o.task ? o.task->name() : "classification", o.class_weights, o.label_smoothing);
  add("validation", o.validation, o.validation_bags.size());
  add("averaging", o.averaging);
  add("augmentation", d.degrees, d.scale, d.shear, d.shift, o.augmentation.redraw_negatives, o.max_instances);
  add("scaling", o.normalize, o.robust_scaling, o.quartile_scaling);
  add("gradient clipping", o.clip_norm);
  add("seed", o.seed);

  for (int step = 0; o.schedule && step < 16; ++step) behaviour.push_back(o.schedule(step / 16.0));
  if (!o.make_optimizer) return;
  const Variable weight = parameter(Tensor::ones({1, 1}));
  const std::unique_ptr<Optimizer> optimizer = o.make_optimizer({weight});
  for (const double gradient : {1.0, -3.0, 0.5}) {
    optimizer->zero_grad();
    (weight * gradient).backward();
    optimizer->step();
  }
  add("learning rate", optimizer->learning_rate);
  behaviour.push_back((weight.item() - 1) / std::max(optimizer->learning_rate, 1e-3));
}

void Fingerprint::add_model(Model& model, const Bags& bags, const TrainOptions& options) {
  std::string layout;
  for (const auto& [name, variable] : model.named_parameters())
    layout += fmt::format("{} {} {};", name, variable.shape(), variable.requires_grad());
  facts["model"] += fmt::format("{:016x}", hash_bytes(layout));

  const Trial trial(model);
  const NoGrad no_grad;
  const Bags sample = {sample_of(bags, options)};
  const Output output = run_whole(model, sample);
  const Objective objective = objective_of(options, bags, output.logits.size(1));
  for (const double number : digest(output)) behaviour.push_back(number);
  behaviour.push_back(loss_of(model, output, sample, objective).trained.item());
}

void Fingerprint::add_new_model(Model& model, const Bags& bags, const TrainOptions& options) {
  const UseGenerator fixed((Random()));
  if (options.normalize && !model.normalization)
    model.normalization = fit_normalization({sample_of(bags, options)});
  add_model(model, bags, options);
}

void Fingerprint::write_to(Safetensors& file) const {
  file.metadata["made_from"] = nlohmann::json(facts).dump();
  if (!behaviour.empty())
    file.tensors["behaviour"] = Tensor::from({std::ssize(behaviour)}, behaviour, DType::float64);
}

void Fingerprint::require_same_as(const Safetensors& file) const {
  if (!file.metadata.contains("made_from")) return;
  constexpr std::string_view remedy = "To start afresh, remove it or choose another place";
  const auto stored =
      nlohmann::json::parse(file.metadata.at("made_from")).get<std::map<std::string, std::string>>();
  for (const auto& [name, fact] : facts) {
    require(!stored.contains(name) || stored.at(name) == fact,
            "it is from another run, which differs in its {}. {}", name, remedy);
  }
  require(behaviour.empty() || !file.tensors.contains("behaviour") ||
              are_close(file.tensors.at("behaviour").to_vector(), behaviour, 1e-3),
          "it is from another run, which differs in its model, optimiser or schedule. {}", remedy);
}

std::string fingerprint_of(const std::vector<std::vector<Fold>>& splits) {
  std::uint64_t hash = 0;
  for (const std::vector<Fold>& folds : splits) {
    for (const Fold& fold : folds)
      hash = hash_bytes({reinterpret_cast<const char*>(fold.roles.data()), fold.roles.size()}, hash);
  }
  return fmt::format("{:016x}", hash);
}

}  // namespace milgrad::detail
