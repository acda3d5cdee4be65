// The commands check, cv, train, predict and export, as library calls.   usage: own_bags TABLE OUT_FOLDER
#include <milgrad/milgrad.hpp>
#include <milgrad/readers.hpp>

using namespace milgrad;

int main(int argc, char** argv) {
  require(argc == 3, "usage: own_bags TABLE OUT_FOLDER");
  const std::filesystem::path out = argv[2];

  const Dataset data = read_dataset(argv[1]);  // check_data lists the problems instead of throwing
  const Recipe recipe = augmented_recipe(data);
  const auto make = [&] { return make_model(recipe.architecture); };
  const CvResult cv = cross_validate(data.bags, make, recipe.training, {.folds = 4});

  const TrainedModel model{recipe.architecture, make(), data.classes, data.feature_names};
  fit(*model.network, data.bags, recipe.training);
  save_model(out / "model.safetensors", model);
  export_pytorch(out / "pytorch.safetensors", model);
  const Prediction first = predict(*load_model(out / "model.safetensors").network, data.bags[0]);

  fmt::print("weights of bag {}: {}\nout-of-fold AUC: {:.3f}\n", data.bags[0].id, first.weights,
             cv.mean.auc.value());
}
