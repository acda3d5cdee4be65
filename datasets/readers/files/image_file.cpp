// libpng and libjpeg report an error to a function that must not return. Here it throws.
#include <milgrad/datasets/readers/files/image_file.hpp>

#include <cmath>
#include <cstdio>  // <jpeglib.h> needs it first
#include <cstring>

#include <jpeglib.h>
#include <png.h>

#include <jerror.h>  // its codes depend on <jpeglib.h>

#ifdef MILGRAD_WITH_BMP
#include <allheaders.h>  // Leptonica's
#endif

#include <milgrad/datasets/readers/reading.hpp>
#include <milgrad/datasets/readers/sources/text.hpp>
#include <milgrad/tensor/io/files.hpp>
#include <milgrad/tensor/views.hpp>

namespace milgrad::app {
namespace {

Raster decode_png(std::FILE* file, bool header_only) {
  struct Decoder {
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
    png_infop info = png_create_info_struct(png);
    ~Decoder() { png_destroy_read_struct(&png, &info, nullptr); }
  } decoder;
  const auto [png, info] = std::pair(decoder.png, decoder.info);
  if (info == nullptr) throw std::bad_alloc();
  png_set_error_fn(
      png, nullptr, [](png_structp, const char* cause) { fail_as_damaged(cause); },
      [](png_structp, const char*) {});
  png_set_crc_action(png, PNG_CRC_ERROR_QUIT, PNG_CRC_ERROR_QUIT);
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);  // text and profiles stay packed,
  png_set_chunk_malloc_max(png, 0);                                       // so they may have any size
  png_init_io(png, file);
  png_read_info(png, info);
  Raster raster =
      within_limits({png_get_image_height(png, info),
                     png_get_image_width(png, info),
                     (png_get_color_type(png, info) & PNG_COLOR_MASK_COLOR) != 0 ? 3 : 1,
                     {io::StoredType::unsigned_integer, png_get_bit_depth(png, info) == 16 ? 2 : 1, true}});
  if (header_only) return raster;
  png_set_expand(png);
  png_set_strip_alpha(png);
  raster.bytes.resize(raster.height * raster.row_bytes());
  std::vector<png_bytep> rows(raster.height);
  for (Index y = 0; y < raster.height; ++y) rows[y] = &raster.bytes[y * raster.row_bytes()];
  png_read_image(png, rows.data());
  png_read_end(png, nullptr);
  return raster;
}

void fail_with_jpeg_message(j_common_ptr jpeg) {
  std::array<char, JMSG_LENGTH_MAX> cause{};
  jpeg->err->format_message(jpeg, cause.data());
  fail_as_damaged(cause.data());
}

Raster decode_jpeg(std::FILE* file, bool header_only) {
  jpeg_error_mgr errors{};
  jpeg_decompress_struct jpeg{};
  jpeg.err = jpeg_std_error(&errors);
  errors.error_exit = fail_with_jpeg_message;
  errors.emit_message = [](j_common_ptr state, int) {  // after these warnings, libjpeg would make pixels up
    for (const int code : {JWRN_JPEG_EOF, JWRN_HIT_MARKER, JWRN_HUFF_BAD_CODE, JWRN_MUST_RESYNC}) {
      if (state->err->msg_code == code) fail_with_jpeg_message(state);
    }
  };
  const std::unique_ptr<jpeg_decompress_struct, void (*)(j_decompress_ptr)> owner(&jpeg,
                                                                                  jpeg_destroy_decompress);
  jpeg_create_decompress(&jpeg);
  jpeg_stdio_src(&jpeg, file);
  jpeg_read_header(&jpeg, TRUE);
  Raster raster = within_limits({jpeg.image_height, jpeg.image_width, jpeg.num_components});
  require(raster.channels != 2 && raster.channels <= 4, "the JPEG has {} channels", raster.channels);
  if (header_only) return raster;
  jpeg_start_decompress(&jpeg);
  raster.bytes.resize(raster.height * raster.row_bytes());
  for (Index y = 0; y < raster.height; ++y) {
    JSAMPROW row = &raster.bytes[y * raster.row_bytes()];
    jpeg_read_scanlines(&jpeg, &row, 1);
  }
  jpeg_finish_decompress(&jpeg);
  // CMYK is stored inverted, so red is C K / 255, and so on.
  for (std::size_t i = 0; raster.channels == 4 && i < raster.bytes.size(); ++i)
    raster.bytes[i] = (raster.bytes[i] * raster.bytes[i / 4 * 4 + 3] + 127) / 255;
  return raster;
}

/// Leptonica has no reader of the header alone, but a BMP is no smaller than its pixels.
Raster decode_bmp([[maybe_unused]] std::FILE* file, bool) {
#ifdef MILGRAD_WITH_BMP
  [[maybe_unused]] static const int severity = setMsgSeverity(L_SEVERITY_NONE);
  using Owner = std::unique_ptr<Pix, decltype([](Pix* pix) { pixDestroy(&pix); })>;
  const Owner stored(pixReadStreamBmp(file));
  require(stored != nullptr, "the BMP is damaged, cut off or compressed");
  Raster raster = within_limits({pixGetHeight(stored.get()), pixGetWidth(stored.get()), 3});
  const Owner plain(pixConvertTo8Or32(stored.get(), L_CLONE, 0));  // without its palette
  if (plain == nullptr) throw std::bad_alloc();
  raster.channels = pixGetDepth(plain.get()) == 8 ? 1 : 3;
  for (Index y = 0; y < raster.height; ++y) {
    const l_uint32* row = pixGetData(plain.get()) + y * pixGetWpl(plain.get());
    for (Index i = 0; i < raster.row_bytes(); ++i)  // a colour takes 4 bytes
      raster.bytes.push_back(l_getDataByte(row, int(raster.channels == 1 ? i : i / 3 * 4 + i % 3)));
  }
  return raster;
#else
  fail(
      "this milgrad was built without BMP: install libleptonica-dev and build it again, or convert it to "
      "PNG");
#endif
}

}  // namespace

Tensor Raster::crop(Index x, Index y, const Shape& size) const {
  const Index pixel = channels * type.bytes, run = size[2] * pixel;
  std::string part(size[1] * run, '\0');
  for (Index row = 0; row < size[1]; ++row)
    std::memcpy(&part[row * run], &bytes[(y + row) * row_bytes() + x * pixel], run);
  const Tensor pixels = io::decode_numbers(part.data(), type, {size[1] * size[2], channels}, DType::float32);
  return reshape(broadcast_to(transpose(slice(pixels, 1, 0, shape()[0])), {size[0], size[1] * size[2]}),
                 size);
}

Picture Raster::picture(Index most) const {
  const Index step = (std::max(width, height) + most - 1) / most;
  const auto for_each_value = [&](const auto& visit) {
    for (Index y = 0; y < height; y += step) {
      const Tensor row = crop(0, y, {3, 1, width}).contiguous();
      const float* values = row.data<float>();
      for (Index x = 0; x < width; x += step) {
        for (Index colour = 0; colour < 3; ++colour) visit(values[colour * width + x]);
      }
    }
  };
  double low = 0, high = 255;
  if (type.bytes > 1 || type.kind != io::StoredType::unsigned_integer) {
    low = std::numeric_limits<float>::max();
    high = -low;
    for_each_value([&](double value) {
      low = std::isfinite(value) ? std::min(low, value) : low;
      high = std::isfinite(value) ? std::max(high, value) : high;
    });
  }
  Picture picture{(width + step - 1) / step, step};
  picture.pixels.reserve(3 * picture.width * ((height + step - 1) / step));
  for_each_value([&](double value) {
    const double shade = std::isfinite(value) && high > low ? 255 * (value - low) / (high - low) : 0;
    picture.pixels.push_back(static_cast<unsigned char>(shade));
  });
  return picture;
}

bool is_image(const std::filesystem::path& path) {
  return is_one_of(extension_of(path), ".png .jpg .jpeg .tif .tiff .bmp");
}

Raster read_image(const std::filesystem::path& path, bool header_only) {
  std::ifstream in = io::open_file(path);
  const int first_byte = in.peek();
  if (first_byte == 'I' || first_byte == 'M') return decode_tiff(path, header_only);
  require(first_byte == 0x89 || first_byte == 0xff || first_byte == 'B',
          "not a PNG, JPEG, TIFF or BMP image, or a damaged one");
  require(io::stream_size(in) < 1 << 30, "the image is past the limit of 1 GiB");
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rb"), std::fclose);
  require(file != nullptr, "cannot be opened");
  const auto decode = first_byte == 0x89 ? decode_png : first_byte == 0xff ? decode_jpeg : decode_bmp;
  return decode(file.get(), header_only);
}

Raster within_limits(Raster raster) {
  if (std::min(raster.width, raster.height) <= 0) fail_as_damaged("it has no pixels");
  require(std::max(raster.width, raster.height) <= 2 * max_image_side,
          "the image is {}x{}, past the limit of {} pixels a side. {}", raster.width, raster.height,
          2 * max_image_side, whole_slide_advice);
  return raster;
}

void fail_as_damaged(std::string_view cause) { fail("the image is damaged or cut off: {}", cause); }

}  // namespace milgrad::app
