// One table of settings, and a user's own model settings and tasks.
#include <milgrad/tests/application.hpp>

#include <atomic>
#include <utility>

#include <milgrad/readers.hpp>

namespace {

struct Scaled : Model {
  double factor;
  Linear& head = add_module("head", Linear(4, 1));
  explicit Scaled(const Architecture& a) : factor(a.setting("factor")) {}
  Output forward(const Variable& x, const Segments& bags) const override {
    return {factor * head(segment_max(x, bags))};
  }
};

/// Counts, by the Poisson loss.
struct Counts : Regression {
  std::string name() const override { return "counts"; }
  Objective objective(const Bags&, Index, const LossOptions&) const override {
    return {[](const Variable& logits, std::span<const Bag> bags) {
      const Tensor counts = Tensor::from(logits.shape(), targets_of(bags, 0), logits.value().dtype());
      const Variable loss = mean(exp(logits) - counts * logits);
      return Objective::Loss{loss, loss.item()};
    }};
  }
};

struct Grades : Classification {
  using Classification::Classification;
  std::string name() const override { return "grades"; }
};

void register_own() {
  static const bool once = [] {
    register_model<Scaled>("scaled", {{"factor", "1"}});
    register_task<Counts>();
    register_task<Grades>();
    return true;
  }();
  (void)once;
}

const Settings quick = {{"epochs", "1"}, {"embed", "8"}, {"hidden", "4"}};

}  // namespace

TEST_CASE("settings are resolved in order: the recipe, those given, and the candidates") {
  const Dataset data{toy_bags(12)};
  const Recipe usual = make_recipe(data, {{"patience", "3"}, {"model", "transformer"}});
  CHECK((usual.name == "augmented" && usual.training.validation == 0.2 && usual.training.lr == 1e-4));
  // A given value holds for every candidate, even if it is the recipe's default.
  const Recipe blend =
      app::with_candidates_resolved(make_recipe(data, {{"recipe", "auto"}, {"weight_decay", "0.0001"}}));
  CHECK(blend.candidates.size() == 7);
  for (const Recipe& candidate : blend.candidates) CHECK(candidate.training.weight_decay == 1e-4);
  CHECK(make_recipe(data, {{"recipe", "auto"}, {"branches", "2"}}).candidates.size() == 2);
  CHECK_THROWS_WITH(make_recipe(data, {{"epoch", "2"}}), Says("no setting 'epoch'"));
  CHECK_THROWS_WITH(make_recipe(data, {{"seed", "-1"}}), Says("seed must be a whole number"));
  for (const char* text : {"0", "2.5", "two", "", "2 "})
    CHECK_THROWS_WITH(make_recipe(data, {{"epochs", text}}), Says("epochs must be a whole number"));
}

TEST_CASE("the auto recipe follows its own training, architecture and start") {
  const Dataset data{toy_bags(10)}, earlier{toy_bags(6, 2, 5)};
  Recipe recipe = auto_recipe(data);
  recipe.training.epochs = 1;
  recipe.architecture.embed = 8;
  recipe.candidates[0].training.epochs = 2;
  const Recipe resolved = app::with_candidates_resolved(recipe);
  CHECK((resolved.candidates[0].training.epochs == 2 && resolved.candidates[1].training.epochs == 1));
  for (const Architecture& member : fit_recipe(data, recipe).model.members) CHECK(member.embed == 8);

  recipe.start = fit_recipe(earlier, make_recipe(earlier, quick)).model;
  recipe.architecture = recipe.start->architecture;
  recipe.training.lr = 0;
  const Trained<Model> model = fit_recipe(data, recipe).model;
  CHECK(distance(model.network->state().at("0.head.weight"),
                 recipe.start->network->state().at("head.weight")) < 1e-6);
  CHECK(familiarity({model.provenance}, earlier)[0].seen_bag);

  for (Recipe& candidate : recipe.candidates) {  // candidates of one's own take nothing from the recipe
    candidate.defaults.clear();
    candidate.training.epochs = 1;
  }
  CHECK_FALSE(familiarity({fit_recipe(data, recipe).model.provenance}, earlier)[0].seen_bag);
}

TEST_CASE("a model's file remembers its own settings") {
  register_own();
  const Scratch folder;
  const Dataset data{toy_bags(6)};
  const Fitted fitted =
      fit_recipe(data, make_recipe(data, {{"model", "scaled"}, {"model.factor", "8"}}), {}, folder / "model");
  const Trained<Model> opened = load_trained(folder / "model");
  CHECK(opened.architecture.setting("factor") == 8);
  CHECK(predict(*opened.network, data.bags[0]).logits == predict(*fitted.model.network, data.bags[0]).logits);
  CHECK_THROWS_WITH(build_model({.model = "scaled", .settings = {{"k", "8"}}}),
                    Says("no setting 'k'") && Says("factor"));
  CHECK_THROWS_WITH(build_model({.model = "scaled", .settings = {{"factor", "8x"}}}),
                    Says("must be a number"));
}

TEST_CASE("a task of one's own is cross-validated, stored and opened again") {
  register_own();
  const Scratch folder;
  Dataset data{
      .bags = toy_bags(12, 3), .classes = {"low", "middle", "high"}, .task = GENERATE("counts", "grades")};
  for (Bag& bag : data.bags) {
    if (!data.has_classes()) bag.target = {double(std::exchange(bag.label, Bag::unlabelled))};
  }
  const CvResult result =
      cross_validate_recipe(data, make_recipe(data, quick), {.folds = 2, .models = folder.path()});
  CHECK(std::isfinite(result.mean[data.has_classes() ? "auc" : "mae"]));
  const Trained<Model> opened = load_fold_models(folder.path()).at(1);
  CHECK(task_of({.bags = {}, .classes = opened.classes, .task = opened.task})->name() == data.task);
  CHECK(predict(*opened.network, data.bags[0]).logits.size() == (data.has_classes() ? 3 : 1));
  CHECK_THROWS_WITH(register_task<Counts>(), Says("registered already"));
}

TEST_CASE("a task of one's own is read from files, by its outcome") {
  register_own();
  const Scratch folder;
  const auto table = folder.write("t.csv", "bag,label,f\na,7,1\nb,3,2\n");
  const Dataset counts = read_dataset(table, {.task = "counts"});
  CHECK((counts.task == "counts" && counts.bags[0].target == Values{7} && counts.classes.empty()));
  CHECK(labels_of(read_dataset(table, {.positive = "3", .task = "grades"}).bags) == std::vector{0, 1});
  CHECK_THROWS_WITH(read_dataset(table, {.task = "count"}), Says("no task 'count' is registered"));
}

TEST_CASE("one pass over the bags serves the scaling, the provenance and the fingerprint") {
  const Scratch folder;
  Dataset data{toy_bags(10)};
  std::atomic<int> reads = 0;
  data.bags[9].read = [&, read = data.bags[9].read](Index begin, Index end) {
    return ++reads, read(begin, end).clone();
  };
  Recipe recipe = make_recipe(data, quick);
  recipe.calibrate = false;
  fit_recipe(data, recipe, {folder.path()});
  CHECK(reads == 2);  // that pass, and the epoch
}

TEST_CASE("a summary is not used after its bag has changed") {
  const Dataset data{summarised(toy_bags(4))};
  const Provenance before = provenance_of(data);
  Bags other = data.bags;
  other[0].read = [read = other[0].read](Index begin, Index end) { return 2 * read(begin, end); };
  CHECK(provenance_of({other}).bags != before.bags);
  data.bags[0].instances().mutable_data<float>()[0] = 1e6;
  CHECK(provenance_of(data).high[0] >= 1e6);
}

TEST_CASE("an image's summary has the means of an adaptive pooling, and each channel's deviation") {
  const Tensor x = randn({5, 3, 27, 10}) + 100;
  const Bags bags = summarised({Bag("", x, 0)});
  const BagSummary& summary = summary_of(bags[0]);
  const Tensor pooled = reshape(adaptive_avg_pool2d(x, {16, 10}).value(), {5, -1}),
               centred = x - mean(x, {0, 2, 3}, true);
  CHECK(distance(max(pooled, 0), Values(summary.features.high.begin(), summary.features.high.end())) < 1e-6);
  CHECK(distance(sqrt(mean(centred * centred, {0, 2, 3})),
                 Values(summary.channels.deviation.begin(), summary.channels.deviation.end())) < 1e-4);
}
