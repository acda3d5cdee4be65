// A folder's bags are opened, each by the reader of its kind.
#include <milgrad/datasets/readers/files/image_file.hpp>
#include <milgrad/datasets/readers/files/listing.hpp>
#include <milgrad/datasets/readers/ids.hpp>
#include <milgrad/datasets/readers/sources/text.hpp>
#include <milgrad/tensor/views.hpp>

namespace milgrad::app {
namespace {

namespace fs = std::filesystem;

constexpr Index usual_slice_side = 128;

Specimen with_channels_first(Specimen bag) {
  if (!has_channels_last(bag.shape)) return bag;
  bag.shape = {bag.shape[0], bag.shape[3], bag.shape[1], bag.shape[2]};
  bag.read = [read = bag.read](Index begin, Index end) {
    return transpose(transpose(read(begin, end), 1, 3)).contiguous();
  };
  return bag;
}

/// An image at a time, so that a bag is never held at its full size.
Specimen with_imaging(Specimen bag, const Imaging& imaging) {
  if (!changes_pixels(imaging) || bag.size() == 0 || bag.shape.rank() != 4) return bag;
  bag.shape = imaged_shape(bag.shape, imaging);
  bag.read = [read = bag.read, imaging](Index begin, Index end) {
    std::vector<Tensor> images;
    for (Index k = begin; k < end; ++k) images.push_back(apply_imaging(read(k, k + 1), imaging));
    return concat(images);
  };
  return bag;
}

Specimen read_array_bag(const WatchedFile& file, Folder& folder, Record& record) {
  const std::string extension = extension_of(file.path);
  if (extension == ".npy") return read_npy_bag(file, folder);
  return is_one_of(extension, ".h5 .hdf5") ? read_hdf5_bag(file, folder, record) : read_zip_bag(file, folder);
}

std::optional<Specimen> read_bag(const BagFiles& files, Folder& folder, Record& record) {
  const Imaging& imaging = folder.options.imaging;
  require_utf8(files.id, "its name");
  if (!files.images.empty()) return read_image_bag(files.images, folder);
  if (fs::is_directory(files.path)) return Specimen();
  const WatchedFile file(files.path);
  if (is_image(file.path))
    return imaging.tile > 0 ? with_imaging(read_tiled_bag(file, folder, record), imaging)
                            : read_image_bag({file.path}, folder);
  if (is_text_file(file.path)) return read_csv_bag(file, folder);
  if (extension_of(file.path) == ".nii") return read_nifti_bag(file, folder, record);
  return with_imaging(with_channels_first(read_array_bag(file, folder, record)), imaging);
}

void read_files(const std::vector<BagFiles>& files, Folder& folder) {
  Reading& reading = folder.reading;
  reading.bags.clear();
  reading.records.clear();
  reading.account.erase("bags");
  reading.account.erase("instances");
  folder.stacks.clear();
  std::map<std::string, std::pair<std::size_t, fs::path>> seen;
  for (const BagFiles& own : files) {
    const std::string& id = own.id;
    const fs::path& file = own.path;
    std::optional<Specimen> bag = Specimen();
    Record record;
    try {
      bag = io::naming_file(file, [&] { return read_bag(own, folder, record); });
      record.is_empty = bag && bag->size() == 0;
      require(!record.is_empty, "{}: bag {} is empty{}", file.string(), in_quotes(id),
              is_image(file) ? ": all its tiles are blank" : "");
    } catch (const Error& error) {
      record.fault = error.what();
      bag = Specimen();
    }
    if (!bag) {
      if (std::ranges::count(reading.account["sheets"], file.string()) == 0)
        account_for({file}, "sheets", reading);
      continue;
    }
    account_for(own.images.empty() ? Paths{file} : own.images, own.images.empty() ? "bags" : "instances",
                reading);
    const auto [first, is_new] = seen.try_emplace(composed(id), reading.records.size(), file);
    if (!is_new) {
      reading.records[first->second.first].fault =
          fmt::format("the name {} is a duplicate: {} and {} cannot both be that bag, so rename one",
                      in_quotes(id), first->second.second.string(), file.string());
      continue;
    }
    bag->id = id;
    record.folders = own.folders;
    if (fs::is_regular_file(file)) bag->read_ahead = [file] { io::read_ahead(file); };
    reading.bags.push_back(std::move(*bag));
    reading.records.push_back(std::move(record));
  }
}

/// Decides what one file alone cannot tell. True if the files have to be opened again.
bool decide_image_shapes(bool has_volumes, Folder& folder) {
  bool any_image = false, all_square = true, needs_resize = false;
  const Specimen* first = nullptr;
  for (const Specimen& bag : folder.reading.bags) {
    if (!bag.read) continue;
    if (first == nullptr) first = &bag;
    any_image = any_image || bag.shape.rank() == 4;
    all_square = all_square && bag.shape[0] == bag.shape[1] && !bag.coordinates.defined();
    needs_resize =
        needs_resize || (bag.shape.rank() == 4 && (bag.instance_shape() != first->instance_shape() ||
                                                   std::max(bag.shape[2], bag.shape[3]) > usual_slice_side));
  }
  Imaging& imaging = folder.options.imaging;
  folder.one_is_an_image = folder.has_leading_one && (any_image || all_square || changes_pixels(imaging));
  if (!has_volumes || !needs_resize || imaging.resize > 0) return folder.one_is_an_image;
  imaging.resize = usual_slice_side;
  folder.reading.notes.push_back(fmt::format("the slices are resized to {0} x {0}; {1} sets another size",
                                             usual_slice_side, option::resize));
  return true;
}

/// Some programs save a colour image that happens to be grey with one channel.
void make_grey_bags_colour(Specimens& bags) {
  const auto has_channels = [](const Specimen& bag, Index count) {
    return (!bag.instance_names.empty() || !bag.tiled_images.empty()) && bag.shape[1] == count;
  };
  if (std::none_of(bags.begin(), bags.end(), [&](const Specimen& bag) { return has_channels(bag, 3); }))
    return;
  for (Specimen& bag : bags) {
    if (!has_channels(bag, 1)) continue;
    bag.shape[1] = 3;
    bag.read = [grey = bag.read, shape = bag.shape](Index begin, Index end) {
      return broadcast_to(grey(begin, end), shape.with(0, end - begin)).contiguous();
    };
  }
}

/// A header of numbers, such as wavelengths, looks like an instance.
void refuse_shared_first_row(Reading& reading) {
  const Specimens& bags = reading.bags;
  const auto all = [&](auto holds) { return std::all_of(bags.begin(), bags.end(), holds); };
  const auto row = [](const Specimen& bag, Index k) { return bag.read(k, k + 1).to_vector(); };
  if (bags.size() >= 3 &&
      all([&](const Specimen& bag) { return bag.read && row(bag, 0) == row(bags[0], 0); }) &&
      !all([&](const Specimen& bag) { return row(bag, bag.size() - 1) == row(bags[0], 0); }))
    reading.problems.emplace_back(
        "every file starts with the same row of numbers. If it is a header, remove it or put letters in its "
        "names; if it is an instance, add a header above it");
}

/// [256, 256, 6] would be read as 256 strips. A few bags of so many images may be chance.
void refuse_slices_last(const Folder& folder) {
  const std::vector<Shape>& stacks = folder.stacks;
  const auto is_like_volume = [](const Shape& own) {
    return own[1] != own[2] && (own[0] == own[1] || 8 * own[2] <= std::min(own[0], own[1]));
  };
  const auto has_first = [&](Index axis) {
    return std::ranges::all_of(stacks, [&](const Shape& own) { return own[axis] == stacks[0][axis]; });
  };
  const auto count = std::size_t(std::ranges::count_if(stacks, is_like_volume));
  const bool only_last_varies = has_first(0) && has_first(1) && !has_first(2);
  if (stacks.empty() || folder.options.imaging.as_stored || (2 * count < stacks.size() && !only_last_varies))
    return;
  const Shape& example = only_last_varies ? stacks[0] : *std::ranges::find_if(stacks, is_like_volume);
  folder.reading.audit.add(
      "slices-last",
      fmt::format(
          "the arrays, such as {}, look like volumes with the slices last, and would be read as {} strips of "
          "{} x {}: put the slices first, with numpy.moveaxis(x, -1, 0), or save them as NIfTI",
          example, example[0], example[1], example[2]));
}

}  // namespace

void read_folder(const fs::path& path, const Sheet* sheet, ReadOptions options, Reading& reading) {
  const Listing listing = list_files(path, options, reading);
  const std::vector<BagFiles> files = options.bag_pattern.empty()
                                          ? lay_out(listing, sheet, options, reading)
                                          : bags_by_pattern(listing, options, reading);
  const auto has_keys = [](const fs::path& file) {
    return is_one_of(extension_of(file), ".h5 .hdf5 .pt .pth .npz");
  };
  require(options.hdf5_key.empty() || std::ranges::any_of(listing.files, has_keys),
          "{} names an array in HDF5, .pt or .npz files, and there are none", option::hdf5_key);
  read_bag_files(files, options, reading);
}

void read_bag_files(const std::vector<BagFiles>& files, const ReadOptions& options, Reading& reading) {
  const auto any_path = [&](auto holds) { return std::ranges::any_of(files, holds, &BagFiles::path); };
  const bool has_volumes = any_path([](const fs::path& file) { return extension_of(file) == ".nii"; });
  Folder folder{options, reading};
  if (has_volumes && !options.imaging.is_of_model && !options.imaging.as_stored)
    settle_voxels(files, folder.options.imaging);
  for (const BagFiles& file : files) folder.ids.insert(bare_id(file.id));
  read_files(files, folder);
  if (decide_image_shapes(has_volumes, folder)) read_files(files, folder);
  reading.data.imaging = folder.options.imaging;
  reading.is_slow_to_read |= has_volumes || options.imaging.resize > 0 || folder.image_bits > 0;
  for (const Specimen& bag : reading.bags) {
    require(!changes_pixels(options.imaging) || bag.shape.rank() != 2,
            "{} and {} are for images, and bag {} holds features", option::resize, option::window,
            in_quotes(bag.id));
  }
  make_grey_bags_colour(reading.bags);
  if (!any_path(std::not_fn(is_text_file)) && reading.data.feature_names.empty())
    refuse_shared_first_row(reading);
  refuse_slices_last(folder);
  if (const Imaging& imaging = reading.data.imaging; has_volumes && imaging.voxel_size[0] > 0)
    reading.notes.push_back(
        fmt::format("the slices are brought to voxels of {:.3g} mm, in a field of view of {:.4g} mm",
                    fmt::join(imaging.voxel_size, " x "), fmt::join(imaging.field_of_view, " x ")));
}

}  // namespace milgrad::app
