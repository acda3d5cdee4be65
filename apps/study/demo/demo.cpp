#include <milgrad/apps/study/demo/demo.hpp>

#include <milgrad/apps/study/report/pictures.hpp>
#include <milgrad/apps/study/report/text.hpp>
#include <milgrad/apps/study/settings.hpp>

namespace milgrad::app {
namespace {

std::string draw_example(const Specimen& bag, const Prediction& prediction, const std::string& target) {
  if (!prediction.weights.defined()) return "";
  return fmt::format(
      "\nTest bag {1}: the model gives [{0}] a chance of {2:.3f}, and is {3}.\nUnder each image: its "
      "weight and [true label].\n{4}",
      target, bag.id, prediction.probabilities()[1], prediction.predicted() == bag.label ? "right" : "wrong",
      draw_bag(bag, prediction));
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
void show_graph(Report& report, Store& store, Model& network, const Specimen& whole,
                const std::string& target) {
  constexpr Index most_images = 50;
  const Index size = std::min(whole.size(), most_images);
  const auto labels = whole.instance_names.begin();
  const Bag bag(whole.id, whole.read(0, size), std::count(labels, labels + size, target) > 0 ? 1 : 0);
  network.eval();
  const auto loss = [&] {
    return binary_cross_entropy(network(bag.instances()).logits, std::vector{bag.label});
  };
  const std::string page = to_html(loss, network.named_parameters(), "report.html");
  store.write([&](const std::filesystem::path& folder) { io::write_file(folder / "graph.html", page); });
  report.link(fmt::format("Step through the backward pass on {}test bag {}.",
                          size < whole.size() ? fmt::format("the first {} images of ", size) : "", bag.id),
              "graph.html");
}

/// The true labels of their images are for the page, and score the attention.
void add_test_bags(const Mnist& images, const MnistBagOptions& options, Dataset& data) {
  const Bags bags = make_mnist_bags(images.test, options);
  const std::vector<std::vector<Index>> picks = draw_mnist_bags(images.test, options);
  for (std::size_t b = 0; b < bags.size(); ++b) {
    Details& details = data.details[data.bags.emplace_back(bags[b]).id];
    for (const Index pick : picks[b]) {
      details.instance_names.push_back(name_of_label(images, std::to_string(images.test.labels[pick])));
      details.instance_labels.push_back(int(images.test.labels[pick] == options.target));
    }
  }
}

}  // namespace

std::string title_of(const Mnist& images) {
  const Settings titles = {{"mnist", "MNIST"}, {"fashion-mnist", "Fashion-MNIST"}, {"drawn", "drawn digits"}};
  return titles.contains(images.name) ? titles.at(images.name) : "your IDX images";
}

Demo::Demo(const Mnist& images, const DemoOptions& options, Settings settings,
           const std::optional<Trained<Model>>& start)
    : notice(images.notice) {
  settings.insert({{"class_weights", "none"}, {"seed", "1"}});
  if (!settings.contains("wanted_sensitivity") &&
      (!settings.contains("recipe") || settings["recipe"] != "auto"))
    settings.emplace("calibrate", "false");  // as in the paper
  Random seeds(std::stoull(settings["seed"]), 0);
  MnistBagOptions bags = options.bags;
  bags.seed = seeds.bits();
  Dataset& data = cohort.data;
  data.bags = make_mnist_bags(images.train, bags);
  for (Bag& bag : data.bags) bag.id = "train " + bag.id;
  plan = {.goal = Plan::Goal::train,
          .recipe = make_recipe(data, settings, start),
          .is_brief = true,
          .name = "mnist"};
  refuse_idle(settings, plan.recipe);
  if (!start || !start->takes_raw_inputs)
    plan.recipe.normalization = {Tensor::full({1, 1, 1}, mnist_mean),
                                 Tensor::full({1, 1, 1}, mnist_deviation)};

  Fold fold{"1", std::vector(data.bags.size(), Role::train)};
  bags.seed = seeds.bits();
  bags.count = options.test_bags;
  add_test_bags(images, bags, data);
  fold.roles.resize(data.bags.size(), Role::test);
  plan.splits = {{fold}};
  plan.about = {{"dataset", images.name},
                {"sampler", bags.balanced ? "balanced" : "natural"},
                {"target_number", std::to_string(bags.target)},
                {"mean_bag_length", fmt::to_string(bags.mean_length)},
                {"std_bag_length", fmt::to_string(bags.length_deviation)},
                {"num_bags_train", std::to_string(options.bags.count)},
                {"num_bags_test", std::to_string(options.test_bags)}};

  const std::string label = std::to_string(bags.target);
  presentation.target = name_of_label(images, label);
  presentation.title = "Bags of " + title_of(images);
  presentation.lead = fmt::format(
      "A bag is positive if any of its images has label {}. The {} model was trained on {} bags, with bag "
      "labels only, "
      "and tested on {} bags of other images.",
      presentation.target == label ? label : fmt::format("{} ({})", label, presentation.target),
      plan.recipe.architecture.model, options.bags.count, options.test_bags);
}

Shown run_demo(Demo demo, Store& store) {
  const Dataset& data = demo.cohort.data;
  const std::vector<Index> tested = positions_with(demo.plan.splits[0][0], Role::test);
  const auto positive = std::ranges::find_if(tested, [&](Index i) { return data.bags[i].label == 1; });
  const Index position = positive == tested.end() ? tested[0] : *positive;
  const Specimen example = data.specimen(position);
  std::map<int, Prediction> by_epoch;
  // The first three epochs, where most changes, and about six more.
  demo.plan.recipe.watch = [&, last = demo.plan.recipe.training.epochs](Model& network, int epoch) {
    if (epoch <= 3 || epoch == last || epoch % std::max(1, last / 5) == 0)
      by_epoch[epoch] = predict(network, example);
  };

  const Results results = run(demo.plan, demo.cohort, store);
  const std::string& target = demo.presentation.target;
  Shown shown = write_results(store, results, data, demo.presentation, [&](Report& report) {
    if (!demo.notice.empty()) report.notice(demo.notice);
    show_sharpening(report, example, by_epoch, target);
    show_graph(report, store, *store.models().at(0).network, example, target);
  });
  const auto is_found = [&](Index i) {
    return data.bags[i].label == 1 && results.predictions[i].predicted() == 1;
  };
  const auto found = std::ranges::find_if(tested, is_found);
  const Index drawn = found == tested.end() ? position : *found;
  shown.text = draw_example(data.specimen(drawn), results.predictions[drawn], target) +
               demo.presentation.title + ". " + shown.text;
  return shown;
}

}  // namespace milgrad::app
