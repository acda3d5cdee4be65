#include <milgrad/tests/application.hpp>

#include <milgrad/readers.hpp>

namespace {

const ReadOptions no_labels{.labels_required = false};

}  // namespace

TEST_CASE("every dtype, order and layout gives the same numbers") {
  int files = 0;
  for (const auto& entry : std::filesystem::directory_iterator(fixture("arrays"))) {
    const bool hdf5 = entry.path().extension() == ".h5";
#ifndef MILGRAD_WITH_HDF5
    if (hdf5) continue;
#endif
    INFO(entry.path());
    const Specimen bag = read_dataset(entry.path(), no_labels).specimen(0);
    CHECK(bag.read(4, 6).to_vector() == Values{16, 17, 18, 19, 20, 21, 22, 23});
    if (hdf5) CHECK(bag.coordinates.at({1, 1}) == 768);
    ++files;
  }
  CHECK(files >= 9);
}

TEST_CASE("check lists all problems at once") {
  const Scratch folder;
  const auto labels = folder.write(
      "labels.csv",
      "slide_id,label\ngood.svs,a\ngood,b\nnan,b\nnarrow,a\nempty,a\nno_tiles,b\n../arrays/float32,a\n");
  const std::string problems =
      fmt::format("{}", fmt::join(check_data(fixture("faulty"), {.labels = labels}).problems, "\n"));
  CHECK_THAT(problems, Says("bag 'empty' is empty") &&
                           Says("bag 'nan' holds a NaN at instance 2, feature 1") &&
                           Says("bag 'narrow' has 3 features") && Says("'../arrays/float32' has no file") &&
                           Says("'unlisted' has a missing label") &&
                           Says("bag 'good' has conflicting labels: 'a' on line 2, and 'b' on line 3"));
#ifdef MILGRAD_WITH_HDF5
  CHECK_THAT(problems, Says("bag 'no_tiles' is empty"));
#endif
}

TEST_CASE("a bag's own CSV may have any header or none") {
  const Scratch folder;
  folder.write("bag1.csv", "0,1,2\n5,6,7\n");
  folder.write("bag2.csv", ",0,1,2\n0,5,6,7\n");
  folder.write("bag3.tsv", "5\t6\t7\n");
  folder.write("bag10.CSV", "Title\n5,0;6,0;7,0\n");
  folder.write(
      "labels.csv",
      "Cohort A\nCase ID;Slide ID;Label\np;bag10;Tumor\np;bag1;normal\nq;bag2;tumor\nq;bag3;normal\n");
  const Dataset data = read_dataset(folder.path());
  CHECK(labels_of(data.bags) == std::vector{0, 1, 0, 1});
  CHECK(data.bags[3].group == "p");
  for (const Bag& bag : data.bags) CHECK(bag.instances().to_vector() == Values{5, 6, 7});
}

TEST_CASE("bags' CSV columns are matched by name") {
  const Scratch folder;
  folder.write("1.csv", "a,b\n1,2\n");
  folder.write("2.csv", "b,a\n4,3\n");
  CHECK(read_dataset(folder.path(), no_labels).bags[1].instances().to_vector() == Values{3, 4});
}

TEST_CASE("copies of a bag are reported, and put in one group") {
  const Scratch folder;
  for (const char* name : {"a.npy", "b.npy"})
    std::filesystem::copy(fixture("faulty/good.npy"), folder / name);
  std::filesystem::copy(fixture("faulty/unlisted.npy"), folder / "c.npy");
  const DataCheck check = check_data(folder.path(), no_labels);
  CHECK_THAT(check.audit.findings.at(0).text, Says("'b' is a duplicate of bag 'a'"));
  CHECK(groups_of(check.data.bags) == std::vector<std::vector<Index>>{{0, 1}, {2}});
}

TEST_CASE("one name in two classes' folders is refused, with the way out") {
  const Scratch folder;
  folder.write("healthy/1.csv", "a\n1\n");
  folder.write("ill/1.csv", "a\n2\n");
  CHECK_THAT(check_data(folder.path()).problems.at(0),
             Says("'1'") && Says("ill/1.csv") && Says("rename one"));
}

TEST_CASE("images come in natural order, and grey among colour becomes colour") {
  const Bags bags = read_dataset(fixture("images"), no_labels).bags;
  CHECK(fmt::format("{}", bags.at(0).shape) == "[3, 3, 6, 8]");
  CHECK(distance(mean(bags[0].instances(), {1, 2, 3}), {1, 2, 10}) == 0);
  CHECK(distance(mean(bags.at(1).instances(), {2, 3}), {10, 20, 30, 128, 128, 128}) == 0);
  CHECK(read_dataset(fixture("images/grey"), no_labels).bags.at(0).shape[1] == 1);
}

TEST_CASE("another format is named, with what to convert it to") {
  const std::string extension = GENERATE(".arff", ".mat", ".xls", ".gif");
  const Scratch folder;
  CHECK_THROWS_WITH(read_dataset(folder.write("a" + extension, "x")),
                    Says(extension) && Says("convert it to"));
  CHECK_THROWS_WITH(read_dataset(folder.path()), Says(extension) && Says("convert it to"));
}

TEST_CASE("a zipped table is named as such") {
  CHECK_THROWS_WITH(read_dataset(Scratch().write("t.csv.zip", "PK")), Says("a zip archive") && Says("unzip"));
}

TEST_CASE("a row of numbers that starts every file is not taken for an instance") {
  const Scratch folder;
  for (int i = 0; i < 3; ++i) folder.write(fmt::format("{}.csv", i), fmt::format("400,410\n{},2\n", i));
  CHECK_THROWS_WITH(read_dataset(folder.path(), no_labels), Says("If it is a header"));
}

TEST_CASE("a sheet beside a table gives patients in any letter case, and must agree on the labels") {
  const Scratch folder;
  const auto table = folder.write("t.csv", "bag,label,a\nx,0,1\ny,1,2\n");
  const Bags bags =
      read_dataset(table, {.labels = folder.write("l.csv", "bag,label,PatientNo\nx,0,p1\ny,1,P1\n")}).bags;
  CHECK(groups_of(bags).size() == 1);
  CHECK_THROWS_WITH(read_dataset(table, {.labels = folder.write("l.csv", "bag,label\nx,1\ny,0\n")}),
                    Says("conflicting labels"));
}

TEST_CASE("a cohort too large for memory is read a part at a time, unless it has changed") {
  const Scratch folder;
  const std::string header = "{'descr': '<f4', 'fortran_order': False, 'shape': (40000, 1024)}";
  const auto path =
      folder.write("big.npy", std::string("\x93NUMPY\x01\x00", 8) + char(header.size()) + '\0' + header);
  std::filesystem::resize_file(path, 10 + header.size() + 4 * 40000 * 1024);
  std::fstream(path).seekp(-4, std::ios::end).write("\0\0\x80\x3f", 4);  // 1.0
  const Bag bag = check_data(path, no_labels).data.bags.at(0);
  const Tensor rows = bag.read(38000, 40000);
  CHECK(rows.at({1999, 1023}) == 1);
  CHECK(sum(rows).item() == 1);
  std::filesystem::last_write_time(path, std::filesystem::last_write_time(path) + std::chrono::seconds(5));
  CHECK_THROWS_WITH(bag.read(0, 1), Says("big.npy") && Says("changed"));
}
