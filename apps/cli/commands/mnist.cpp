#include <milgrad/apps/cli/commands/commands.hpp>
#include <milgrad/apps/cli/commands/mnist_task.hpp>
#include <milgrad/apps/cli/training_plan.hpp>
#include <milgrad/apps/report/explanation.hpp>
#include <milgrad/apps/report/report.hpp>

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
    if (bags[i].label == 0) continue;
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
  const std::size_t i =
      (std::find_if(bags.begin(), bags.end(), [](const Bag& bag) { return bag.label == 1; }) - bags.begin()) %
      bags.size();
  return fmt::format(
      "\nTest bag {} has label {}, and probability {:.3f}. Under each image: [true label] and weight.\n{}\n",
      bags[i].id, bags[i].label, predictions[i].probabilities()[1], draw_bag(bags[i], predictions[i]));
}

}  // namespace

void run_mnist(const Flags& flags) {
  const std::optional<TrainedModel> init = load_init(flags);
  const Mnist images = load_images(flags);
  const auto [train, test] = sample_bags(images, flags.bags, flags.test_bags, flags.seed);
  TrainingPlan plan(flags, train, init);
  if (!init || !init->takes_raw_inputs) plan.normalization = mnist_normalization();
  Json settings = {{"dataset", images.name},
                   {"sampler", flags.bags.balanced ? "balanced" : "natural"},
                   {"target_number", flags.bags.target},
                   {"mean_bag_length", flags.bags.mean_length},
                   {"std_bag_length", flags.bags.length_deviation},
                   {"num_bags_train", flags.bags.count},
                   {"num_bags_test", flags.test_bags}};
  settings.update(plan.settings());
  const RunFolder folder(flags, settings);
  inform(fmt::format("Training on {}: {}", dataset_title(images), describe(train)));

  const Progress clock;
  const auto [model, history] = plan.train(train, folder);
  const double seconds = clock.seconds();
  const std::vector<Prediction> predictions = predict(*model.network, test.bags);
  const Metrics metrics = evaluate(predictions, labels_of(test.bags));
  const std::string target = std::to_string(flags.bags.target);
  const InstanceMetrics instances = score_instances(test.bags, predictions, target);

  Report report(fmt::format("Bags of {}", dataset_title(images)),
                fmt::format("A bag is positive if any of its images has label {}. The {} model was trained "
                            "on {} bags, with bag labels only, and tested on {} bags of other images.",
                            target, model.architecture.model, train.bags.size(), test.bags.size()));
  if (!images.notice.empty()) report.notice(images.notice);
  report.metrics(metrics, "test");
  report.figure("key-instance hit rate", instances.hit_rate,
                "positive bags whose heaviest instance is a target");
  report.learning_curves(history);
  const Json warnings =
      explain_predictions(folder, report, test, predictions, model.architecture.model, target);
  write_predictions(folder / "predictions.csv", test, predictions);
  report.write(folder / "report.html", settings);

  Json results = {{"dataset", images.name},
                  {"test", as_json(metrics)},
                  {"kept_epoch", history.kept_epoch},
                  {"train_seconds", seconds},
                  {"warnings", warnings}};
  results["test"].update(
      {{"instance_auc", as_json(instances.auc)}, {"key_instance_hit_rate", as_json(instances.hit_rate)}});
  folder.finish(results,
                fmt::format("{}Test on {}: {}\nIn positive bags: instance AUC {}, key-instance hit rate {}\n",
                            first_positive_bag(test.bags, predictions), dataset_title(images),
                            describe(metrics), rounded(instances.auc), rounded(instances.hit_rate)));
}

}  // namespace milgrad::app
