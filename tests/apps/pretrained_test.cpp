// The commands on a pretrained encoder, here a tiny one with random weights.
#include <milgrad/apps/study/report/html.hpp>
#include <milgrad/readers.hpp>
#include <milgrad/tests/apps/shell.hpp>

namespace {

/// Twelve images of noise in two classes, and a copy of an encoder. The ill ones are redder.
void write_scans(const Shell& shell, int side) {
  Random random(1);
  for (int bag = 0; bag < 12; ++bag) {
    std::vector<unsigned char> pixels(std::size_t(side) * side * 3);
    for (std::size_t i = 0; i < pixels.size(); ++i)
      pixels[i] = random.bits() % 100 + (i % 3 == 0 && bag % 2 == 1 ? 120 : 0);
    shell.write(fmt::format("scans/{}/{}.png", bag % 2 == 1 ? "ill" : "healthy", bag),
                app::as_png(pixels, side, 3));
  }
  std::filesystem::copy(fixture("encoders/basic"), shell / "encoder");
}

}  // namespace

TEST_CASE("large images ask for the pretrained encoder, but check loads none") {
  const Shell shell;
  write_scans(shell, 96);
  const std::string empty_cache = "HF_HOME=$PWD/hub HF_HUB_CACHE=$PWD/hub ";
  CHECK(shell.run(empty_cache + "milgrad check scans") == 0);
  CHECK(shell.run(empty_cache + "milgrad cv scans --folds 2") == 2);
  CHECK_THAT(shell.text("stderr"), Says("facebook/dinov2-small"));
  CHECK(shell.json(empty_cache +
                   "milgrad train scans --resize 32 --epochs 1 --no-calibrate")["settings"]["recipe"] ==
        "plain");
}

TEST_CASE("a model names its encoder, and refuses other weights") {
  const Shell shell;
  write_scans(shell, 32);
  const auto trained = shell.json("milgrad train scans --encoder encoder --epochs 20 --no-calibrate --out a");
  CHECK(trained["settings"]["recipe"] == "pretrained");
  CHECK(trained["train"]["auc"] == 1);
  const auto predicted = shell.json("milgrad predict a scans --allow seen-bags");
  CHECK(predicted["test"]["loss"] == trained["train"]["loss"]);
  CHECK(shell.json("milgrad predict a scans")["seen_bags"].size() == 12);

  std::filesystem::remove_all(shell / "encoder");
  std::filesystem::copy(fixture("encoders/bottleneck"), shell / "encoder");
  CHECK(shell.run("milgrad predict a scans") == 2);
  CHECK_THAT(shell.text("stderr"), Says("other weights"));
}

TEST_CASE("an encoder takes images of any size, and none depends on its company") {
  const Shell shell;
  write_scans(shell, 32);
  Random random(2);
  const auto noise = [&](int width, int height) {
    std::vector<unsigned char> pixels(std::size_t(width) * height * 3);
    for (unsigned char& value : pixels) value = random.bits() % 200;
    return app::as_png(pixels, width, 3);
  };
  const std::string wide = noise(130, 100), tall = noise(97, 240);
  shell.write("scans/ill/wide.png", wide);
  CHECK(shell.run("milgrad train scans --recipe plain") == 2);
  CHECK_THAT(shell.text("stderr"), Says("bag 'wide'") && Says("--resize"));
  shell.json("milgrad train scans --encoder encoder --epochs 1 --no-calibrate --out a");
  CHECK_THAT(shell.text("stderr"), Says("several sizes"));

  for (const char* path : {"new/both/1.png", "new/wide/1.png"}) shell.write(path, wide);
  for (const char* path : {"new/both/2.png", "new/tall/1.png"}) shell.write(path, tall);
  const PretrainedEncoder encoder = load_encoder(shell / "encoder");
  const Dataset images = read_dataset(
      shell / "new", {.labels_required = false, .least_encoded_side = 1, .ignores_labels = true});
  const Bags features = encode_bags(encoder, images, "");
  REQUIRE(features.size() == 3);
  CHECK(features[0].instances().to_vector() ==
        concat({features[2].instances(), features[1].instances()}).to_vector());
}

TEST_CASE("signed bytes keep their sign in a bag of several sizes") {
  const Shell shell;
  for (const int side : {20, 30}) {
    // A TIFF's tags are its sides, depth, compression, colours, pixels' place and bytes, and number format.
    const std::map<int, int> tags = {{256, side}, {257, side}, {258, 8},           {259, 1},
                                     {262, 1},    {273, 110},  {279, side * side}, {339, 2}};
    std::vector<int> words = {0x4949, 42, 8, 0, int(tags.size())};
    for (const auto& tag : tags) words.insert(words.end(), {tag.first, 3, 1, 0, tag.second, 0});
    words.insert(words.end(), {0, 0});
    std::string tiff;
    for (const int word : words) tiff += {char(word % 256), char(word / 256)};
    shell.write(fmt::format("new/a/{}.tif", side), tiff + std::string(std::size_t(side) * side, char(-50)));
  }
  const Dataset images = read_dataset(
      shell / "new", {.labels_required = false, .least_encoded_side = 1, .ignores_labels = true});
  CHECK(max(abs(images.bags.at(0).instances() + 50)).item() < 1e-3);
}

TEST_CASE("shards on a pretrained encoder give the predictions of one run, and heat maps") {
  const Shell shell;
  write_scans(shell, 32);
  std::filesystem::remove(shell / "scans/ill/1.png");
  const std::string cv =
      "milgrad cv scans --tile 24 --encoder encoder --epochs 2 --folds 2 --no-calibrate --out ";
  shell.json(cv + "whole --heatmaps");
  CHECK(std::filesystem::exists(shell / "whole/heatmaps/3.png"));
  CHECK(shell.run(cv + "parts --shard 1/2 && " + cv + "parts --shard 2/2 && " + cv + "parts") == 0);
  CHECK(shell.text("parts/predictions.csv") == shell.text("whole/predictions.csv"));
}

#ifdef MILGRAD_WITH_HDF5
TEST_CASE("extract writes features that can be read, and goes on where it stopped") {
  const Shell shell;
  write_scans(shell, 32);
  const std::string extract = "milgrad extract scans/ill --tile 16 --encoder encoder --resume --out ill";
  CHECK(shell.json(extract)["written"] == 6);
  std::filesystem::remove(shell / "ill/features/1.h5");
  CHECK(shell.json(extract)["written"] == 1);
  shell.write("labels.csv", "slide_id,label\n1,0\n3,0\n5,0\n7,1\n9,1\n11,1\n");
  CHECK(shell.run("milgrad train ill/features --labels labels.csv --epochs 1 --no-calibrate") == 0);
  CHECK_THAT(shell.text("stderr"), Says("24 instances of 8 features"));
}
#endif
