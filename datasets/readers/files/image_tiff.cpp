// TIFF. Its strips or tiles are read one by one, as libtiff's reader of whole images leaves only 8 bits.
#include <tiffio.h>

#include <milgrad/datasets/readers/files/image_file.hpp>
#include <milgrad/datasets/readers/reading.hpp>
#include <milgrad/datasets/words.hpp>

namespace milgrad::detail {
namespace {

thread_local std::string tiff_error;

void keep_tiff_error(const char*, const char* format, va_list arguments) {
  std::array<char, 256> text{};
  std::vsnprintf(text.data(), text.size(), format, arguments);
  if (tiff_error.empty()) tiff_error = text.data();
}

/// After a warning from these decoders, libtiff would make pixels up.
void keep_tiff_warning(const char* module, const char* format, va_list arguments) {
  if (module != nullptr && is_one_of(module, "JPEGLib PackBitsDecode"))
    keep_tiff_error(module, format, arguments);
}

template <class Value = std::uint16_t>
Index tag_of(TIFF* tiff, std::uint32_t tag) {
  Value value = 0;
  TIFFGetFieldDefaulted(tiff, tag, &value);
  return value;
}

/// A second page may be a thumbnail. Any other would be left out unseen.
void require_one_page(TIFF* tiff, const Raster& first) {
  if (TIFFLastDirectory(tiff) != 0) return;
  const bool is_tiled = TIFFIsTiled(tiff) != 0;
  if (TIFFReadDirectory(tiff) == 0) fail_as_damaged(tiff_error);
  require(tag_of<std::uint32_t>(tiff, TIFFTAG_IMAGEWIDTH) < first.width,
          "the TIFF is a stack of pages: save each as a file, in a folder for the bag");
  require(!is_tiled && TIFFLastDirectory(tiff) != 0, "the TIFF is a pyramid. {}", whole_slide_advice);
  TIFFSetDirectory(tiff, 0);
}

/// A block is a strip or a tile. It holds all the channels of its pixels, or in a planar file just one.
void read_blocks(TIFF* tiff, Raster& raster) {
  const bool is_tiled = TIFFIsTiled(tiff) != 0;
  const Index width = is_tiled ? tag_of<std::uint32_t>(tiff, TIFFTAG_TILEWIDTH) : raster.width;
  const Index height = is_tiled ? tag_of<std::uint32_t>(tiff, TIFFTAG_TILELENGTH)
                                : std::min(tag_of<std::uint32_t>(tiff, TIFFTAG_ROWSPERSTRIP), raster.height);
  within_limits({height, width, 1});
  const Index planes = tag_of(tiff, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE ? raster.channels : 1;
  const Index pixel = raster.channels * raster.type.bytes, part = pixel / planes;
  const auto block = std::make_unique_for_overwrite<unsigned char[]>(height * width * part);
  raster.bytes.reserve(raster.height * raster.row_bytes());
  for (Index top = 0; top < raster.height; top += height) {
    const Index rows = std::min(height, raster.height - top);
    for (Index i = 0; i < (raster.width + width - 1) / width * planes; ++i) {
      const Index left = i / planes * width, plane = i % planes, size = height * width * part;
      const Index got =
          is_tiled ? TIFFReadEncodedTile(tiff, TIFFComputeTile(tiff, left, top, 0, plane), block.get(), size)
                   : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, top, plane), block.get(), size);
      if (got < rows * width * part || !tiff_error.empty()) fail_as_damaged(tiff_error);
      raster.bytes.resize((top + rows) * raster.row_bytes());  // only once the file has shown these rows
      const Index columns = std::min(width, raster.width - left), run = planes == 1 ? columns : 1;
      for (Index y = 0; y < rows; ++y) {
        for (Index x = 0; x < columns; x += run) {
          std::copy_n(&block[(y * width + x) * part], run * part,
                      &raster.bytes[(top + y) * raster.row_bytes() + (left + x) * pixel + plane * part]);
        }
      }
    }
  }
}

Raster in_palette_colours(TIFF* tiff, const Raster& indices) {
  std::array<std::uint16_t*, 3> palette{};
  if (TIFFGetField(tiff, TIFFTAG_COLORMAP, &palette[0], &palette[1], &palette[2]) == 0)
    fail_as_damaged("it has no palette");
  Raster raster{indices.height, indices.width, 3};
  for (const unsigned char index : indices.bytes) {
    for (const std::uint16_t* channel : palette) raster.bytes.push_back(channel[index] >> 8);
  }
  return raster;
}

}  // namespace

Raster decode_tiff(const std::filesystem::path& path, bool header_only) {
  // Before version 4.5, libtiff has one pair of handlers for the whole program.
  [[maybe_unused]] static const auto replaced =
      std::pair(TIFFSetErrorHandler(keep_tiff_error), TIFFSetWarningHandler(keep_tiff_warning));
  tiff_error.clear();
  const std::unique_ptr<TIFF, void (*)(TIFF*)> owner(TIFFOpen(path.c_str(), "rm"), TIFFClose);  // not mapped
  TIFF* tiff = owner.get();
  if (tiff == nullptr) fail_as_damaged(tiff_error);
  const Index bits = tag_of(tiff, TIFFTAG_BITSPERSAMPLE), format = tag_of(tiff, TIFFTAG_SAMPLEFORMAT);
  Raster raster = within_limits({tag_of<std::uint32_t>(tiff, TIFFTAG_IMAGELENGTH),
                                 tag_of<std::uint32_t>(tiff, TIFFTAG_IMAGEWIDTH),
                                 tag_of(tiff, TIFFTAG_SAMPLESPERPIXEL),
                                 {format == SAMPLEFORMAT_IEEEFP ? StoredType::floating
                                  : format == SAMPLEFORMAT_INT  ? StoredType::signed_integer
                                                                : StoredType::unsigned_integer,
                                  bits / 8}});
  require_one_page(tiff, raster);
  const Index colours = tag_of(tiff, TIFFTAG_PHOTOMETRIC);
  const bool is_jpeg = colours == PHOTOMETRIC_YCBCR &&
                       tag_of(tiff, TIFFTAG_COMPRESSION) == COMPRESSION_JPEG &&
                       TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB) != 0;
  const bool has_palette = colours == PHOTOMETRIC_PALETTE && bits == 8 && raster.channels == 1,
             is_negative = colours == PHOTOMETRIC_MINISWHITE && format == SAMPLEFORMAT_UINT;
  const Index plain = colours == PHOTOMETRIC_RGB || is_jpeg ? 3 : 1;  // channels, before one of alpha
  require((plain == 3 || has_palette || is_negative || colours == PHOTOMETRIC_MINISBLACK) &&
              (raster.channels == plain || raster.channels == plain + 1) && format <= SAMPLEFORMAT_IEEEFP &&
              (bits == 16 || bits == 32 || (bits == 8 && format != SAMPLEFORMAT_IEEEFP)),
          "the TIFF has {} of {} bits, in colour space {}: save it as grey or RGB, with 8, 16 or 32 bits",
          counted(raster.channels, "channel"), bits, colours);
  tiff_error.clear();  // of tags that the pixels do not need
  if (!header_only) read_blocks(tiff, raster);
  for (std::size_t i = 0; is_negative && i < raster.bytes.size(); ++i) raster.bytes[i] ^= 0xff;
  if (has_palette) return in_palette_colours(tiff, raster);
  return raster;
}

}  // namespace milgrad::detail
