// A NIfTI volume is a bag of axial slices, from the feet to the head. However it was stored, each slice is as
// a radiologist sees it: the patient's front at the top, and the patient's right on the left.
#include <milgrad/datasets/readers/files/bag_files.hpp>

#ifndef MILGRAD_WITH_NIFTI

milgrad::Specimen milgrad::app::read_nifti_bag(const WatchedFile&, Folder&, Record&) {
  fail(
      "this milgrad was built without NIfTI: install libnifti2-dev and build it again, or convert it to "
      ".npy");
}

void milgrad::app::settle_voxels(const std::vector<BagFiles>&, Imaging&) {}

#else

#include <nifti2_io.h>

#include <cmath>
#include <cstring>

#include <milgrad/datasets/readers/sources/text.hpp>
#include <milgrad/tensor/io/files.hpp>
#include <milgrad/tensor/io/stored_type.hpp>

namespace milgrad::app {
namespace {

constexpr Index max_voxels = Index{1} << 31;

/// Voxel (slice, row, column) lies at first + slice strides[0] + row strides[1] + column strides[2].
struct Volume {
  Shape shape = {0, 0, 0}, strides = {0, 0, 0};
  Index first = 0, offset = 0;
  io::StoredType type = {io::StoredType::floating, 4};
  double slope = 1, intercept = 0;
  /// Between slices, rows and columns, in millimetres.
  std::array<double, 3> spacing = {1, 1, 1};
};

using NiftiHeader = std::unique_ptr<nifti_image, void (*)(nifti_image*)>;

/// The library gets only the header's bytes. Its own reading would fill a file that is cut off with zeros.
NiftiHeader read_nifti_header(const std::filesystem::path& path) {
  const std::string bytes = open_bytes(path)(sizeof(nifti_2_header));
  const auto copied = [&]<class Header>(Header header) {
    std::memcpy(&header, bytes.data(), sizeof header);
    return header;
  };
  nifti_image* image = nullptr;
  const bool is_version_1 =
      bytes.size() >= sizeof(nifti_1_header) && bytes.substr(offsetof(nifti_1_header, magic), 3) == "n+1";
  if (is_version_1) {
    image = nifti_convert_n1hdr2nim(copied(nifti_1_header()), nullptr);
  } else if (bytes.size() == sizeof(nifti_2_header) &&
             bytes.substr(offsetof(nifti_2_header, magic), 3) == "n+2") {
    nifti_2_header header = copied(nifti_2_header()), native = header;
    if (NIFTI2_NEEDS_SWAP(header)) swap_nifti_header(&native, 2);
    const bool has_valid_rank = native.dim[0] >= 1 && native.dim[0] <= 7;  // the library trusts it
    if (has_valid_rank && native.sizeof_hdr == sizeof header)
      image = nifti_convert_n2hdr2nim(header, nullptr);
  }
  require(image != nullptr, "not a NIfTI file, or one with a damaged header");
  image->iname_offset =
      std::max<Index>(image->iname_offset, is_version_1 ? 352 : 544);  // as the standard says
  return {image, nifti_image_free};
}

io::StoredType voxel_type(const nifti_image& header) {
  const bool big_endian = header.byteorder != nifti_short_order();
  const auto is = [&](std::initializer_list<int> codes) {
    return std::count(codes.begin(), codes.end(), header.datatype) > 0;
  };
  if (is({DT_FLOAT32, DT_FLOAT64})) return {io::StoredType::floating, header.nbyper, big_endian};
  if (is({DT_INT8, DT_INT16, DT_INT32, DT_INT64}))
    return {io::StoredType::signed_integer, header.nbyper, big_endian};
  require(is({DT_UINT8, DT_UINT16, DT_UINT32, DT_UINT64}), "its voxels are {}, not plain numbers",
          nifti_datatype_string(header.datatype));
  return {io::StoredType::unsigned_integer, header.nbyper, big_endian};
}

/// Where each stored axis runs. Without a transform, it is as in the older Analyze format.
std::array<int, 3> directions_of(const nifti_image& header) {
  std::array<int, 3> directions = {NIFTI_R2L, NIFTI_P2A, NIFTI_I2S};
  if (header.sform_code > 0 || header.qform_code > 0) {
    directions = {};
    nifti_dmat44_to_orientation(header.sform_code > 0 ? header.sto_xyz : header.qto_xyz, &directions[0],
                                &directions[1], &directions[2]);
  }
  require(std::count(directions.begin(), directions.end(), 0) == 0, "the header's orientation is not valid");
  return directions;
}

double millimetres_in(int unit) {
  if (unit == NIFTI_UNITS_METER) return 1000;
  return unit == NIFTI_UNITS_MICRON ? 0.001 : 1;
}

Volume volume_in(const std::filesystem::path& path) {
  const NiftiHeader header = read_nifti_header(path);
  Shape stored;
  for (Index axis = 1; axis <= header->dim[0]; ++axis) stored.push_back(header->dim[axis]);
  while (stored.rank() < 3) stored.push_back(1);
  require(stored.count() <= max_voxels, "the volume is {}, past the limit of 2^31 voxels", stored);
  require(stored.count() == stored[0] * stored[1] * stored[2],
          "the volume is {}, with {} axes, but a bag needs three: save each time point or channel apart",
          stored, stored.rank());
  Volume volume{.offset = header->iname_offset, .type = voxel_type(*header)};
  if (header->scl_slope != 0) {
    volume.slope = header->scl_slope;
    volume.intercept = header->scl_inter;
  }
  constexpr std::array<std::array<int, 2>, 3> wanted = {
      {{NIFTI_I2S, NIFTI_S2I}, {NIFTI_A2P, NIFTI_P2A}, {NIFTI_R2L, NIFTI_L2R}}};
  const std::array<int, 3> directions = directions_of(*header);
  for (Index axis = 0, stride = 1; axis < 3; stride *= stored[axis++]) {
    for (Index ours = 0; ours < 3; ++ours) {
      const bool forwards = directions[axis] == wanted[ours][0],
                 backwards = directions[axis] == wanted[ours][1];
      if (!forwards && !backwards) continue;
      volume.shape[ours] = stored[axis];
      const auto& to_world = (header->sform_code > 0 ? header->sto_xyz : header->qto_xyz).m;
      const double step = std::hypot(to_world[0][axis], to_world[1][axis], to_world[2][axis]);
      if (std::isnormal(step)) volume.spacing[ours] = step * millimetres_in(header->xyz_units);
      volume.strides[ours] = backwards ? -stride : stride;
      if (backwards) volume.first += stride * (stored[axis] - 1);
    }
  }
  return volume;
}

/// Memory grows with the bytes that are there, not with the header's claim.
std::string voxel_bytes(const std::filesystem::path& path, const Volume& volume) {
  const std::size_t needed = volume.offset + volume.shape.count() * volume.type.bytes;
  require(needed <= most_bytes_in(path), "the file is cut off");
  const ByteSource source = open_bytes(path);
  std::string bytes;
  bytes.reserve(needed);
  std::size_t surplus = 0;
  for (std::string block; !(block = source(1 << 20)).empty();) {  // to the end, where gzip's checksum is
    const auto padding = block.begin() + Index(std::min(block.size(), needed - bytes.size()));
    bytes.append(block.begin(), padding);
    surplus += block.end() - padding - std::count(padding, block.end(), '\0');
    require(surplus < 4096, "the file is longer than its header says");
  }
  require(bytes.size() == needed, "the file is cut off");
  return bytes;
}

/// How many voxels of this size fill the field of view: [down, across].
Shape voxels_in_view(const Imaging& imaging, double down, double across) {
  const double rows = imaging.field_of_view[0] / down, columns = imaging.field_of_view[1] / across;
  require(rows <= max_image_side && columns <= max_image_side,
          "its voxels of {:.3g} x {:.3g} mm are too small for a field of view of {:.4g} mm: are the headers' "
          "units right?",
          down, across, fmt::join(imaging.field_of_view, " x "));
  return {std::max<Index>(1, std::lround(rows)), std::max<Index>(1, std::lround(columns))};
}

/// [K, 1, H, W], as the model sees them.
Shape shape_of_slices(const Volume& volume, const Imaging& imaging) {
  const Shape stored = bag_shape(volume.shape);
  if (imaging.voxel_size[0] == 0 || imaging.resize > 0) return imaged_shape(stored, imaging);
  const Shape view = voxels_in_view(imaging, imaging.voxel_size[0], imaging.voxel_size[1]);
  return {stored[0], 1, view[0], view[1]};
}

/// A slice at a time, so that the volume is never held as floats at its full size.
Tensor read_slices(const std::filesystem::path& path, const Volume& volume, const Imaging& imaging) {
  const std::string bytes = voxel_bytes(path, volume);
  const Shape plane = volume.shape.without(0);
  const Index size = volume.type.bytes;
  Tensor slices = Tensor::empty(shape_of_slices(volume, imaging));
  const Shape view =
      imaging.voxel_size[0] > 0 ? voxels_in_view(imaging, volume.spacing[1], volume.spacing[2]) : plane;
  std::string gathered(plane.count() * size, '\0');
  for (Index k = 0; k < volume.shape[0]; ++k) {
    char* to = gathered.data();
    for (Index row = 0; row < plane[0]; ++row) {
      const char* from = bytes.data() + volume.offset +
                         size * (volume.first + k * volume.strides[0] + row * volume.strides[1]);
      for (Index column = 0, step = size * volume.strides[2]; column < plane[1]; ++column) {
        for (Index byte = 0; byte < size; ++byte) *to++ = from[column * step + byte];
      }
    }
    Tensor image = io::decode_numbers(gathered.data(), volume.type, plane, DType::float32);
    float* values = image.mutable_data<float>();
    std::transform(values, values + image.count(), values,
                   [&](float value) { return float(value * volume.slope + volume.intercept); });
    image = apply_imaging(framed(image, view[0], view[1]), imaging, volume.spacing[1] / volume.spacing[2]);
    image = resized(image, slices.size(2), slices.size(3));
    std::copy_n(image.data<float>(), image.count(), slices.mutable_data<float>() + k * image.count());
  }
  return slices;
}

}  // namespace

void settle_voxels(const std::vector<BagFiles>& files, Imaging& imaging) {
  std::vector<Volume> volumes;
  for (const BagFiles& file : files) {
    try {
      if (extension_of(file.path) == ".nii") volumes.push_back(volume_in(file.path));
    } catch (const Error&) {
      continue;  // its bag will tell why
    }
  }
  for (int axis = 0; axis < 2 && !volumes.empty(); ++axis) {
    std::ranges::sort(volumes, {}, [&](const Volume& volume) { return volume.spacing[axis + 1]; });
    imaging.voxel_size[axis] = volumes[volumes.size() / 2].spacing[axis + 1];
    for (const Volume& volume : volumes)
      imaging.field_of_view[axis] =
          std::max(imaging.field_of_view[axis], volume.spacing[axis + 1] * double(volume.shape[axis + 1]));
  }
}

Specimen read_nifti_bag(const WatchedFile& file, Folder& folder, Record& record) {
  const Volume volume = volume_in(file.path);
  const Imaging& imaging = folder.options.imaging;
  for (int axis = 0; axis < 2 && imaging.voxel_size[0] > 0; ++axis) {
    const double millimetres = volume.spacing[axis + 1] * double(volume.shape[axis + 1]);
    record.is_cropped = record.is_cropped || millimetres > 1.25 * imaging.field_of_view[axis];
  }
  Specimen bag;
  bag.shape = shape_of_slices(volume, imaging);
  bag.read =
      reading_whole([=] { return file.reading([&] { return read_slices(file.path, volume, imaging); }); });
  return bag;
}

}  // namespace milgrad::app

#endif
