// TIFF. libtiff's reader of whole images knows every layout, but leaves only 8 bits. Deeper ones go by rows.
#include <tiffio.h>

#include <milgrad/datasets/readers/cohort/words.hpp>
#include <milgrad/datasets/readers/files/image_file.hpp>
#include <milgrad/datasets/readers/reading.hpp>

namespace milgrad::app {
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

bool read_as_bytes(TIFF* tiff, Raster& raster) {
  const std::uint16_t applied = EXTRASAMPLE_ASSOCALPHA;  // or libtiff would multiply the colours by alpha
  if (tag_of(tiff, TIFFTAG_SAMPLESPERPIXEL) == raster.channels + 1)
    TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, &applied);
  const auto rgba = std::make_unique_for_overwrite<std::uint32_t[]>(raster.height * raster.width);
  if (TIFFReadRGBAImageOriented(tiff, raster.width, raster.height, rgba.get(),
                                int(tag_of(tiff, TIFFTAG_ORIENTATION)), 1) == 0)
    return false;
  for (Index i = 0; i < raster.height * raster.width; ++i) {
    for (Index c = 0; c < raster.channels; ++c) raster.bytes.push_back(rgba[i] >> 8 * c);
  }
  return true;
}

bool read_by_rows(TIFF* tiff, Raster& raster) {
  for (Index y = 0; y < raster.height; ++y) {
    raster.bytes.resize((y + 1) * raster.row_bytes());
    if (TIFFReadScanline(tiff, &raster.bytes[y * raster.row_bytes()], y) < 0) return false;
  }
  return true;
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
  const Index samples = tag_of(tiff, TIFFTAG_SAMPLESPERPIXEL), colours = tag_of(tiff, TIFFTAG_PHOTOMETRIC);
  const bool is_grey = colours <= PHOTOMETRIC_MINISBLACK,
             has_bytes = bits <= 8 && format == SAMPLEFORMAT_UINT;
  Raster raster = within_limits({tag_of<std::uint32_t>(tiff, TIFFTAG_IMAGELENGTH),
                                 tag_of<std::uint32_t>(tiff, TIFFTAG_IMAGEWIDTH),
                                 !has_bytes ? samples
                                 : is_grey  ? 1
                                            : 3});
  raster.type.bytes = (bits + 7) / 8;
  if (format != SAMPLEFORMAT_UINT)
    raster.type.kind = format == SAMPLEFORMAT_INT ? io::StoredType::signed_integer : io::StoredType::floating;
  require_one_page(tiff, raster);
  const bool has_rows = (bits == 16 || bits == 32) && format <= SAMPLEFORMAT_IEEEFP &&
                        TIFFIsTiled(tiff) == 0 &&
                        (colours == PHOTOMETRIC_MINISBLACK || (colours == PHOTOMETRIC_RGB && samples >= 3)) &&
                        TIFFScanlineSize(tiff) == raster.row_bytes();
  require((has_bytes || has_rows) && samples <= (is_grey ? 2 : 4),
          "the TIFF has {} of {} bits: it must be grey or colour and, above 8 bits, have neither tiles nor "
          "planes",
          counted(samples, "channel"), bits);
  if (TIFFIsTiled(tiff) != 0)
    within_limits(
        {tag_of<std::uint32_t>(tiff, TIFFTAG_TILELENGTH), tag_of<std::uint32_t>(tiff, TIFFTAG_TILEWIDTH), 1});
  tiff_error.clear();  // of tags that the pixels do not need
  if (header_only || ((has_bytes ? read_as_bytes : read_by_rows)(tiff, raster) && tiff_error.empty()))
    return raster;
  fail_as_damaged(tiff_error);
}

}  // namespace milgrad::app
