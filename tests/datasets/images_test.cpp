// Bags from image files: tiles, patterns, sheets, and what is made of them.
#include <milgrad/apps/study/explanation.hpp>
#include <milgrad/apps/study/report/heatmaps.hpp>
#include <milgrad/apps/study/report/html.hpp>
#include <milgrad/datasets/readers/cohort/patients.hpp>
#include <milgrad/datasets/readers/files/image_file.hpp>
#include <milgrad/tests/apps/shell.hpp>
#include <milgrad/tests/datasets/findings.hpp>

namespace {

std::string grey_png(int width, int height, const std::function<int(int x, int y)>& value) {
  std::vector<unsigned char> pixels(width * height);
  for (int i = 0; i < width * height; ++i) pixels[i] = value(i % width, i / width);
  return app::as_png(pixels, width, 1);
}

/// Its first pixel is its number.
std::string numbered_png(int number) {
  return grey_png(8, 8, [&](int x, int y) { return number + x + 2 * y; });
}

/// 3 x 2 tiles of 8, and an edge. The first is three quarters white, and the last is black.
std::string tissue_png(int shade = 0) {
  return grey_png(27, 18, [&](int x, int y) {
    return x < 8 && y < 6 ? 250 : x >= 16 && y >= 8 ? 0 : shade + x + 3 * y;
  });
}

Values first_pixels(const Bag& bag) {
  return slice(reshape(bag.instances(), {bag.size(), -1}), 1, 0, 1).to_vector();
}

/// Patient p has the images 3p to 3p + 2. In an odd patient, the second has label 1.
std::string write_nuclei(const Scratch& folder) {
  std::string sheet = "row,patient_id,file,tumour\n";
  for (int i = 23; i >= 0; --i) {
    folder.write(fmt::format("images/{}.png", i), numbered_png(i));
    sheet += fmt::format("{},p{},{}.png,{}\n", 23 - i, i / 3, i, int(i % 6 == 4));
  }
  folder.write("nuclei.csv", sheet);
  return sheet;
}

}  // namespace

TEST_CASE("an image is a bag of its tiles that are not blank, and its folder is its class") {
  const Scratch folder;
  for (int i = 0; i < 4; ++i)
    folder.write(fmt::format("{}/s{}.png", i < 2 ? "benign" : "malignant", i), tissue_png(i));
  const Dataset data = read_dataset(folder.path() / "", {.imaging = {.tile = 8, .drops_white_tiles = true}});
  CHECK(labels_of(data.bags) == std::vector{0, 0, 1, 1});
  CHECK((data.bags[0].id == "s0" && data.bags[0].shape == Shape{4, 1, 8, 8} &&
         data.specimen(0).tile_size == 8));
  CHECK(data.specimen(0).coordinates.to_vector() == Values{8, 0, 16, 0, 0, 8, 8, 8});
  CHECK(first_pixels(data.bags[1]) == Values{9, 17, 25, 33});
  CHECK(read_dataset(folder.path(), {.imaging = {.tile = 8}}).bags[0].size() == 5);  // white holds something
  CHECK_THROWS_WITH(read_dataset(folder.path(), {.imaging = {.tile = 20}}), Says("less than one tile"));
  folder.write("benign/white.png", grey_png(8, 8, [](int x, int) { return 230 + x; }));
  CHECK_THROWS_WITH(read_dataset(folder.path(), {.imaging = {.tile = 8}}), Says("all its tiles are blank"));
  CHECK_THROWS_WITH(read_dataset(folder.write("a.svs", "II"), {.imaging = {.tile = 8}}),
                    Says("whole slide") && Says("features"));
}

TEST_CASE("a pattern names the bags of a flat folder") {
  const Scratch folder;
  for (const int patient : {7, 10}) {
    for (const int k : {1, 2, 10})
      folder.write(fmt::format("ct/{} ({}).png", patient, k), numbered_png(10 * patient + k));
  }
  ReadOptions options{.labels = folder.write("labels.csv", "patient_id,label\n10,0\n7,1\n")};
  for (const char* pattern : {"^[0-9]+", R"((.*) .*\.png)"}) {
    options.bag_pattern = pattern;
    const Bags bags = read_dataset(folder.path() / "ct", options).bags;
    CHECK((bags.at(0).id == "7" && labels_of(bags) == std::vector{1, 0}));
    CHECK(first_pixels(bags[0]) == Values{71, 72, 80});
  }
  folder.write("ct/scout.png", numbered_png(0));
  CHECK_THROWS_WITH(read_dataset(folder.path() / "ct", options), Says("does not match: 'scout.png'"));
  options.skip_missing = true;
  CHECK(read_dataset(folder.path() / "ct", options).bags.size() == 2);
}

TEST_CASE("a sheet names each image's bag and label") {
  const Scratch folder;
  const std::string sheet = write_nuclei(folder);
  const auto read = [&](const std::string& text, ReadOptions options = {}) {
    options.instances = folder.write("nuclei.csv", text);
    options.instance_label = "tumour";
    return read_dataset(folder.path() / "images", options);
  };
  const Specimens bags = read(sheet).specimens();
  CHECK(labels_of(bags_of(bags)) == std::vector{0, 1, 0, 1, 0, 1, 0, 1});
  CHECK((bags[3].id == "p3" && bags[3].instance_labels == std::vector{0, 1, 0}));
  CHECK(first_pixels(bags[3]) == Values{9, 10, 11});

  const auto with = [&](const std::string& old, const std::string& text) {
    std::string changed = sheet;
    for (std::size_t at = 0; (at = changed.find(old, at)) != std::string::npos; at += text.size())
      changed.replace(at, old.size(), text);
    return changed;
  };
  for (const std::string& same : {with(".png", ""), with(".png", ".PNG"),
                                  with(",10.png", R"(,D:\images\10.png)"), with("row", "instance")})
    CHECK(first_pixels(read(same).bags.at(3)) == Values{9, 10, 11});
  CHECK(read(sheet, {.labels_required = false, .where = {"tumour=0"}}).bags.at(3).size() == 2);
  CHECK_THROWS_WITH(read(sheet + "24,p2,10.png,1\n"), Says("line 26") && Says("an earlier row"));
  CHECK_THROWS_WITH(read(sheet + "24,p2,99.png,1\n"), Says("line 26: 99.png"));
  CHECK_THROWS_WITH(read(with("10.png,1", "10.png,2")), Says("line 15") && Says("0 and 1"));
  CHECK_THROWS_WITH(read(with("10.png,1", "10.png,")), Says("'p3' has a missing label"));
  CHECK_THROWS_WITH(read(with(".png", ".jpg")), Says("24 images with no bag, or no file"));

  for (const char* name : {"a/0.png", "b/0.png"})
    folder.write(std::string("nested/") + name, numbered_png(name[0]));
  const auto paths = folder.write("paths.csv", "bag,file,label\nx,b/0.png,0\ny,a/0.png,1\n");
  CHECK(first_pixels(read_dataset(folder.path() / "nested/", {.instances = paths}).bags.at(0)) ==
        Values{'b'});

  std::string opposite = "patient_id,label\n";
  for (int p = 0; p < 8; ++p) opposite += fmt::format("p{},{}\n", p, 1 - p % 2);
  CHECK(labels_of(read(sheet, {.labels = folder.write("labels.csv", opposite)}).bags) ==
        std::vector{1, 0, 1, 0, 1, 0, 1, 0});
}

TEST_CASE("instance labels score the weights in the bags that hold a 1") {
  Specimens bags(3, Specimen("", Tensor::zeros({3, 1}), 1));
  bags[0].instance_labels = {1, 0, -1};
  bags[1].instance_labels = {0, 1, 0};
  bags[2].instance_labels = {0, 0, 0};
  const Prediction prediction{{0}, Tensor::from({3}, Values{0.5, 0.3, 0.2})};
  const auto [auc, hit_rate] = app::score_instances(bags, std::vector(3, prediction)).value();
  CHECK(auc == 4.0 / 6);
  CHECK(hit_rate == 0.5);
}

TEST_CASE("instance labels are reported, and never reach the loss") {
  const Shell shell;
  std::string sheet = write_nuclei(shell);
  const std::string cv =
      "milgrad cv images --instances nuclei.csv --instance-label tumour --folds 2 --epochs 1 --embed 4 "
      "--hidden 2 --out ";
  const auto before = shell.json(cv + "a")["cv"];
  CHECK((before["instance_auc"].is_number() && before["key_instance_hit_rate"].is_number()));
  for (const char* image : {",3.png,", ",5.png,", ",9.png,"}) sheet[sheet.find(image) + 7] = '1';
  shell.write("nuclei.csv", sheet);
  CHECK(shell.json(cv + "b")["cv"]["instance_auc"] != before["instance_auc"]);
  CHECK(shell.text("a/predictions.csv") == shell.text("b/predictions.csv"));
}

TEST_CASE("a model remembers its tiling, and predicts on one image") {
  const Shell shell;
  for (int i = 0; i < 4; ++i) shell.write(fmt::format("set/{}/s{}.png", i % 2, i), tissue_png(i));
  shell.json("milgrad train set --tile 8 --epochs 1 --embed 4 --hidden 2 --out run");
  CHECK(shell.json("milgrad predict run set/1/s3.png --out one")["seen_bags"] == nlohmann::json{"s3"});
  CHECK(shell.run("milgrad predict run set/1/s3.png --tile 4") == 2);
  CHECK_THAT(shell.text("stderr"), Says("trained with --tile 8"));
}

TEST_CASE("a heat map lies over its image, at that image's size and origin") {
  const Scratch folder;
  for (const char* name : {"set/p_a.png", "set/p_b.png"}) folder.write(name, tissue_png(name[6]));
  const Dataset data =
      read_dataset(folder.path() / "set", {.labels_required = false,
                                           .group_pattern = "^p",
                                           .level = "patient",
                                           .imaging = {.tile = 8, .drops_white_tiles = true}});
  write_heatmaps(folder.path(), data, {{{1}, {}, Tensor::from({8}, Values{0, 0, 0, 0, 1, 0, 0, -1})}});
  const app::Raster file = app::read_image(folder.path() / "p_b.png");
  REQUIRE(file.shape() == Shape{3, 18, 27});
  const Tensor map = file.crop(0, 0, file.shape());
  const auto redness = [&](Index x, Index y) { return map.at({0, y, x}) - map.at({2, y, x}); };
  CHECK((redness(8, 0) > 50 && redness(15, 7) > 50 && redness(8, 8) < -50));
  CHECK((redness(7, 0) == 0 && redness(16, 7) == 0 && redness(8, 16) == 0));
  CHECK(map.at({0, 7, 15}) > map.at({0, 0, 8}));  // the tissue shows through
}

TEST_CASE("images are decoded once, whatever type holds their pixels") {
  for (const char* name : {"alpha.png", "interlaced_16_bits.png", "signed.tif", "float.tif"}) {
    const Scratch folder;
    const auto path = folder.write(name, contents_of(fixture("image_kinds") / name));
    const Bag bag = read_dataset(path, {.labels_required = false}).bags.at(0);
    const Tensor pixels = app::read_image(path).crop(0, 0, bag.instance_shape());
    std::filesystem::remove(path);
    CHECK(bag.instances().to_vector() == pixels.to_vector());
  }
}

TEST_CASE("arrays may have their channels last") {
  const MadeUpCohort cohort;
  const Tensor images = randn({2, 3, 6, 5});
  cohort.save("a", transpose(transpose(images, 1, 2)));
  const Bag bag = read_dataset(cohort.path() / "bags/a.npy", {.labels_required = false}).bags.at(0);
  CHECK((bag.shape == images.shape() && bag.instances().to_vector() == images.to_vector()));
}

TEST_CASE("resizing keeps the proportions, but a model from before that still stretches") {
  const Scratch folder;
  const auto path =
      folder.write("wide.png", grey_png(16, 8, [](int x, int y) { return x + y == 0 ? 10 : 100; }));
  const auto last_column = [&](const Imaging& imaging) {
    return slice(read_dataset(path, {.labels_required = false, .imaging = imaging}).bags.at(0).instances(), 3,
                 3, 4)
        .to_vector();
  };
  CHECK(distance(last_column({.resize = 4}), {10, 100, 100, 10}) < 1e-4);
  CHECK(distance(last_column({.resize = 4, .stretch = true}), {100, 100, 100, 100}) < 1e-4);
  CHECK(load_trained(fixture("format_2/train/model.safetensors")).imaging.stretch);
}

TEST_CASE("a faint background is not taken for another scale") {
  const MadeUpCohort cohort;
  for (int i = 0; i < 24; ++i) {
    const Tensor slices = concat({1 + 0.1 * randn({i % 2 == 0 ? 3 : 7, 8, 8}), 100 + randn({5, 8, 8})});
    cohort.save(MadeUpCohort::slide(i), i == 5 ? slices / 255 : slices);
  }
  CHECK_THAT(findings_in(cohort.check()), Says("the numbers of bag 's05' are on another scale"));
}

TEST_CASE("a warning about an image names it") {
  const MadeUpCohort cohort;
  Bags bags;
  for (int i = 0; i < 24; ++i) {
    Tensor slices = randn({4, 1, 8, 8});
    if (i == 23) slices.mutable_data<float>()[2 * 64 + 15] = 9999;
    cohort.save(MadeUpCohort::slide(i), slices);
    bags.emplace_back("", slices, 0);
  }
  CHECK_THAT(findings_in(cohort.check()), Says("9999 in slice 2 (from 0) of bag 's23'"));
  CHECK_THAT(
      familiarity({provenance_of({Bags(bags.begin(), bags.end() - 1)})}, {Bags{bags.back()}}).at(0).oddity,
      Says("slice 2") && Says("9999") && !Says("feature"));
}
