// The paper's MNIST-bags experiment: methods by bag length by number of training bags, over several seeds.
#include <milgrad/apps/study/demo/demo.hpp>
#include <milgrad/apps/study/report/metrics.hpp>

namespace milgrad::app {
namespace {

struct Cell {
  Index length;
  std::string model;
  Index bags;
  std::vector<double> aucs = {};

  Tensor values() const { return Tensor::from({std::ssize(aucs)}, aucs, DType::float64); }
  double mean() const { return milgrad::mean(values()).item(); }
  std::optional<double> standard_error() const {
    return aucs.size() < 2 ? std::nullopt : std::optional(sqrt(var(values()) / double(aucs.size())).item());
  }
};

/// The run of `milgrad mnist` with the same flags and seed, on one thread. All methods get the same bags.
double test_auc(const Mnist& images, const Cell& cell, DemoOptions options, int epochs, std::uint64_t seed) {
  options.bags.count = cell.bags;
  options.bags.mean_length = double(cell.length);
  options.bags.length_deviation = double(cell.length) / 5;
  const Demo demo(
      images, options,
      {{"model", cell.model}, {"epochs", std::to_string(epochs)}, {"seed", std::to_string(seed)}});
  const Fold& fold = demo.plan.splits[0][0];
  const Dataset& data = demo.cohort.data;
  const Fitted fitted = fit_recipe(data.subset(positions_with(fold, Role::train)), demo.plan.recipe);
  const Bags test = with_role(data.bags, fold, Role::test);
  return evaluate(predict(*fitted.model.network, test), labels_of(test)).auc.value();
}

/// The table and the curves for one bag length.
void present_length(Report& report, const std::vector<Cell>& cells, Index length) {
  std::vector<Series> curves;
  Report::Rows rows = {{"training bags"}};
  for (const Cell& cell : cells) {
    if (cell.length != length) continue;
    if (curves.empty() || curves.back().name != cell.model) {
      curves.push_back({cell.model, {}});
      rows.push_back({cell.model});
    }
    if (curves.size() == 1) rows[0].push_back(std::to_string(cell.bags));
    const std::optional<double> error = cell.standard_error();
    curves.back().points.push_back({double(cell.bags), cell.mean(), error.value_or(0)});
    rows.back().push_back(rounded(cell.mean()) + (error ? fmt::format(" ± {:.3f}", *error) : ""));
  }
  report.chart(fmt::format("length-{}", length),
               {fmt::format("Test AUC, mean bag length {}", length), "training bags", "AUC", curves});
  report.table(fmt::format("Mean bag length {}", length), rows);
}

template <class T>
std::vector<T> chosen(std::vector<T> given, const std::vector<T>& usual) {
  std::sort(given.begin(), given.end());
  given.erase(std::unique(given.begin(), given.end()), given.end());
  return given.empty() ? usual : given;
}

}  // namespace

Shown run_grid(const Mnist& images, const DemoOptions& demo, const GridOptions& grid, std::uint64_t seed,
               Store& store) {
  using Numbers = std::vector<Index>;
  const Numbers lengths = chosen(grid.lengths, grid.full ? Numbers{10, 50, 100} : Numbers{10});
  const Numbers counts =
      chosen(grid.bag_counts, grid.full ? Numbers{50, 100, 150, 200, 300, 400, 500} : Numbers{50, 100, 200});
  const std::vector<std::string> models = chosen(grid.models, papers_models);
  for (const std::string& model : models)
    require(std::ranges::count(papers_models, model) > 0, "'{}' is none of {}", model,
            fmt::join(papers_models, ", "));
  require(demo.test_bags >= 2, "an AUC needs at least 2 test bags");
  std::vector<Cell> cells;
  for (const Index length : lengths) {
    for (const std::string& model : models) {
      for (const Index count : counts) cells.push_back({length, model, count});
    }
  }
  store.begin({"reproduce",
               {{"dataset", images.name},
                {"models", models},
                {"lengths", lengths},
                {"bags", counts},
                {"seeds", grid.seeds},
                {"seed", seed},
                {"epochs", grid.epochs},
                {"target_number", demo.bags.target},
                {"num_bags_test", demo.test_bags}}});

  const auto job = [&](Index i, const Store::OnStep&) {
    const double area = test_auc(images, cells[i % cells.size()], demo, grid.epochs, seed + i / cells.size());
    return NamedTensors{{"auc", Tensor::full({}, area, DType::float64)}};
  };
  const auto runs = store.run_jobs(std::ssize(cells) * grid.seeds, job);
  if (!runs) return finish_shard(store);
  for (std::size_t i = 0; i < runs->size(); ++i)
    cells[i % cells.size()].aucs.push_back((*runs)[i].at("auc").item());

  const std::string method =
      fmt::format("Mean test AUC ± its standard error over {}, on {} balanced test bags of {}.",
                  app::counted(grid.seeds, "seed"), demo.test_bags, title_of(images));
  Report report("The MNIST-bags experiment", method);
  if (!images.notice.empty()) report.notice(images.notice);
  report.say(method);
  std::string csv = "model,mean_bag_length,train_bags,auc,standard_error\n";
  for (const Index length : lengths) present_length(report, cells, length);
  Json rows = Json::array();
  for (const Cell& cell : cells) {
    rows.push_back({{"model", cell.model},
                    {"mean_bag_length", cell.length},
                    {"train_bags", cell.bags},
                    {"auc", cell.mean()},
                    {"standard_error", as_json(cell.standard_error())},
                    {"aucs", cell.aucs}});
    csv += fmt::format("{},{},{},{},{}\n", cell.model, cell.length, cell.bags, cell.mean(),
                       cell.standard_error() ? fmt::to_string(*cell.standard_error()) : "");
  }
  store.write([&](const std::filesystem::path& folder) { io::write_file(folder / "results.csv", csv); });
  return finish(store, {{"results", rows}}, report.text(), &report);
}

}  // namespace milgrad::app
