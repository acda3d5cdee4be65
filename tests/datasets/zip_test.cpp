// The files come from fixtures/make_zips.py.
#include <milgrad/datasets/readers/files/pickle.hpp>
#include <milgrad/tests/datasets/cohort.hpp>

namespace {

Specimen zipped_bag(const std::filesystem::path& path) {
  return read_dataset(path, {.labels_required = false}).specimen(0);
}

}  // namespace

TEST_CASE("a .pt or .npz gives the same numbers in every dtype, view and wrapping") {
  for (const std::string name :
       {"float32.pt", "parameter.pt", "last_rows.pt", "view.pt", "dict.pt", "plain.npz", "dict.npz"}) {
    INFO(name);
    const Specimen bag = zipped_bag(fixture("zips/good/" + name));
    CHECK((bag.shape == Shape{6, 4} && bag.instances().to_vector() == arange(24).to_vector()));
    REQUIRE(bag.coordinates.defined() == name.starts_with("dict"));
    if (bag.coordinates.defined()) CHECK(bag.coordinates.at({1, 1}) == 768);
  }
}

TEST_CASE("a pickle that calls anything else, a tensor past its storage and a zip bomb are refused") {
  CHECK_THROWS_WITH(zipped_bag(fixture("zips/calls.pt")), Says("'builtins.print'") && Says("runs no code"));
  CHECK_THROWS_WITH(zipped_bag(fixture("zips/long_stride.pt")), Says("past its storage"));
  CHECK_THROWS_WITH(zipped_bag(fixture("zips/short_storage.pt")), Says("past its storage"));
  CHECK_THROWS_WITH(zipped_bag(fixture("zips/bomb.npz")), Says("unpacks to") && Says("past the limit"));
  const Scratch folder;
  const std::string whole = contents_of(fixture("zips/good/dict.pt"));
  for (const std::size_t size : {std::size_t{0}, std::size_t{50}, whole.size() - 30})
    CHECK_THROWS_WITH(zipped_bag(folder.write("a.pt", whole.substr(0, size))), Says("cut off"));
}

TEST_CASE("a pickle that is cut off anywhere is refused") {
  const std::string whole = contents_of(fixture("zips/good/dict.pt"));
  const std::size_t start = whole.find("\x80\x02}"), end = whole.find("u.", start) + 2;
  CHECK(app::tensors_in_pickle(whole.substr(start, end - start)).size() == 2);
  for (std::size_t size = 0; size < end - start; ++size)
    CHECK_THROWS_AS(app::tensors_in_pickle(whole.substr(start, size)), Error);
}
