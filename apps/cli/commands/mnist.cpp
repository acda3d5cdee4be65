#include <milgrad/apps/cli/commands/commands.hpp>
#include <milgrad/apps/cli/commands/mnist_task.hpp>
#include <milgrad/apps/cli/findings.hpp>
#include <milgrad/apps/cli/training_plan.hpp>
#include <milgrad/apps/report/csv_files.hpp>
#include <milgrad/apps/report/explanation.hpp>

namespace milgrad::app {
namespace {

/// How well the weights find the targets in the positive bags. Training never saw these labels.
struct InstanceMetrics {
  std::optional<double> auc, hit_rate;
};

InstanceMetrics score_instances(const Bags& bags, const std::vector<Prediction>& predictions,
                                const std::string& target) {
  std::vector<double> weights;
  std::vector<bool> is_target;
  double positives = 0, hits = 0;
  for (std::size_t i = 0; i < bags.size(); ++i) {
    if (bags[i].label == 0 || !predictions[i].weights.defined()) continue;
    for (Index k = 0; k < bags[i].size(); ++k) {
      weights.push_back(predictions[i].weights.at({k}));
      is_target.push_back(bags[i].instance_names[k] == target);
    }
    positives += 1;
    hits += bags[i].instance_names[heaviest(predictions[i], 1)[0]] == target ? 1 : 0;
  }
  return {auc(weights, is_target), positives > 0 ? std::optional(hits / positives) : std::nullopt};
}

std::string first_positive_bag(const Bags& bags, const std::vector<Prediction>& predictions) {
  if (!predictions[0].weights.defined()) return "";
  const std::size_t i =
      (std::find_if(bags.begin(), bags.end(), [](const Bag& bag) { return bag.label == 1; }) - bags.begin()) %
      bags.size();
  return fmt::format(
      "\nTest bag {} has label {}, and probability {:.3f}. Under each image: [true label] and weight.\n{}\n",
      bags[i].id, bags[i].label, predictions[i].probabilities()[1], draw_bag(bags[i], predictions[i]));
}

}  // namespace

void run_mnist(const Flags& flags) {
  const std::optional<Trained<Model>> init = load_init(flags);
  const Mnist images = load_images(flags);
  const auto [train, test] = sample_bags(images, flags.bags, flags.test_bags, flags.seed);
  Recipe recipe = recipe_from(flags, train, init);
  if (!init || !init->takes_raw_inputs) recipe.normalization = mnist_normalization();
  for (Recipe& candidate : recipe.candidates) candidate.normalization = recipe.normalization;
  Json settings = {{"dataset", images.name},
                   {"sampler", flags.bags.balanced ? "balanced" : "natural"},
                   {"target_number", flags.bags.target},
                   {"mean_bag_length", flags.bags.mean_length},
                   {"std_bag_length", flags.bags.length_deviation},
                   {"num_bags_train", flags.bags.count},
                   {"num_bags_test", flags.test_bags}};
  settings.update(settings_of(recipe));
  const RunFolder folder(flags, settings);
  inform(fmt::format("Training on {}: {}", dataset_title(images), describe(train)));

  const Progress clock;
  const auto [model, history, shares] = train_in(folder, train, recipe);
  const double seconds = clock.seconds();
  const std::vector<Prediction> predictions = predict(*model.network, test.bags);
  const Metrics metrics = evaluate(predictions, labels_of(test.bags));
  const std::string target = std::to_string(flags.bags.target);
  const InstanceMetrics instances = score_instances(test.bags, predictions, target);

  Findings findings(
      flags, folder, fmt::format("Bags of {}", dataset_title(images)),
      fmt::format("A bag is positive if any of its images has label {}. The {} model was trained "
                  "on {} bags, with bag labels only, and tested on {} bags of other images.",
                  target, model.architecture.model, train.bags.size(), test.bags.size()));
  if (!images.notice.empty()) findings.report.notice(images.notice);
  findings.results = {{"dataset", images.name},
                      {"test", as_json(metrics)},
                      {"kept_epoch", history.kept_epoch},
                      {"train_seconds", seconds}};
  findings.results["test"].update(
      {{"instance_auc", as_json(instances.auc)}, {"key_instance_hit_rate", as_json(instances.hit_rate)}});
  findings.summary =
      fmt::format("{}Test on {}: {}\nIn positive bags: instance AUC {}, key-instance hit rate {}\n",
                  first_positive_bag(test.bags, predictions), dataset_title(images),
                  describe(Classification(), metrics), rounded(instances.auc), rounded(instances.hit_rate));
  findings.report.figure("test AUC", metrics.auc);
  findings.report.figure("test accuracy", metrics.accuracy,
                         "balanced: " + rounded(metrics.balanced_accuracy));
  findings.report.figure("test loss", metrics.loss);
  findings.report.figure("key-instance hit rate", instances.hit_rate,
                         "positive bags whose heaviest instance is a target");
  findings.tell_calibration(model);
  findings.tell_choices(recipe, {shares});
  findings.report.learning_curves(history);
  findings.explain(test, predictions, model.architecture.model, target);
  write_predictions(folder / "predictions.csv", test, predictions);
  findings.finish();
}

}  // namespace milgrad::app
