#include <fcntl.h>
#include <sys/file.h>

#include <cstring>

#include <milgrad/tests/apps/shell.hpp>
#include <milgrad/tests/datasets/findings.hpp>

namespace {

Specimen only_bag(const std::filesystem::path& path, ReadOptions options = {}) {
  options.labels_required = false;
  return read_dataset(path, options).specimen(0);
}

Tensor with_cell(const Tensor& x, Index position, float value) {
  Tensor changed = x.clone();
  changed.mutable_data<float>()[position] = value;
  return changed;
}

/// A NIfTI-1 file of 4 x 5 x 6 voxels, in which the one at (right, front, head) = (x, y, z) holds 100x + 10y
/// + z, with a slope of 2 and an intercept of -1000. Stored axis i runs along `axes[i]`, backwards if
/// `flipped[i]`.
[[maybe_unused]] std::string nifti_bytes(std::array<int, 3> axes, std::array<bool, 3> flipped,
                                         std::int16_t times = 1) {
  const std::array<int, 3> sizes = {4, 5, 6}, weights = {100, 10, 1};
  std::string bytes(352, '\0');
  const auto put = [&](std::size_t at, auto value) { std::memcpy(bytes.data() + at, &value, sizeof value); };
  put(0, 348);
  put(40, std::array<std::int16_t, 5>{4, std::int16_t(sizes[axes[0]]), std::int16_t(sizes[axes[1]]),
                                      std::int16_t(sizes[axes[2]]), times});
  put(70, std::array<std::int16_t, 2>{4, 16});  // int16
  put(108, std::array<float, 3>{352, 2, -1000});
  put(254, std::int16_t{1});  // the three rows of the transform are given
  for (int i = 0; i < 3; ++i) put(280 + 16 * axes[i] + 4 * i, flipped[i] ? -1.0F : 1.0F);
  bytes.replace(344, 3, "n+1");
  for (int voxel = 0; voxel < 120 * times; ++voxel) {
    int value = 0;
    for (int i = 0, rest = voxel; i < 3; rest /= sizes[axes[i++]]) {
      const int size = sizes[axes[i]];
      value += weights[axes[i]] * (flipped[i] ? size - 1 - rest % size : rest % size);
    }
    bytes += {char(value % 256), char(value / 256)};
  }
  return bytes;
}

}  // namespace

TEST_CASE("duplicates are found though all bags start with the same row") {
  const MadeUpCohort cohort;
  for (int bag = 0; bag < 24; ++bag)
    cohort.save(MadeUpCohort::slide(bag),
                concat({Tensor::zeros({1, 20}), MadeUpCohort::features(bag == 23 ? 19 : bag)}));
  const DataCheck check = cohort.usable();
  CHECK_THAT(findings_in(check), Says("'s23' is a duplicate of bag 's19'"));
  CHECK((group_count(check) == 23 && check.data.group_noun == "group"));
}

TEST_CASE("a wild value is found beside a larger feature, and a rare feature is not wild") {
  const auto findings_with = [](int wild) {
    std::string text = "bag,label,area,ratio,rare\n";
    for (int i = 0; i < 24; ++i)
      text += fmt::format("b{},{},{},{},{}\n", i / 2, i / 2 % 2, 90'000 + i, i == 7 ? wild : 1 + i % 3,
                          i == 9 ? 5000 : 0);
    return findings_in(check_data(Scratch().write("t.csv", text)));
  };
  CHECK(findings_with(2).empty());
  CHECK_THAT(findings_with(1234), Says("1234 in column 'ratio' of bag 'b3'"));
}

TEST_CASE("[1, K, D] is K instances, unless the others are images; and [H, W, slices] is refused") {
  const MadeUpCohort cohort;
  const std::string plain = bags_in(cohort.usable());
  const auto save_all = [&](const auto& array_of) {
    for (int bag = 0; bag < 24; ++bag) cohort.save(MadeUpCohort::slide(bag), array_of(bag));
    return cohort.usable();
  };
  CHECK(bags_in(save_all([](int bag) {
          return reshape(MadeUpCohort::features(bag), {1, -1, 20});
        })) == plain);
  const DataCheck images = save_all([](int bag) { return randn({1 + bag % 2, 6, 8}); });
  CHECK((images.data.bags[0].shape == Shape{1, 1, 6, 8}));
  CHECK_THROWS_WITH(save_all([](int) {
                      return randn({16, 16, 6});
                    }),
                    Says("[16, 16, 6]") && Says("slices-last"));
}

#ifdef MILGRAD_WITH_HDF5
TEST_CASE("HDF5 in other layouts, with the tile's size") {
  for (const auto& [name, tile] :
       {std::pair("leading_one", 512), {"other_key", 1024}, {"micrometres", 128}, {"virtual", 0}}) {
    INFO(name);
    const Specimen bag = only_bag(fixture(fmt::format("files/{}.h5", name)));
    CHECK(bag.shape == Shape{6, 4});
    CHECK(bag.read(4, 6).to_vector() == Values{16, 17, 18, 19, 20, 21, 22, 23});
    CHECK((bag.coordinates.shape() == Shape{6, 2} && bag.coordinates.at({1, 1}) == 768));
    CHECK((bag.tile_size == tile && bag.in_micrometres == (tile == 128)));
  }
  const Specimen pixels = only_bag(fixture("files/micrometres.h5"), {.mpp = 0.5});
  CHECK((pixels.tile_size == 256 && pixels.coordinates.at({1, 1}) == 1536 && !pixels.in_micrometres));
  CHECK(only_bag(fixture("files/other_key.h5"), {.hdf5_key = "thumbnail"}).read(0, 1).at({0, 0}) == 1);
}

TEST_CASE("STAMP's micrometres are told by the unit, or by the grid of its first version") {
  for (const char* name : {"stamp_unit", "stamp_fixed_unit", "stamp_1"}) {
    INFO(name);
    const DataCheck check =
        check_data(fixture(fmt::format("files/{}.h5", name)), {.labels_required = false, .mpp = 0.5});
    const Specimen& bag = check.data.specimen(0);
    CHECK((bag.tile_size == 512 && bag.coordinates.at({1, 1}) == 1536 && check.problems.empty()));
  }
  const DataCheck pixels =
      check_data(fixture("files/stamp_pixels.h5"), {.labels_required = false, .mpp = 0.5});
  CHECK((pixels.data.specimen(0).tile_size == 256 && pixels.data.specimen(0).coordinates.at({1, 1}) == 768));
  CHECK_THAT(as_lines(pixels.problems), Says("ReadOptions::mpp changes nothing"));
}

TEST_CASE("the places of CLAM's images are brought to level 0") {
  const Specimen bag = only_bag(fixture("files/clam_images.h5"));
  CHECK((bag.tile_size == 32 && bag.coordinates.at({1, 1}) == 4 * 768));
}

TEST_CASE("features of another encoder or magnification are refused, among the others or for a model") {
  const DataCheck first = check_data(fixture("files/uni_20.h5"), {.labels_required = false});
  for (const auto& [name, fact] : {std::pair("uni_10.h5", "magnification"), {"conch_20.h5", "encoder"}}) {
    const Scratch folder;
    for (const char* own : {"uni_20.h5", name}) std::filesystem::copy(fixture("files") / own, folder.path());
    CHECK_THROWS_WITH(only_bag(folder.path()), Says(fact) && Says("mixed-features"));
    CHECK_THROWS_WITH(only_bag(folder / name, {.imaging = imaging_for_model(first.data.imaging)}),
                      Says(fact) && Says("the model's"));
  }
}

TEST_CASE("a slide's one vector in HDF5 is one instance, whatever coordinates lie beside it") {
  const Specimen bag = only_bag(fixture("files/one_vector.h5"));
  CHECK((bag.shape == Shape{1, 24} && bag.instances().at({0, 23}) == 23 && !bag.coordinates.defined()));
}

TEST_CASE("HDF5 that is not whole is refused, with the true reason") {
  const Scratch folder;
  CHECK_THROWS_WITH(only_bag(fixture("files/half_written.h5")), Says("only 6 of its 400 chunks"));
  CHECK_THROWS_WITH(only_bag(folder.write("alone.h5", contents_of(fixture("files/virtual.h5")))),
                    Says("'micrometres.h5', is not there"));
  CHECK_THROWS_WITH(only_bag(folder.write("cut.h5", contents_of(fixture("arrays/clam.h5")).substr(0, 999))),
                    Says("cut off"));
  const Shell shell;
  std::filesystem::copy(fixture("arrays/clam.h5"), shell.path());
  const int writer = open((shell / "clam.h5").c_str(), O_RDONLY);
  REQUIRE(flock(writer, LOCK_EX) == 0);
  CHECK(shell.run("milgrad check clam.h5") == 2);
  close(writer);
  CHECK_THAT(shell.text("stdout"), Says("it is locked"));
}
#endif

TEST_CASE("no flipped bit before a PNG's end mark passes") {
  const Scratch folder;
  const std::string whole = contents_of(fixture("images/grey/slice1.png"));
  for (std::size_t at = 0; at < whole.size() - 12; ++at) {
    std::string damaged = whole;
    damaged[at] ^= 16;
    CHECK_THROWS_WITH(only_bag(folder.write("bag/a.png", damaged).parent_path()),
                      Says("a.png") || Says("past the limit"));
  }
}

TEST_CASE("all members of a gzip file are read, and a damaged tail is refused") {
  const Shell shell;
  shell.run("head -40 bags.csv | gzip >first; tail -n +41 bags.csv >plain; gzip <plain >packed");
  const std::string first = shell.text("first"), packed = shell.text("packed");
  CHECK(bags_in(check_data(shell.write("t.csv.gz", first + packed + std::string(9, '\0')))) ==
        bags_in(check_data(shell / "bags.csv")));
  for (const std::string& tail : {shell.text("plain"), '\0' + packed.substr(1), packed.substr(0, 50)})
    CHECK_THROWS_WITH(read_dataset(shell.write("t.csv.gz", first + tail)), Says("the gzip file is"));
}

TEST_CASE("a small gzip file that unpacks past a table's limit is refused by that limit") {
  const Shell shell;
  shell.run(
      "yes 0,0,0,0,0,0,0,0 | head -c 1048576 | gzip >member; cat $(yes member | head -n 600) >huge.csv.gz");
  CHECK(shell.run("milgrad check huge.csv.gz") == 2);
  CHECK_THAT(shell.text("stderr"), Says("past the limit of a table"));
}

TEST_CASE("images are clipped to the window, and then resized without skipping a pixel") {
  const MadeUpCohort cohort;
  cohort.save("a", with_cell(Tensor::zeros({1, 16, 16}), 7 * 16 + 7, 1000));
  const Tensor small = only_bag(cohort / "bags/a.npy", {.imaging = {4, 32, 64}}).instances();
  CHECK(small.shape() == Shape{1, 1, 4, 4});
  CHECK(distance(small.to_vector(), {0, 0, 0, 0, 0, 1.5625, 0.9375, 0, 0, 0.9375, 0.5625, 0, 0, 0, 0, 0}) <
        1e-6);
  CHECK(distance(mean(only_bag(fixture("images/grey"), {.imaging = {12}}).instances(), {1, 2, 3}),
                 {1, 2, 10}) < 1e-6);
  CHECK_THAT(as_lines(cohort.check({.imaging = {8}}).problems), Says("are for images"));
}

#ifdef MILGRAD_WITH_NIFTI
TEST_CASE("a volume gives the same axial slices in any stored orientation") {
  const Scratch folder;
  Values expected;  // from the feet up, the front at the top, the patient's right on the left
  for (int i = 0; i < 120; ++i)
    expected.push_back(2 * (100 * (3 - i % 4) + 10 * (4 - i / 4 % 5) + int(i / 20)) - 1000);
  std::array<int, 3> axes = {0, 1, 2};
  do {
    for (int flips = 0; flips < 8; ++flips) {
      const Specimen bag = only_bag(
          folder.write("v.nii", nifti_bytes(axes, {(flips & 1) != 0, (flips & 2) != 0, (flips & 4) != 0})));
      REQUIRE(bag.shape == Shape{6, 1, 5, 4});
      REQUIRE(bag.instances().to_vector() == expected);
    }
  } while (std::next_permutation(axes.begin(), axes.end()));
  CHECK(max(only_bag(folder / "v.nii", {.imaging = {0, -900, 100}}).instances()).item() == -850);
  std::string wide = nifti_bytes(axes, {});  // with voxels of 2.5 from right to left, a slice is 10 x 5
  wide.replace(280, 4, std::string("\0\0\x20\x40", 4));
  const Tensor fitted = only_bag(folder.write("w.nii", wide), {.imaging = {10}}).read(0, 1);
  CHECK((fitted.at({0, 0, 1, 0}) == -1000 && fitted.at({0, 0, 2, 0}) == -320 &&
         fitted.at({0, 0, 6, 0}) == -400 && fitted.at({0, 0, 7, 0}) == -1000));
  CHECK_THROWS_WITH(only_bag(folder.write("v.nii", nifti_bytes(axes, {}, 2))), Says("4 axes"));
  CHECK_THROWS_WITH(only_bag(folder.write("v.nii", nifti_bytes(axes, {}).substr(0, 500))), Says("cut off"));
  for (const float offset : {0.0F, 348.0F}) {  // both mean 352; and the file is padded
    std::string bytes = nifti_bytes(axes, {}) + "end" + std::string(5000, '\0');
    std::memcpy(bytes.data() + 108, &offset, sizeof offset);
    CHECK(only_bag(folder.write("v.nii", bytes)).instances().to_vector() == expected);
  }
  CHECK_THROWS_WITH(only_bag(folder.write("v.nii", nifti_bytes(axes, {}) + std::string(5000, 'x'))),
                    Says("longer than its header"));
  std::string version_2(600, '\x7f');  // with a huge number of axes
  version_2.replace(0, 8, "\x1c\x02\0\0n+2\0", 8).replace(12, 2, "\x04\0", 2);
  CHECK_THROWS_WITH(only_bag(folder.write("v.nii", version_2)), Says("damaged header"));
}

TEST_CASE("volumes are brought to the training's voxel size, and a folder with one names it") {
  const auto with_width = [](float millimetres) {  // of a voxel, from right to left
    std::string bytes = nifti_bytes({0, 1, 2}, {});
    std::memcpy(bytes.data() + 280, &millimetres, sizeof millimetres);
    return bytes;
  };
  const Scratch folder;
  for (const char* name : {"a", "b", "c"}) {
    folder.write(fmt::format("set/{}/imaging.nii", name), with_width(name[0] == 'c' ? 2 : 1));
    folder.write(fmt::format("set/{}/segmentation.nii", name), with_width(1));
  }
  const Dataset data = check_data(folder / "set", {.labels_required = false}).data;
  CHECK((data.imaging.voxel_size == std::array{1.0, 1.0} &&
         data.imaging.field_of_view == std::array{5.0, 8.0}));
  const auto first_row = [](const Bag& bag) { return slice(bag.read(0, 1), 2, 0, 1).to_vector(); };
  REQUIRE((data.bags.size() == 3 && data.bags[2].id == "c"));
  CHECK(first_row(data.bags[0]) == Values{-1000, -1000, -320, -520, -720, -920, -1000, -1000});
  CHECK(first_row(data.bags[2]) == Values{-320, -370, -470, -570, -670, -770, -870, -920});
  const ReadOptions for_model{.imaging = imaging_for_model(data.imaging)};
  CHECK(first_row(only_bag(folder / "set/a/imaging.nii", for_model)) == first_row(data.bags[0]));
  CHECK_THROWS_WITH(only_bag(folder.write("wide.nii", with_width(4)), for_model), Says("field-of-view"));
  CHECK(only_bag(folder / "wide.nii", {.imaging = imaging_for_model(Imaging::of_older_models())}).shape[3] ==
        4);
}
#endif

TEST_CASE("DICOM gets the line that converts it") {
  const Scratch folder;
  folder.write("it's/IM1", std::string(128, '\0') + "DICM");
  CHECK_THROWS_WITH(only_bag(folder.path()), Says("dcm2niix -z y") && Says(R"(/it'\''s')"));
}
