#include <milgrad/tests/application.hpp>

#include <milgrad/nn/training/scaling.hpp>

TEST_CASE("a saved model describes itself, and its export takes the same raw input") {
  const Scratch folder;
  const Shape input = GENERATE(Shape{4}, Shape{3, 20, 24});
  const Architecture architecture{.model = GENERATE("attention", "gated_attention"),
                                  .input = input,
                                  .embed = 8,
                                  .hidden = 4,
                                  .dropout = 0.5};
  const Trained<Model> model{architecture, build_model(architecture), {"normal", "tumör"}};
  const Bags bags = {{"", randn(input.inserting(0, 5)) * 30 + 100, 0}};
  model.network->normalization = fit_normalization(bags);
  const Prediction expected = predict(*model.network, bags[0]);

  save_trained(folder / "model", model);
  const Trained<Model> loaded = load_trained(folder / "model");
  CHECK(loaded.classes == model.classes);
  CHECK(predict(*loaded.network, bags[0]).logits == expected.logits);

  export_pytorch(folder / "exported", loaded.as<MilModel>());
  const Trained<Model> exported = load_trained(folder / "exported");
  CHECK_NOTHROW(exported.require_input(input));
  CHECK(exported.classes == model.classes);
  CHECK_FALSE(exported.network->normalization.has_value());
  CHECK(distance(predict(*exported.network, bags[0]).logits, expected.logits) < 1e-5);
}

TEST_CASE("an export has the calibration in its head, and either name for the gated layer") {
  const Scratch folder;
  const Architecture architecture{.model = "gated_attention", .input = {4}, .embed = 8, .hidden = 4};
  const Trained<Model> model{architecture, build_model(architecture)};
  model.network->calibration = {3, {-1}};
  export_pytorch_as(folder / "exported", model.as<MilModel>(), "attention_w");
  CHECK(load_safetensors(folder / "exported").tensors.contains("attention_w.weight"));
  const Bag bag("", randn({5, 4}), 0);
  CHECK(distance(predict(*load_trained(folder / "exported").network, bag).logits,
                 predict(*model.network, bag).logits) < 1e-6);
}

TEST_CASE("a model with no PyTorch form is not exported") {
  const Scratch folder;
  for (const Architecture& a : {Architecture{.model = "max"}, Architecture{.classes = 3},
                                Architecture{.branches = 2}, Architecture{.input = {1, 8, 8}}}) {
    CHECK_THROWS_WITH(export_pytorch(folder / "x", {a, build_mil_model(a)}), Says("no PyTorch form"));
  }
}

TEST_CASE("a PyTorch checkpoint gives PyTorch's outputs") {
  const Trained<Model> model = load_trained(fixture("pytorch_checkpoint.safetensors"));
  const NamedTensors torch = load_safetensors(fixture("pytorch_outputs.safetensors")).tensors;
  const Prediction prediction = predict(*model.network, Bag("", torch.at("bag"), 0));
  CHECK(distance(prediction.logits, torch.at("logit").to_vector()) < 1e-6);
  CHECK(distance(prediction.weights, torch.at("weights")) < 1e-6);
  CHECK_THROWS_WITH(model.require_input({512}), "the model takes 4 features, but the data has 512 features");
  CHECK_THROWS_WITH(load_trained(fixture("pytorch_outputs.safetensors")), Says("neither a milgrad model"));
}

TEST_CASE("a newer format version is refused") {
  const Scratch folder;
  Safetensors file = load_safetensors(fixture("format_1/train/model.safetensors"));
  file.metadata["format_version"] = "5";
  save_safetensors(folder / "newer", file);
  CHECK_THROWS_WITH(load_trained(folder / "newer"), Says("format version 5, from a newer milgrad"));
}

TEST_CASE("save_trained refuses a network that its architecture does not describe") {
  const Scratch folder;
  const Architecture like{.model = "mean", .input = {5}, .embed = 6};
  const auto save = [&](const Sequential& encoder) {
    save_trained(folder / "model", {like, std::make_shared<MilModel>(encoder, MeanPooling(), 6)});
  };
  CHECK_THROWS_WITH(save(Sequential(Dropout(0), Linear(5, 6), Tanh())), Says("it has a Tanh"));
  CHECK_THROWS_WITH(save(Sequential(Dropout(0), Linear(5, 6))), Says("other outputs"));
  CHECK_FALSE(std::filesystem::exists(folder / "model"));
  CHECK_NOTHROW(save(Sequential(Dropout(0), Linear(5, 6), ReLU())));
}

TEST_CASE("a model takes images of another size only if its layers fit them") {
  const Trained<Model> model{{}, nullptr};
  CHECK_NOTHROW(model.require_input({1, 30, 30}));
  CHECK_THROWS_WITH(model.require_input({1, 32, 32}), Says("[1, 28, 28]") && Says("[1, 32, 32]"));
}
