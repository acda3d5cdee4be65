// Each file below a folder is accounted for, and the folders' names are heeded.
#include <random>

#include <milgrad/apps/study/report/html.hpp>
#include <milgrad/tests/datasets/cohort.hpp>

namespace {

std::string noise_png(int seed, int width = 12, int height = 12) {
  std::vector<unsigned char> pixels(width * height);
  std::mt19937 random(seed);
  for (unsigned char& pixel : pixels) pixel = 20 + random() % 180;
  return app::as_png(pixels, width, 1);
}

std::string mask_png() {
  std::vector<unsigned char> pixels(144);
  std::fill_n(pixels.begin() + 30, 5, 1);
  return app::as_png(pixels, 12, 1);
}

/// Slides s0 to s3, with two images each. {0} is the slide, {1} the image's number, and {2} the class.
struct ImageTree : Scratch {
  explicit ImageTree(const char* form, int width = 12, int height = 12) {
    for (int i = 0; i < 8; ++i) write(name(form, i), noise_png(i, width, height));
  }
  static std::string name(const char* form, int i) {
    return "data/" +
           fmt::format(fmt::runtime(form), fmt::format("s{}", i / 2), i % 2, i < 4 ? "normal" : "tumor");
  }
  DataCheck check(const ReadOptions& options = {}) const { return check_data(path() / "data", options); }
  std::filesystem::path sheet() const {
    return write("sheet.csv", "slide_id,label\ns0,0\ns1,0\ns2,1\ns3,1\n");
  }
};

/// "s0:2 s1:2", or else why the data is refused.
std::string bags_or_refusal(const DataCheck& check) {
  std::string text = as_lines(check.problems) + as_lines(check.audit.texts(Finding::refused));
  if (!text.empty()) return text;
  for (const Bag& bag : check.data.bags) text += fmt::format(" {}:{}", bag.id, bag.size());
  return text.substr(1);
}

constexpr const char* four_pairs = "s0:2 s1:2 s2:2 s3:2";

}  // namespace

TEST_CASE("drawn masks are no instances, whatever they are called") {
  for (const char* form :
       {"{2}/{0}/{1}_mask.png", "{2}/{0}/{1}_HGE_Seg.png", "{2}/{0}/{1}-lesion.png", "{2}/{0}/gt/{1}.png",
        "masks/{0}/{1}.png", "{2}/{0}/{1}.tif", "{2}/{0}/drawn{1}.png"}) {
    INFO(form);
    const ImageTree tree("{2}/{0}/{1}.png");
    for (int i = 4; i < 8; ++i) tree.write(ImageTree::name(form, i), mask_png());
    const DataCheck check = tree.check();
    CHECK(bags_or_refusal(check) == four_pairs);
    CHECK((check.account.at("masks").size() == 4 && check.account.at("instances").size() == 8));
  }
  const ImageTree tree("{2}/{0}/{1}.png");
  tree.write("data/tumor/s3/1_seg.png", noise_png(8));  // a picture, despite its name
  tree.write("data/tumor/s2/1_mask.png", mask_png());
  CHECK(bags_or_refusal(tree.check()) == "s0:2 s1:2 s2:2 s3:3");
  CHECK(bags_or_refusal(tree.check({.allow = {"masks"}})) == "s0:2 s1:2 s2:3 s3:3");
}

TEST_CASE("each file is in the account once, and one that would be passed over stops the run") {
  const ImageTree tree("{2}/{0}/{1}.png");
  for (const char* name :
       {"README.md", "normal/s0/Thumbs.db", ".DS_Store", "lost+found/7", "normal/s0/list.csv"})
    tree.write(std::string("data/") + name, "a");
  std::string counts;
  for (const auto& [kind, files] : tree.check().account) counts += fmt::format("{} {}, ", kind, files.size());
  CHECK(counts == "companions 1, instances 8, litter 3, sheets 1, ");
  CHECK(bags_or_refusal(tree.check()) == four_pairs);
  for (const std::string name :
       {"normal/s0/2.gif", "normal/s0/more/2.png", "normal/overview.png", "normal/s0/2.npy"}) {
    const auto stray = tree.write("data/" + name, noise_png(9));
    CHECK_THAT(bags_or_refusal(tree.check()), Says(name) && Says("unread-files"));
    CHECK(bags_or_refusal(tree.check({.allow = {"unread-files"}})) == four_pairs);
    std::filesystem::remove(stray);
    if (name.find("more") != std::string::npos) std::filesystem::remove(stray.parent_path());
  }
}

TEST_CASE("a bag's index, its copy as .pt and its slide are companions, and Labels.csv is the sheet") {
  const MadeUpCohort cohort;
  for (const char* name : {"s00.index.npz", "s01.pt", "s02.svs", "s03.png"})
    cohort.write(std::string("bags/") + name, "a");
  std::filesystem::rename(cohort / "labels.csv", cohort / "bags/Labels.csv");
  const DataCheck check = check_data(cohort / "bags");
  check.require_usable();
  CHECK((check.data.bags.size() == 24 && check.account.at("companions").size() == 4));
}

TEST_CASE("the sheet says whether files or folders are the bags") {
  for (const char* form : {"{0}/{1}.png", "{2}/{0}/{1}.png", "{0}/images/{1}.png", "{0}/series{1}/0.png"}) {
    const ImageTree tree(form);
    CHECK(bags_or_refusal(tree.check({.labels = tree.sheet()})) == four_pairs);
  }
  for (const char* form : {"{0}.png", "{2}/{0}.png"}) {
    const ImageTree tree(form);
    const DataCheck check = tree.check({.labels = tree.sheet()});
    CHECK((bags_or_refusal(check) == "s0:1 s1:1 s2:1 s3:1" && check.data.imaging.each_image_is_a_bag));
  }
}

TEST_CASE("images in a few folders are each a bag, and large ones are tiled unasked") {
  const ImageTree tree("{2}/{0}.png", 448, 230);
  CHECK(bags_or_refusal(tree.check()) == "s0:1 s1:1 s2:1 s3:1");
  const DataCheck tiled = tree.check({.least_encoded_side = 1});
  CHECK((bags_or_refusal(tiled) == four_pairs && tiled.data.imaging.tile == 224));
  CHECK(labels_of(tiled.data.bags) == std::vector{0, 0, 1, 1});
  CHECK_THAT(as_lines(tiled.notes), Says("8 used, 0 blank, and 8 left out"));
  const Imaging whole = imaging_for_model(tree.check().data.imaging);
  CHECK(bags_or_refusal(check_data(tree / "data/tumor",
                                   {.labels_required = false, .imaging = whole, .least_encoded_side = 1})) ==
        "s2:1 s3:1");
  CHECK(bags_or_refusal(
            tree.check({.labels_required = false, .least_encoded_side = 1, .ignores_labels = true})) ==
        "normal:2 tumor:2");
}

TEST_CASE("a folder with one file is a bag under the folder's name") {
  const Scratch folder;
  for (int i = 0; i < 4; ++i)
    folder.write(fmt::format("{}/s{}/cells.csv", i / 2, i), fmt::format("a\n{}\n9\n", i));
  const DataCheck check = check_data(folder.path());
  CHECK((bags_or_refusal(check) == four_pairs && labels_of(check.data.bags) == std::vector{0, 0, 1, 1}));
}

TEST_CASE("folders named train and test are a split, and a class's folder must agree with the sheet") {
  const MadeUpCohort cohort;
  const auto move_to = [&](const Made::Cells& folder) {
    std::filesystem::remove_all(cohort / "bags");
    for (int bag = 0; bag < 24; ++bag) cohort.save(folder(bag) + "/" + Made::slide(bag), Made::features(bag));
  };
  move_to([](int bag) { return (bag < 16 ? "Training/" : "imagesTs/") + Made::label(bag); });
  for (const DataCheck& check : {cohort.usable(), check_data(cohort / "bags")}) {
    const std::vector<Role> roles = folds_from_column(check.data, "split").at(0).roles;
    CHECK((std::ranges::count(roles, Role::test) == 8 && check.data.classes.size() == 2));
    CHECK(std::ranges::count(check.data.schema.columns, "split", &Schema::Column::role) == 1);
  }
  cohort.sheet({{"slide_id", Made::slide}, {"label", starting_with({"tumor"}, Made::label)}});
  CHECK_THAT(bags_or_refusal(cohort.check()), Says("'s00'") && Says("folder-class"));
  cohort.sheet(
      {{"slide_id", Made::slide}, {"label", Made::label}, {"split", cycling({"train", "test"}, 12)}});
  CHECK_THAT(bags_or_refusal(cohort.check()), Says("the sheet says 'test'") && Says("split-folders"));
  cohort.sheet({{"slide_id", Made::slide}, {"label", Made::label}});
  move_to(cycling({"train", "external"}, 12));
  CHECK_THAT(bags_or_refusal(cohort.check()), Says("external") && Says("split-folders"));
}

TEST_CASE("an image that is read later must not have changed") {
  const ImageTree tree("{2}/{0}.png");
  const DataCheck kept = tree.check({.imaging = {.tile = 4}}), unkept = tree.check({.least_encoded_side = 1});
  tree.write("data/normal/s0.png", noise_png(1, 8, 8));
  CHECK(kept.data.bags[0].instances().size(0) == 9);
  CHECK_THROWS_WITH(kept.data.specimen(0).tiled_images.at(0)(100), Says("s0.png") && Says("changed"));
  CHECK_THROWS_WITH(unkept.data.bags[0].instances(), Says("s0.png") && Says("changed"));
}

TEST_CASE("options may add to a model's imaging, and not contradict it") {
  const Imaging trained{.tile = 8, .drops_white_tiles = true};
  const Imaging joined = imaging_for_model(trained, {.resize = 4});
  CHECK((joined.tile == 8 && joined.resize == 4 && joined.drops_white_tiles));
  CHECK_THROWS_WITH(imaging_for_model(trained, {.tile = 4}), Says("trained with") && Says("tile 8"));
}
