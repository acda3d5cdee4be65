// libvips decodes. It is told which loader to use, so its other formats never see a user's file.
#include <milgrad/datasets/readers/files/image_file.hpp>

#include <dlfcn.h>
#include <tiffio.h>
#include <vips/vips.h>

#include <cstring>
#include <mutex>
#include <shared_mutex>

#include <milgrad/datasets/readers/reading.hpp>
#include <milgrad/datasets/readers/sources/text.hpp>
#include <milgrad/tensor/io/files.hpp>

namespace milgrad::app {
namespace {

/// libvips brings a hundred libraries, which would double the time that every command takes to start. So it
/// is opened at the first image, and its functions, with those of its GLib and libtiff, are found by name.
void* vips_symbol(const char* name) {
  static void* const library = dlopen(MILGRAD_VIPS_LIBRARY, RTLD_LAZY);
  void* symbol = library == nullptr ? nullptr : dlsym(library, name);
  require(symbol != nullptr, "images need libvips, but {} cannot be loaded", MILGRAD_VIPS_LIBRARY);
  return symbol;
}
#define LATE(function)                                                                         \
  [] {                                                                                         \
    static const auto found = reinterpret_cast<decltype(&(function))>(vips_symbol(#function)); \
    return found;                                                                              \
  }()

using VipsOwner = std::unique_ptr<VipsImage, void (*)(void*)>;

thread_local bool has_made_up_pixels = false;

/// After a warning from these decoders, libtiff makes pixels up.
void heed_tiff_warning(thandle_t, const char* module, const char*, va_list) {
  if (module != nullptr && is_one_of(module, "JPEGLib PackBitsDecode")) has_made_up_pixels = true;
}

bool start_vips() {
  LATE(g_log_set_handler)
  (
      "VIPS", G_LOG_LEVEL_WARNING, [](auto...) {}, nullptr);
  require(LATE(vips_init)("milgrad") == 0, "libvips does not start");
  LATE(vips_cache_set_max)(0);  // or it would give a changed file's old pixels
  LATE(vips_concurrency_set)(1);
  LATE(TIFFSetWarningHandlerExt)(heed_tiff_warning);  // libvips takes the plain handler
  return true;
}

void require_intact(bool holds) {
  if (holds) return;
  const std::string_view cause = trimmed(LATE(vips_error_buffer)());
  fail("the image is damaged or cut off, or of a rare kind{}{}", cause.empty() ? "" : ": ",
       cause.substr(0, cause.find('\n')));
}

void require_image_size(Index width, Index height) {
  require(std::max(width, height) <= 2 * max_image_side,
          "the image is {}x{}, past the limit of {} pixels a side. {}", width, height, 2 * max_image_side,
          whole_slide_advice);
}

template <class In, class... Options>
VipsOwner call_vips(const char* operation, In in, Options... options) {
  VipsImage* out = nullptr;
  require_intact(LATE(vips_call)(operation, in, &out, options..., nullptr) == 0);
  return {out, LATE(g_object_unref)};
}

/// What libvips does not tell of a file.
struct Tags {
  bool is_colour = false, has_data_last = false;
};

Tags tags_of_tiff(const std::filesystem::path& path) {
  const std::unique_ptr<TIFF, void (*)(TIFF*)> tiff(LATE(TIFFOpen)(path.c_str(), "rm"), LATE(TIFFClose));
  require_intact(tiff != nullptr);
  const auto tag = [&](std::uint32_t name, auto value) {
    LATE(TIFFGetFieldDefaulted)(tiff.get(), name, &value);
    return value;
  };
  std::uint16_t extras = 0, *kinds = nullptr;
  LATE(TIFFGetFieldDefaulted)(tiff.get(), TIFFTAG_EXTRASAMPLES, &extras, &kinds);
  const std::uint16_t colours = tag(TIFFTAG_PHOTOMETRIC, std::uint16_t{});
  const Tags tags{colours > PHOTOMETRIC_MINISBLACK, extras != 1 || kinds[0] == EXTRASAMPLE_UNSPECIFIED};
  // libvips would pass these channels off as red, green and blue.
  require(colours <= PHOTOMETRIC_SEPARATED || tag(TIFFTAG_COMPRESSION, std::uint16_t{}) == COMPRESSION_JPEG,
          "the TIFF's colours are YCbCr, Lab or raw: save it as RGB");
  if (LATE(TIFFLastDirectory)(tiff.get()) != 0) return tags;
  // A second page may be a thumbnail. Any other would be left out unseen.
  const std::uint32_t width = tag(TIFFTAG_IMAGEWIDTH, std::uint32_t{});
  const bool is_tiled = LATE(TIFFIsTiled)(tiff.get()) != 0;
  require_intact(LATE(TIFFReadDirectory)(tiff.get()) != 0);
  require(tag(TIFFTAG_IMAGEWIDTH, std::uint32_t{}) < width,
          "the TIFF is a stack of pages: save each as a file, in a folder for the bag");
  require(!is_tiled && LATE(TIFFLastDirectory)(tiff.get()) != 0, "the TIFF is a pyramid. {}",
          whole_slide_advice);
  return tags;
}

/// ImageMagick reads BMP. It gets bytes that start as one, and no name, since a name can choose its format.
VipsOwner load_bmp(const std::string& bytes, Tags& tags) {
  std::array<std::int32_t, 4> header{};  // its own size; the width and the height; the planes and the bits
  std::uint32_t first_pixel = 0;
  std::memcpy(&first_pixel, &bytes[10], sizeof first_pixel);
  std::memcpy(header.data(), &bytes[14], sizeof header);
  require(header[0] >= 12, "the BMP is damaged");
  if (header[0] != 12) require_image_size(std::abs(Index{header[1]}), std::abs(Index{header[2]}));
  const std::unique_ptr<VipsArea, void (*)(VipsArea*)> blob(
      &LATE(vips_blob_copy)(bytes.data(), bytes.size())->area, LATE(vips_area_unref));
  VipsOwner image = call_vips("magickload_buffer", blob.get());
  const int bits = header[3] >> 16;
  tags.is_colour = header[0] == 12 || bits > 8;
  const Index palette = 14 + Index{header[0]}, end = std::min<Index>(first_pixel, std::ssize(bytes));
  for (Index i = palette; !tags.is_colour && i + 4 <= end; i += 4)
    tags.is_colour = bytes[i] != bytes[i + 1] || bytes[i] != bytes[i + 2];
  return tags.is_colour ? std::move(image) : call_vips("extract_band", image.get(), 0);
}

VipsOwner load_image(const std::filesystem::path& path, VipsFailOn fail_on, Tags& tags) {
  std::ifstream in = io::open_file(path);
  const Index size = io::stream_size(in);
  require(size < 1 << 30, "the file is past the limit of 1 GiB");
  const std::string start = size < 30 ? "" : io::read_at(in, 0, 12);
  const auto load = [&](const char* loader) {
    return call_vips(loader, path.c_str(), "access", VIPS_ACCESS_SEQUENTIAL, "fail_on", fail_on);
  };
  if (start.starts_with("\x89PNG")) return load("pngload");
  if (start.starts_with("\xff\xd8")) return load("jpegload");
  if (start.starts_with("BM")) return load_bmp(io::read_at(in, 0, size), tags);
  if (start.starts_with("RIFF") && start.ends_with("WEBP")) {
    VipsOwner image = load("webpload");
    require(LATE(vips_image_get_n_pages)(image.get()) == 1, "the WebP is a film: save each frame as a file");
    return image;
  }
  require(start.starts_with("II") || start.starts_with("MM"),
          "not a PNG, JPEG, TIFF, WebP or BMP image, or a damaged one");
  tags = tags_of_tiff(path);
  return load("tiffload");
}

VipsOwner without_alpha(VipsOwner image, const Tags& tags, bool as_stored) {
  const int colours = image->Bands < 3 ? 1 : 3;
  if (image->Bands != colours + 1 || image->Type == VIPS_INTERPRETATION_CMYK) return image;
  if (as_stored) return call_vips("extract_band", image.get(), 0, "n", colours);
  if (tags.has_data_last || (image->BandFmt != VIPS_FORMAT_UCHAR && image->BandFmt != VIPS_FORMAT_USHORT))
    return image;
  const double white = image->BandFmt == VIPS_FORMAT_UCHAR ? 255 : 65535;
  const std::unique_ptr<VipsArea, void (*)(VipsArea*)> background(
      &LATE(vips_array_double_new)(&white, 1)->area, LATE(vips_area_unref));
  return call_vips("flatten", image.get(), "background", background.get(), "max_alpha", white);
}

io::StoredType stored_type_of(const VipsImage& image) {
  const VipsBandFormat format = image.BandFmt;
  require(image.Coding == VIPS_CODING_NONE && LATE(vips_band_format_iscomplex)(format) == 0,
          "its pixels are no plain numbers");
  io::StoredType type{io::StoredType::floating, Index(LATE(vips_format_sizeof)(format))};
  if (LATE(vips_band_format_isint)(format) != 0) type.kind = io::StoredType::signed_integer;
  if (LATE(vips_band_format_isuint)(format) != 0) type.kind = io::StoredType::unsigned_integer;
  return type;
}

/// A strip at a time, on this thread. Red is (1 - cyan)(1 - black), and so on.
void fetch_pixels(VipsImage* image, Raster& raster) {
  const std::unique_ptr<VipsRegion, void (*)(void*)> region(LATE(vips_region_new)(image),
                                                            LATE(g_object_unref));
  raster.bytes.reserve(raster.height * raster.row_bytes());
  for (VipsRect strip{0, 0, image->Xsize, 32}; strip.top < image->Ysize; strip.top += strip.height) {
    strip.height = std::min(strip.height, image->Ysize - strip.top);
    require_intact(LATE(vips_region_prepare)(region.get(), &strip) == 0 && !has_made_up_pixels);
    for (Index y = strip.top - region->valid.top, end = y + strip.height; y < end; ++y) {
      const unsigned char* row = region->data + y * region->bpl;
      if (raster.channels == image->Bands)
        raster.bytes.insert(raster.bytes.end(), row, row + raster.row_bytes());
      for (Index i = 0; raster.channels != image->Bands && i < raster.row_bytes(); ++i)
        raster.bytes.push_back(((255 - row[i / 3 * 4 + i % 3]) * (255 - row[i / 3 * 4 + 3]) + 127) / 255);
    }
  }
}

Raster decode_image(const std::filesystem::path& path, bool as_stored, bool has_pixels, VipsFailOn fail_on) {
  has_made_up_pixels = false;
  Tags tags;
  VipsOwner image = load_image(path, fail_on, tags);
  require_image_size(image->Xsize, image->Ysize);
  require(Index{image->Xsize} * image->Ysize * image->Bands <= 1 << 28,
          "it is past the limit of 2^28 numbers");
  image = without_alpha(std::move(image), tags, as_stored);
  if (tags.is_colour && image->Bands == 1)  // libvips makes a palette of greys grey
    image = call_vips("colourspace", image.get(), VIPS_INTERPRETATION_sRGB);
  if (!as_stored && LATE(vips_image_get_orientation)(image.get()) > 1) {
    if (has_pixels) image.reset(LATE(vips_image_copy_memory)(image.get()));  // a turn reads out of order
    require_intact(image != nullptr);
    image = call_vips("autorot", image.get());
  }
  Raster raster{image->Ysize, image->Xsize, image->Bands, stored_type_of(*image)};
  if (image->Type == VIPS_INTERPRETATION_CMYK && image->Bands == 4 && raster.type.bytes == 1)
    raster.channels = 3;
  if (has_pixels) fetch_pixels(image.get(), raster);
  return raster;
}

/// libvips has one buffer for all threads' errors, so a file that fails is tried again alone.
Raster decode_or_tell_why(const std::filesystem::path& path, bool as_stored, bool has_pixels) {
  [[maybe_unused]] static const bool has_started = start_vips();
  static std::shared_mutex errors;
  try {
    const std::shared_lock shared(errors);
    return decode_image(path, as_stored, has_pixels, VIPS_FAIL_ON_WARNING);
  } catch (const Error&) {
    const std::unique_lock alone(errors);
    LATE(vips_error_clear)();
    try {
      return decode_image(path, as_stored, has_pixels, VIPS_FAIL_ON_WARNING);
    } catch (const Error& error) {
      // These warnings of libjpeg are about no pixel.
      if (!has_part(error.what(), "extraneousbytes unknownjfif invalidsos unknownadobe")) throw;
      return decode_image(path, as_stored, has_pixels, VIPS_FAIL_ON_TRUNCATED);
    }
  }
}

#undef LATE

}  // namespace

bool is_image(const std::filesystem::path& path) {
  return is_one_of(extension_of(path), ".png .jpg .jpeg .jfif .tif .tiff .webp .bmp");
}

Raster read_image(const std::filesystem::path& path, const Imaging& imaging) {
  return decode_or_tell_why(path, imaging.as_stored, true);
}

Raster read_image_header(const std::filesystem::path& path, const Imaging& imaging) {
  return decode_or_tell_why(path, imaging.as_stored, false);
}

}  // namespace milgrad::app
