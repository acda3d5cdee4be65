// The commands check, cv, train, predict and export, as library calls.   usage: own_bags TABLE OUT_FOLDER
#include <milgrad/milgrad.hpp>
#include <milgrad/readers.hpp>

using namespace milgrad;

int main(int argc, char** argv) {
  require(argc == 3, "usage: own_bags TABLE OUT_FOLDER");
  const std::filesystem::path out = argv[2];

  const Dataset data = read_dataset(argv[1]);  // check_data lists the problems instead of throwing
  const Recipe recipe = make_recipe(data, {{"epochs", "20"}});
  const CvResult cv = cross_validate_recipe(data, recipe, {.folds = 4});

  const Trained<Model> model = fit_recipe(data, recipe).model;
  save_trained(out / "model.safetensors", model);
  export_pytorch(out / "pytorch.safetensors", model.as<MilModel>());
  const Prediction first = predict(*load_trained(out / "model.safetensors").network, data.bags[0]);

  fmt::print("weights of bag {}: {}\nout-of-fold AUC: {:.3f}\n", data.bags[0].id, first.weights,
             cv.mean.auc.value());
}
