#include <milgrad/apps/cli/commands/mnist_task.hpp>
#include <milgrad/apps/study/report/explanation.hpp>
#include <milgrad/apps/study/report/pictures.hpp>
#include <milgrad/nn/training/chunks.hpp>

namespace milgrad::app {
namespace {

std::string draw_example(const Specimen& bag, const Prediction& prediction, const std::string& target) {
  if (!prediction.weights.defined()) return "";
  return fmt::format(
      "\nTest bag {} has {} [{}]; the model says {:.3f}. Under each image: [true label] and weight.\n{}\n",
      bag.id, bag.label == 1 ? "a" : "no", target, prediction.probabilities()[1], draw_bag(bag, prediction));
}

/// Fashion-MNIST's labels stand for things; other labels are their own names.
std::string name_of_label(const Mnist& images, const std::string& label) {
  constexpr std::array things = {"T-shirt/top", "trouser", "pullover", "dress", "coat",
                                 "sandal",      "shirt",   "sneaker",  "bag",   "ankle boot"};
  return images.name == "fashion-mnist" && label.size() == 1 ? things.at(label[0] - '0') : label;
}

void show_sharpening(Report& report, const Specimen& bag, const std::map<int, Prediction>& by_epoch,
                     const std::string& target) {
  if (by_epoch.empty() || !by_epoch.begin()->second.weights.defined()) return;
  Series on_targets{"all targets together"}, on_other{"the heaviest other instance"};
  for (const auto& [epoch, prediction] : by_epoch) {
    double targets = 0, other = 0;
    for (Index k = 0; k < bag.size(); ++k) {
      const double weight = prediction.weights.at({k});
      if (bag.instance_names[k] == target) targets += weight;
      if (bag.instance_names[k] != target) other = std::max(other, weight);
    }
    on_targets.points.push_back({double(epoch), targets});
    on_other.points.push_back({double(epoch), other});
  }
  report.chart("attention", {.title = "Attention in test bag " + bag.id,
                             .x = "epoch",
                             .y = "weight",
                             .series = {on_targets, on_other},
                             .shares = true});
  report.section("How the attention sharpens", weights_by_epoch(bag, by_epoch, target),
                 fmt::format("The weights in test bag {} after some of the epochs. Training never saw this "
                             "bag, or any image's label.",
                             bag.id));
}

/// The page keeps every value, so a long bag is cut.
void show_graph(Report& report, const RunFolder& folder, const Model& network, const Specimen& whole,
                const std::string& target) {
  constexpr Index most_images = 50;
  const Index size = std::min(whole.size(), most_images);
  const auto labels = whole.instance_names.begin();
  const Bag bag(whole.id, whole.read(0, size), std::count(labels, labels + size, target) > 0 ? 1 : 0);
  const auto loss = [&] {
    return binary_cross_entropy(detail::run_whole(network, {&bag, 1}).logits, std::vector{bag.label});
  };
  io::write_file(folder / "graph.html", to_html(loss, network.named_parameters(), "report.html"));
  report.link(fmt::format("Step through the backward pass on {}test bag {}.",
                          size < whole.size() ? fmt::format("the first {} images of ", size) : "", bag.id),
              "graph.html");
}

}  // namespace

void run_mnist(const Flags& flags) {
  const std::optional<Trained<Model>> init = load_init(flags);
  const Mnist images = load_images(flags);
  const auto [train, test] = sample_bags(images, flags.bags, flags.test_bags, flags.seed);
  Recipe recipe = recipe_from(flags, train, init);
  if (!init || !init->takes_raw_inputs) recipe.normalization = mnist_normalization();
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

  const auto positive = std::ranges::find(test.bags, 1, &Bag::label);
  const std::size_t example = positive == test.bags.end() ? 0 : positive - test.bags.begin();
  Dataset named = test;
  for (auto& [id, bag] : named.details) {
    for (std::string& label : bag.instance_names) label = name_of_label(images, label);
  }
  std::map<int, Prediction> by_epoch;
  // The first three epochs, where most changes, and about six more.
  recipe.watch = [&, last = recipe.training.epochs](Model& network, int epoch) {
    if (epoch <= 3 || epoch == last || epoch % std::max(1, last / 5) == 0)
      by_epoch[epoch] = predict(network, named.specimen(example));
  };

  const Progress clock;
  const auto [model, history, shares] = train_in(folder, train, recipe);
  const double seconds = clock.seconds();
  const std::vector<Prediction> predictions = predict(*model.network, test.bags);
  const Metrics metrics = evaluate(predictions, labels_of(test.bags));
  const std::string target = std::to_string(flags.bags.target), target_name = name_of_label(images, target);

  Findings findings(
      folder, named, fmt::format("Bags of {}", dataset_title(images)),
      fmt::format("A bag is positive if any of its images has label {}. The {} model was trained "
                  "on {} bags, with bag labels only, and tested on {} bags of other images.",
                  target_name == target ? target : fmt::format("{} ({})", target, target_name),
                  model.architecture.model, train.bags.size(), test.bags.size()));
  if (!images.notice.empty()) findings.report.notice(images.notice);
  findings.results = {{"dataset", images.name},
                      {"test", as_json(metrics)},
                      {"kept_epoch", history.kept_epoch},
                      {"train_seconds", seconds}};
  findings.summary =
      fmt::format("{}Test on {}: {}\n", draw_example(test.specimen(example), predictions[example], target),
                  dataset_title(images), describe(Classification(), metrics));
  findings.report.figure("test AUC", metrics.auc);
  findings.report.figure("test accuracy", metrics.accuracy,
                         "balanced: " + rounded(metrics.balanced_accuracy));
  findings.report.figure("test loss", metrics.loss);
  findings.tell_calibration(model);
  findings.tell_choices(recipe, {shares});
  findings.report.learning_curves(history);
  show_sharpening(findings.report, named.specimen(example), by_epoch, target_name);
  findings.explain(predictions, model.architecture.model, target_name);
  show_graph(findings.report, folder, *model.network, test.specimen(example), target);
  write_predictions(folder / "predictions.csv", test, predictions);
  findings.finish();
}

}  // namespace milgrad::app
