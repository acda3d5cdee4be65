// The models and the expected features are from tests/fixtures/make_encoders.py.
#include <milgrad/tests/application.hpp>

#include <atomic>
#include <nlohmann/json.hpp>

#include <milgrad/datasets/readers/files/hdf5_file.hpp>
#include <milgrad/datasets/readers/files/image_file.hpp>
#include <milgrad/readers.hpp>

namespace {

PretrainedEncoder tiny_encoder(const std::string& name) { return load_encoder(fixture("encoders/" + name)); }

Dataset one_bag_of(const Tensor& images, const Imaging& imaging = {}) {
  return {.bags = {Bag("a", images, 0)}, .imaging = imaging};
}

Dataset encoder_test_image() {
  const app::Raster image = app::read_image(fixture("encoders/image.png"));
  return one_bag_of(unsqueeze(image.crop(0, 0, image.shape()), 0));
}

Tensor expected_of_encoder(const std::string& name) {
  return load_safetensors(fixture("encoders/expected.safetensors")).tensors.at(name);
}

/// A copy of a tiny model, with a JSON merge patch applied to one of its files.
PretrainedEncoder patched_encoder(const std::string& name, const std::string& patch,
                                  const std::string& file = "config.json") {
  const Scratch folder;
  std::filesystem::copy(fixture("encoders/" + name), folder.path());
  nlohmann::json config = nlohmann::json::parse(contents_of(folder / file));
  config.merge_patch(nlohmann::json::parse(patch));
  folder.write(file, config.dump());
  return load_encoder(folder.path());
}

/// Three bags of noise. `reads` counts the images that are read after their summary was taken.
Dataset counted_images(std::atomic<Index>& reads) {
  manual_seed(3);
  Dataset data;
  for (int i = 0; i < 3; ++i) {
    Bag bag(fmt::format("bag{}", i), uniform({i + 1, 3, 8, 8}, 0, 255), i % 2);
    bag.group = "patient";
    bag.read = [read = bag.read, &reads](Index begin, Index end) {
      reads += end - begin;
      return read(begin, end);
    };
    data.bags.push_back(bag);
  }
  data.bags = summarised(data.bags);
  reads = 0;
  return data;
}

Tensor all_instances(const Bags& bags) {
  std::vector<Tensor> parts;
  for (const Bag& bag : bags) parts.push_back(bag.instances());
  return concat(parts);
}

}  // namespace

TEST_CASE("each form of encoder gives the features of timm or transformers") {
  const std::string name =
      GENERATE("basic", "bottleneck", "uni", "optimus", "placed_registers", "vit", "dinov2", "registers");
  CAPTURE(name);
  const Bags features = encode_bags(tiny_encoder(name), encoder_test_image(), "");
  CHECK(distance(features[0].instances(), expected_of_encoder(name)) < 1e-3);
}

// It needs the network or the hub's cache, so it runs only when it is named.
TEST_CASE("the real ResNet-18 gives timm's features", "[.hub]") {
  const Bags features = encode_bags(load_encoder("timm/resnet18.a1_in1k"), encoder_test_image(), "");
  const Tensor expected = load_safetensors(fixture("encoders/resnet18.safetensors")).tensors.at("features");
  CHECK(max(abs(features[0].instances() - expected)).item() < 1e-3 * max(expected).item());
}

TEST_CASE("an image is resized for an encoder as Pillow does it") {
  const Tensor resized = encoder_inputs(encoder_test_image())[0].instances()[0];
  const Tensor difference =
      abs(index_select(resized, 1, {0, 32, 64, 96, 128, 160, 192}) - expected_of_encoder("resized_rows"));
  CHECK(max(difference).item() <= 1);
  CHECK(mean(difference).item() < 0.01);
}

TEST_CASE("grey, 16-bit, float and windowed images reach an encoder as 0 to 255") {
  const auto [numbers, imaging, pixels] = GENERATE(table<Values, Imaging, Values>({
      {{3, 100}, {}, {3, 100}},
      {{0, 0}, {}, {0, 0}},
      {{0.2, 0.8}, {}, {51, 204}},
      {{0.2, 1.000001}, {}, {51, 255}},
      {{257 * 3, 257 * 200}, {}, {3, 200}},
      {{800, 4000}, {}, {51, 255}},
      {{-1000, 1500}, {}, {0, 255}},
      {{16, 100}, {.window_centre = 40, .window_width = 80}, {51, 255}},
  }));
  CAPTURE(numbers);
  const Tensor grey = broadcast_to(Tensor::from({2, 1, 1, 1}, numbers), {2, 1, 6, 4});
  const Tensor expected = broadcast_to(Tensor::from({2, 1, 1, 1}, pixels), {2, 3, 224, 224});
  CHECK(max(abs(encoder_inputs(one_bag_of(grey, imaging))[0].instances() - expected)).item() == 0);
}

TEST_CASE("an encoder refuses what is no grey or colour image") {
  CHECK_THROWS_WITH(encoder_inputs(one_bag_of(randn({2, 4, 8, 8}))),
                    Says("1 or 3 channels") && Says("have 4"));
  CHECK_THROWS_WITH(encoder_inputs(one_bag_of(randn({2, 4}))), Says("needs images"));
}

TEST_CASE("a setting of an encoder that is not implemented is refused by its name") {
  const auto [name, patch, message] = GENERATE(table<std::string, std::string, std::string>({
      {"basic", R"({"architecture": "convnext_tiny"})", "'architecture' is \"convnext_tiny\""},
      {"basic", R"({"architecture": "resnet18d"})", "'architecture'"},
      {"basic", R"({"architecture": null})", "no config of timm or transformers"},
      {"basic", R"({"model_args": {"output_stride": 16}})", "'output_stride' is 16"},
      {"basic", R"({"model_args": {"aa_layer": "blur"}})", "'aa_layer'"},
      {"basic", R"({"model_args": {"layers": [1, 1, 1, 1]}})", "layer4.1"},
      {"basic", R"({"model_args": {"layers": [1, 1, 1, 60000]}})", "network of config.json has more"},
      {"basic", R"({"global_pool": "max"})", "'global_pool'"},
      {"basic", R"({"pretrained_cfg": {"mean": null}})", "'mean' is missing"},
      {"basic", R"({"pretrained_cfg": {"std": [1, 0, 1]}})", "deviation"},
      {"uni", R"({"model_args": {"qk_norm": true}})", "'qk_norm'"},
      {"uni", R"({"model_args": {"img_size": [448, 112]}})", "'img_size'"},
      {"uni", R"({"act_layer": "quick_gelu"})", "'act_layer'"},
      {"uni", R"({"architecture": "vit_base_patch16_clip_224"})", "'architecture'"},
      {"uni", R"({"init_values": null})", "ls1.gamma"},
      {"uni", R"({"depth": 60000})", "network of config.json has more"},
      {"vit", R"({"model_type": "swin"})", "'model_type'"},
      {"vit", R"({"hidden_act": "gelu_new"})", "'hidden_act'"},
      {"vit", R"({"num_attention_heads": 0})", "'num_attention_heads'"},
      {"vit", R"({"hidden_size": "8"})", "'hidden_size'"},
      {"dinov2", R"({"num_register_tokens": 4})", "'num_register_tokens'"},
      {"dinov2", R"({"pruned_heads": {"0": [1]}})", "'pruned_heads'"},
  }));
  CHECK_THROWS_WITH(patched_encoder(name, patch), Says(message));
}

TEST_CASE("an encoder that is not there, or not whole, is refused with the cause") {
  const Scratch folder;
  CHECK_THROWS_WITH(load_encoder(folder / "none"), Says("neither a folder"));
  CHECK_THROWS_WITH(load_encoder(folder.path()), Says("has no config.json"));
  folder.write("config.json", "{\"architecture\": ");
  CHECK_THROWS_WITH(load_encoder(folder.path()), Says("config.json") && Says("JSON"));
  folder.write("config.json", contents_of(fixture("encoders/basic/config.json")));
  CHECK_THROWS_WITH(load_encoder(folder.path()), Says("pytorch_model.bin"));
  folder.write("model.safetensors",
               contents_of(fixture("encoders/basic/model.safetensors")).substr(0, 20'000));
  CHECK_THROWS_WITH(load_encoder(folder.path()), Says("cut off"));
}

TEST_CASE("an encoder's checksum covers what decides its features, and nothing else") {
  const std::string checksum = tiny_encoder("vit").checksum;
  CHECK(checksum == "f44854335c4370a2");  // model files store it
  CHECK(patched_encoder("vit", R"({"hidden_dropout_prob": 0.5})").checksum == checksum);
  CHECK(patched_encoder("vit", R"({"num_attention_heads": 4})").checksum != checksum);
  CHECK(patched_encoder("vit", R"({"layer_norm_eps": 0.1})").checksum != checksum);
  CHECK(patched_encoder("vit", R"({"do_normalize": false})", "preprocessor_config.json").checksum !=
        checksum);
}

TEST_CASE("a bag is encoded once for a folder, and again for other pixels or weights") {
  std::atomic<Index> reads = 0;
  Dataset images = counted_images(reads);
  const PretrainedEncoder encoder = tiny_encoder("basic");
  const Scratch folder;
  Values shares;
  const Bags first =
      encode_bags(encoder, images, folder.path(), [&](double share) { shares.push_back(share); });
  CHECK(reads.exchange(0) == 6);
  CHECK((std::ranges::is_sorted(shares) && shares.back() == 1));
  CHECK((first[1].id == "bag1" && first[1].label == 1 && first[1].group == "patient"));
  CHECK(first[2].shape == Shape{3, encoder.width});
  CHECK(distance(all_instances(encode_bags(encoder, images, folder.path())), all_instances(first)) == 0);
  CHECK(reads == 0);

  SECTION("a file that is cut off") {
    for (const auto& entry : std::filesystem::directory_iterator(folder.path())) resize_file(entry.path(), 8);
  }
  SECTION("another window") { images.imaging = {.window_centre = 100, .window_width = 50}; }
  SECTION("fine-tuned weights") { xavier_normal(encoder.parameters()[0]); }
  encode_bags(encoder, images, folder.path());
  CHECK(reads == 6);
}

TEST_CASE("features do not depend on the threads, or on a bag's company") {
  std::atomic<Index> reads = 0;
  const Dataset images = counted_images(reads);
  const PretrainedEncoder encoder = tiny_encoder(GENERATE("bottleneck", "optimus"));
  set_threads(1);
  const Tensor alone = encode_bags(encoder, images.subset({2}), "")[0].instances();
  set_threads(3);
  const Tensor together = encode_bags(encoder, images, "")[2].instances();
  set_threads(0);
  CHECK(distance(together, alone) == 0);
}

TEST_CASE("a fine-tuned encoder keeps its batch norms, and its clone is apart from it") {
  const PretrainedEncoder encoder = tiny_encoder("basic");
  const auto copy = clone(encoder);
  CHECK(std::ranges::none_of(encoder.parameters(), &Variable::requires_grad));
  encoder.thaw_last_block();
  MilModel model(encoder, MeanPooling(), encoder.width);
  model.train();
  CHECK(encoder.treats_instances_apart());
  fit(model, {Bag("a", uniform({2, 3, 32, 32}, 0, 255), 0), Bag("b", uniform({2, 3, 32, 32}, 0, 255), 1)},
      {.epochs = 1});
  CHECK(encoder.current_checksum() != encoder.checksum);
  CHECK(copy->current_checksum() == encoder.checksum);
}

#ifdef MILGRAD_WITH_HDF5
TEST_CASE("extracted features are read back, and only missing or stale files are written again") {
  std::atomic<Index> reads = 0;
  Dataset images = counted_images(reads);
  for (const Bag& bag : images.bags) {
    images.details[bag.id].coordinates = 256 * reshape(arange(2 * bag.size()), {-1, 2});
    images.details[bag.id].tile_size = 256;
  }
  const PretrainedEncoder encoder = tiny_encoder("basic");
  const Scratch folder;
  CHECK(extract_features(encoder, images, folder.path()) == 3);
  const Dataset back = read_dataset(folder.path(), {.labels_required = false});
  CHECK(distance(all_instances(back.bags), all_instances(encode_bags(encoder, images, ""))) == 0);
  CHECK(back.about(back.bags[1]).coordinates.to_vector() == Values{0, 256, 512, 768});
  CHECK(back.about(back.bags[1]).tile_size == 256);
  CHECK(app::Hdf5File(folder / "bag0.h5").text_attribute("encoder_checksum") == encoder.checksum);

  CHECK(has_features(folder / "bag0.h5", encoder, images.bags[0]));
  CHECK_FALSE(has_features(folder / "bag0.h5", encoder, images.bags[1]));
  CHECK_FALSE(has_features(folder / "bag0.h5", tiny_encoder("vit"), images.bags[0]));
  CHECK(extract_features(encoder, images, folder.path()) == 0);
  resize_file(folder / "bag1.h5", 1000);
  images.bags[2] = Bag("bag2", uniform({3, 3, 8, 8}, 0, 255), 0);
  CHECK(extract_features(encoder, images, folder.path()) == 2);

  images.bags[0].id = "../up";
  CHECK(extract_features(encoder, images, folder.path()) == 1);
  CHECK(exists(folder / "%2E.%2Fup.h5"));
  folder.write("bag1.h5", contents_of(fixture("arrays/clam.h5")));
  CHECK_THROWS_WITH(extract_features(encoder, images, folder.path()), Says("not written by milgrad"));
}
#endif
