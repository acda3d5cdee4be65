// libpng and libjpeg report an error to a function that must not return. Here it throws.
#include <milgrad/datasets/readers/files/image_file.hpp>

#include <cstdio>  // <jpeglib.h> needs it first

#include <jpeglib.h>
#include <png.h>

#include <jerror.h>  // its codes depend on <jpeglib.h>

#include <milgrad/datasets/readers/reading.hpp>
#include <milgrad/tensor/io/files.hpp>

namespace milgrad::detail {
namespace {

/// Rows of pixels, each with its channels side by side. 16 bits have the high byte first.
struct Raster {
  Index height, width, channels;
  int bits;
  std::vector<unsigned char> bytes = {};

  Index row_bytes() const { return width * channels * bits / 8; }
};

Raster checked(Raster raster) {
  require(std::max(raster.width, raster.height) <= 2 * max_image_side,
          "the image is {}x{}, past the limit of {} pixels a side", raster.width, raster.height,
          2 * max_image_side);
  return raster;
}

[[noreturn]] void fail_as_damaged(const char* cause) { fail("the image is damaged or cut off: {}", cause); }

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
  Raster raster = checked({png_get_image_height(png, info), png_get_image_width(png, info),
                           (png_get_color_type(png, info) & PNG_COLOR_MASK_COLOR) != 0 ? 3 : 1,
                           png_get_bit_depth(png, info) == 16 ? 16 : 8});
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
  Raster raster = checked({jpeg.image_height, jpeg.image_width, jpeg.num_components, 8});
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

Raster decode_image(const std::filesystem::path& path, bool header_only) {
  std::ifstream in = open_file(path);
  const int first_byte = in.peek();
  require(first_byte == 0x89 || first_byte == 0xff, "not a PNG or JPEG image, or a damaged one");
  require(stream_size(in) < 1 << 30, "the image is past the limit of 1 GiB");
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rb"), std::fclose);
  require(file != nullptr, "cannot be opened");
  return (first_byte == 0x89 ? decode_png : decode_jpeg)(file.get(), header_only);
}

}  // namespace

ImageHeader read_image_header(const std::filesystem::path& path) {
  const Raster raster = decode_image(path, true);
  return {{std::min<Index>(raster.channels, 3), raster.height, raster.width}, raster.bits};
}

Tensor read_image(const std::filesystem::path& path, Index channels) {
  const Raster raster = decode_image(path, false);
  Tensor image = Tensor::empty({channels, raster.height, raster.width});
  float* to = image.mutable_data<float>();
  const Index area = raster.height * raster.width, size = raster.bits / 8, step = raster.channels * size;
  for (Index c = 0; c < channels; ++c) {
    const unsigned char* from = &raster.bytes[std::min(c, raster.channels - 1) * size];
    for (Index i = 0; i < area * step; i += step)
      *to++ = float(size == 1 ? from[i] : from[i] << 8 | from[i + 1]);
  }
  return image;
}

}  // namespace milgrad::detail
