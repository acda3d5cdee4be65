#include <milgrad/apps/study/compatibility.hpp>

#include <set>

#include <milgrad/apps/study/folds.hpp>

namespace milgrad {

const std::vector<std::string>& model_names() {
  static const std::vector<std::string> names = {"attention", "gated_attention", "max",
                                                 "mean",      "instance_max",    "instance_mean"};
  return names;
}

std::unique_ptr<MilModel> make_model(const Architecture& a) {
  std::unique_ptr<Model> model = build_model(a);
  require(dynamic_cast<MilModel*>(model.get()) != nullptr, "'{}' is no MilModel: call build_model", a.model);
  return std::unique_ptr<MilModel>(static_cast<MilModel*>(model.release()));
}

void save_model(const std::filesystem::path& path, const TrainedModel& model) {
  Trained<Model> any = model.as<Model>();
  any.architecture.classes = model.network->classes();
  save_trained(path, any);
}

TrainedModel load_model(const std::filesystem::path& path) {
  TrainedModel model = load_trained(path).as<MilModel>();
  require(model.network != nullptr, "{}: its network is no MilModel: call load_trained", path.string());
  return model;
}

detail::Splits detail::fixed_splits(const Bags& bags, const CvOptions& options) {
  const std::set<int> used(options.fixed_folds.begin(), options.fixed_folds.end());
  require(options.fixed_folds.size() == bags.size() && options.folds >= 2 &&
              std::ssize(used) == options.folds && *used.begin() == 0 && *used.rbegin() == options.folds - 1,
          "the folds must give each bag a number from 0 to {}, and use them all", options.folds - 1);
  return Splits(options.repeats, as_folds(options.fixed_folds, options.folds));
}

}  // namespace milgrad
