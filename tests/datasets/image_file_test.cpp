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
double largest_error(const std::string& name, const Tensor& expected, const Imaging& imaging = {}) {
  const std::filesystem::path path = fixture("image_kinds/" + name);
  REQUIRE(app::read_image_header(path, imaging).shape() == expected.shape());
  const Tensor error = app::read_image(path, imaging).crop(0, 0, expected.shape()) - expected;
  return distance(error, Tensor::zeros(expected.shape()));
}

}  // namespace

TEST_CASE("every kind of PNG and JPEG gives the stored values, with no gamma") {
  const Tensor colour = stored_picture();
  Values red = colour.to_vector();
  red.resize(12 * 16);
  const Tensor grey = Tensor::from({1, 12, 16}, red);
  CHECK(largest_error("alpha.png", colour, Imaging::of_older_models()) == 0);
  CHECK(largest_error("palette.png", colour, Imaging::of_older_models()) == 0);
  CHECK(largest_error("grey_alpha.png", grey, Imaging::of_older_models()) == 0);
  CHECK(largest_error("interlaced_16_bits.png", colour * 256 + 7) == 0);
  for (double& value : red) value = value > 90 ? 255 : 0;
  CHECK(largest_error("one_bit.png", Tensor::from({1, 12, 16}, red)) == 0);
  CHECK(largest_error("grey.jpg", grey) <= 2);
  for (const char* name : {"baseline.jpg", "progressive.jpg", "cmyk.jpg"})
    CHECK(largest_error(name, colour) <= 2);
}

TEST_CASE("every kind of TIFF, WebP and BMP gives the stored values") {
  const Tensor colour = stored_picture(), grey = slice(colour, 0, 0, 1);
  for (const char* name : {"packbits.tif", "tiff_lzw.tif", "palette.tif", "planar.tif", "cmyk.tif",
                           "lossless.webp", "colour.bmp", "palette.bmp", "32_bits.bmp"})
    CHECK(largest_error(name, colour) == 0);
  CHECK(largest_error("jpeg.tif", colour) <= 3);
  const Tensor tall = concat({colour, colour}, 1);
  CHECK(largest_error("tiled.tif", slice(concat({tall, tall}, 2), 2, 0, 24)) == 0);
  CHECK(largest_error("16_bits.tif", colour * 256 + 7) == 0);
  CHECK(largest_error("signed.tif", grey - 1000) == 0);
  CHECK(largest_error("float.tif", grey / 4) == 0);
  CHECK(largest_error("negative.tif", grey) == 0);
  CHECK(largest_error("thumbnail.tif", grey) == 0);
  CHECK(largest_error("tiled_16_bits.tif", grey) == 0);
  CHECK(largest_error("four_channels.tif", concat({colour, grey})) == 0);
  CHECK(largest_error("grey.bmp", grey) == 0);
}

TEST_CASE("an image is turned by its tag and laid over white, but not for an older model") {
  const Tensor colour = stored_picture(), grey = slice(colour, 0, 0, 1);
  for (const char* name : {"turned.jpg", "turned.tif"}) {
    CHECK(largest_error(name, colour) <= 3);
    CHECK(app::read_image(fixture("image_kinds") / name, Imaging::of_older_models()).shape() ==
          Shape{3, 16, 12});
  }
  const auto over_white = [&](const Tensor& x) { return x * grey / 255 + 255 - grey; };
  CHECK(largest_error("alpha.png", over_white(colour)) <= 1);
  CHECK(largest_error("alpha.tif", over_white(colour)) <= 1);
  CHECK(largest_error("grey_alpha.png", over_white(grey)) <= 1);
  CHECK(largest_error("four_channels.tif", colour, Imaging::of_older_models()) == 0);
}

TEST_CASE("bytes between a JPEG's markers do no harm, and other formats are refused under any name") {
  const Scratch folder;
  std::string jpeg = contents_of(fixture("image_kinds/grey.jpg"));
  jpeg.insert(jpeg.find("\xff\xdb"), "abc");
  CHECK(app::read_image(folder.write("a.jpg", jpeg)).bytes ==
        app::read_image(fixture("image_kinds/grey.jpg")).bytes);
  CHECK_THROWS_WITH(app::read_image(folder.write("a.bmp", "P5 8 8 255\n" + std::string(64, 'a'))),
                    Says("not a PNG"));
}

TEST_CASE("a TIFF that is no single, plain image is refused by its header") {
  const auto header_of = [](const std::filesystem::path& path) { return app::read_image_header(path); };
  CHECK_THROWS_WITH(header_of(fixture("image_kinds/pyramid.tif")), Says("pyramid") && Says("features"));
  CHECK_THROWS_WITH(header_of(fixture("image_kinds/stack.tif")), Says("stack of pages"));
  CHECK_THROWS_WITH(header_of(fixture("image_kinds/ycbcr.tif")), Says("YCbCr"));
  std::string huge = contents_of(fixture("image_kinds/signed.tif"));
  huge[19] = '\x7f';  // the width is the first tag, whose value starts at byte 18
  CHECK_THROWS_WITH(header_of(Scratch().write("huge.tif", huge)),
                    Says("32528x12, past the limit") && Says("features"));
}

TEST_CASE("damage that libtiff only warns of is refused") {
  std::string bytes = contents_of(fixture("image_kinds/packbits.tif"));
  bytes.replace(100, 200, 200, '\x81');  // runs past the end of a row
  CHECK_THROWS_WITH(app::read_image(Scratch().write("a.tif", bytes)), Says("damaged"));
}

TEST_CASE("an image that is cut off in its pixels or its header is refused") {
  const Scratch folder;
  for (const char* name : {"baseline.jpg", "progressive.jpg", "palette.png", "planar.tif", "tiled.tif",
                           "16_bits.tif", "colour.bmp", "lossless.webp"}) {
    const std::string whole = contents_of(fixture("image_kinds") / name);
    const std::size_t end_mark = whole.starts_with("\x89PNG") ? 12 : 0;
    for (std::size_t size = 0; size < whole.size() - end_mark; size += 7)
      CHECK_THROWS_AS(app::read_image(folder.write(name, whole.substr(0, size))), Error);
  }
}
