// The files come from fixtures/make_images.py.
#include <milgrad/datasets/readers/files/image_file.hpp>
#include <milgrad/tests/catch.hpp>

namespace {

Tensor stored_picture() {
  Values values;
  for (const int first : {40, 100, 10}) {
    for (int i = 0; i < 12 * 16; ++i) values.push_back(first + 3 * (i % 16) + 5 * int(i / 16));
  }
  return Tensor::from({3, 12, 16}, values);
}

/// In steps of the pixels' values.
double largest_error(const std::string& name, const Tensor& expected) {
  const std::filesystem::path path = fixture("image_kinds/" + name);
  REQUIRE(app::read_image(path, true).shape() == expected.shape());
  const Tensor error = app::read_image(path).crop(0, 0, expected.shape()) - expected;
  return distance(error, Tensor::zeros(expected.shape()));
}

}  // namespace

TEST_CASE("every kind of PNG and JPEG gives the stored values, with no gamma and no alpha") {
  const Tensor colour = stored_picture();
  Values red = colour.to_vector();
  red.resize(12 * 16);
  const Tensor grey = Tensor::from({1, 12, 16}, red);
  CHECK(largest_error("alpha.png", colour) == 0);
  CHECK(largest_error("palette.png", colour) == 0);
  CHECK(largest_error("grey_alpha.png", grey) == 0);
  CHECK(largest_error("interlaced_16_bits.png", colour * 256 + 7) == 0);
  for (double& value : red) value = value > 90 ? 255 : 0;
  CHECK(largest_error("one_bit.png", Tensor::from({1, 12, 16}, red)) == 0);
  CHECK(largest_error("grey.jpg", grey) <= 2);
  for (const char* name : {"baseline.jpg", "progressive.jpg", "cmyk.jpg"})
    CHECK(largest_error(name, colour) <= 2);
}

TEST_CASE("every kind of TIFF and BMP gives the stored values") {
  const Tensor colour = stored_picture(), grey = slice(colour, 0, 0, 1);
  for (const char* name :
       {"packbits.tif", "tiff_lzw.tif", "palette.tif", "alpha.tif", "planar.tif", "cmyk.tif"})
    CHECK(largest_error(name, colour) == 0);
  CHECK(largest_error("jpeg.tif", colour) <= 3);
  const Tensor tall = concat({colour, colour}, 1);
  CHECK(largest_error("tiled.tif", slice(concat({tall, tall}, 2), 2, 0, 24)) == 0);
  CHECK(largest_error("16_bits.tif", colour * 256 + 7) == 0);
  CHECK(largest_error("signed.tif", grey - 1000) == 0);
  CHECK(largest_error("float.tif", grey / 4) == 0);
  CHECK(largest_error("negative.tif", grey) == 0);
  CHECK(largest_error("thumbnail.tif", grey) == 0);
#ifdef MILGRAD_WITH_BMP
  CHECK(largest_error("colour.bmp", colour) == 0);
  CHECK(largest_error("palette.bmp", colour) == 0);
  CHECK(largest_error("grey.bmp", grey) == 0);
#endif
}

TEST_CASE("a TIFF that is no single, plain image is refused by its header") {
  const auto header_of = [](const std::filesystem::path& path) { return app::read_image(path, true); };
  CHECK_THROWS_WITH(header_of(fixture("image_kinds/pyramid.tif")), Says("pyramid") && Says("features"));
  CHECK_THROWS_WITH(header_of(fixture("image_kinds/stack.tif")), Says("stack of pages"));
  CHECK_THROWS_WITH(header_of(fixture("image_kinds/tiled_16_bits.tif")), Says("neither tiles nor planes"));
  std::string huge = contents_of(fixture("image_kinds/signed.tif"));
  huge[19] = '\x7f';  // the width is the first tag, whose value starts at byte 18
  CHECK_THROWS_WITH(header_of(Scratch().write("huge.tif", huge)),
                    Says("32528x12, past the limit") && Says("features"));
}

TEST_CASE("an image that is cut off anywhere is refused") {
  const Scratch folder;
  for (const char* name : {"baseline.jpg", "progressive.jpg", "palette.png", "planar.tif", "tiled.tif",
                           "16_bits.tif", "colour.bmp"}) {
    const std::string whole = contents_of(fixture("image_kinds") / name);
    for (std::size_t size = 0; size < whole.size(); size += 3)
      CHECK_THROWS_AS(app::read_image(folder.write(name, whole.substr(0, size))), Error);
  }
}
