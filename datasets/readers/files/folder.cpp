// A folder with a file, or a folder of images, for each bag. No id is ever made into a path.
#include <milgrad/datasets/readers/files/bag_files.hpp>
#include <milgrad/datasets/readers/files/image_file.hpp>
#include <milgrad/datasets/readers/ids.hpp>
#include <milgrad/datasets/readers/sources/text.hpp>
#include <milgrad/tensor/io/files.hpp>
#include <milgrad/tensor/views.hpp>

namespace milgrad::app {
namespace {

namespace fs = std::filesystem;

constexpr Index usual_slice_side = 128;

std::string id_of(const fs::path& path) {
  if (fs::is_directory(path)) return (path.has_filename() ? path : path.parent_path()).filename().string();
  return (lower_case(path.extension().string()) == ".gz" ? path.stem() : path).stem().string();
}

bool is_text(const fs::path& path) {
  return is_one_of(extension_of(path), ".csv .tsv") && !fs::is_directory(path);
}

bool may_be_bag(const fs::path& path) {
  return fs::is_directory(path) || is_one_of(extension_of(path), ".npy .h5 .hdf5 .nii") ||
         (is_text(path) && lower_case(id_of(path)) != "labels");
}

/// A folder with images in it is one bag, but features may lie beside the TIFFs that they were made from.
bool holds_bags(const fs::path& path) {
  const std::vector<fs::path> entries = fs::is_directory(path) ? entries_of(path) : std::vector<fs::path>();
  const auto has = [&](std::string_view extensions) {
    return std::ranges::any_of(
        entries, [&](const fs::path& entry) { return is_one_of(extension_of(entry), extensions); });
  };
  return std::ranges::any_of(entries, may_be_bag) && !has(".png .jpg .jpeg") &&
         (has(".npy .h5 .hdf5 .nii") || std::ranges::none_of(entries, is_image));
}

std::vector<fs::path> list_bags(const fs::path& folder, const ReadOptions& options, Reading& reading) {
  if (!fs::is_directory(folder)) return {folder};
  std::vector<fs::path> bags, others, sheets = options.more_labels;
  sheets.push_back(options.labels);
  for (const fs::path& path : entries_of(folder)) {
    std::error_code absent;
    if (std::any_of(sheets.begin(), sheets.end(),
                    [&](const fs::path& sheet) { return fs::equivalent(path, sheet, absent); }))
      continue;
    (may_be_bag(path) ? bags : others).push_back(path);
  }
  // A few text files among many others are sheets, and do not make a folder of bags.
  const bool has_bags = !std::all_of(bags.begin(), bags.end(), is_text) ||
                        bags.size() >= std::min<std::size_t>(others.size(), 4);
  for (const fs::path& path : others) {
    if (has_bags && !bags.empty()) break;
    if (is_image(path) && bags.empty()) return {folder};
    const std::string advice = foreign_format_advice(path, true);
    if (!advice.empty()) fail("{} is {}", path.filename().string(), advice);
  }
  require(!bags.empty(),
          "the folder holds no bags: no .npy, .h5, .nii or .csv files, and no folders of images");
  if (!others.empty()) {
    reading.notes.push_back(fmt::format("not taken for bags: {}, such as {}", counted(others.size(), "file"),
                                        in_quotes(others[0].filename().string())));
  }
  return bags;
}

/// The files or folders in `path`, or in its folders.
std::vector<BagFiles> list_nested(const fs::path& path, const ReadOptions& options, Reading& reading) {
  const std::vector<fs::path> listed = list_bags(path, options, reading);
  const bool is_nested = listed[0] != path && std::all_of(listed.begin(), listed.end(), holds_bags);
  std::vector<BagFiles> files;
  for (const fs::path& entry : listed) {
    for (const fs::path& file : is_nested ? list_bags(entry, options, reading) : std::vector{entry})
      files.push_back({id_of(file), file});
  }
  if (!is_nested && listed.size() <= 3 && fs::is_directory(listed[0]))
    reading.notes.push_back(fmt::format("a folder of images is one bag; for other layouts, see {}, {} and {}",
                                        option::tile, option::bag_pattern, option::instances));
  return files;
}

/// Without a sheet, a few folders of bags are the classes. Many are more likely patients.
bool is_sorted_by_class(const std::vector<BagFiles>& files, const fs::path& path) {
  std::set<fs::path> folders;
  for (const BagFiles& file : files) folders.insert(file.path.parent_path());
  return folders.size() <= 10 && std::ranges::all_of(folders, [&](const fs::path& folder) {
           return folder.parent_path() / "" == path / "" && !role_named(id_of(folder));
         });
}

bool has_channels_last(const Shape& array) {
  return array.rank() == 4 && array[1] > 4 && (array[3] == 1 || array[3] == 3);
}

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

std::optional<Specimen> read_bag(const BagFiles& files, Folder& folder) {
  const fs::path& path = files.path;
  const Imaging& imaging = folder.options.imaging;
  require_utf8(files.id, "its name");
  if (!files.images.empty()) return read_image_bag(files.images, folder);
  if (fs::is_directory(path)) return read_image_bag(images_of_bag(path), folder);
  if (is_image(path))
    return imaging.tile > 0 ? with_imaging(read_tiled_bag(path, folder), imaging)
                            : read_image_bag({path}, folder);
  if (is_text(path)) return read_csv_bag(path, folder);
  if (extension_of(path) == ".nii") return read_nifti_bag(path, folder);
  Specimen array = extension_of(path) == ".npy" ? read_npy_bag(path, folder) : read_hdf5_bag(path, folder);
  return with_imaging(with_channels_first(std::move(array)), imaging);
}

void read_files(const std::vector<BagFiles>& files, Folder& folder) {
  Reading& reading = folder.reading;
  reading.bags.clear();
  reading.records.clear();
  folder.volume_like.clear();
  std::map<std::string, std::pair<std::size_t, fs::path>> seen;
  for (const BagFiles& own : files) {
    const std::string& id = own.id;
    const fs::path& file = own.path;
    std::optional<Specimen> bag = Specimen();
    Record record;
    try {
      bag = io::naming_file(file, [&] { return read_bag(own, folder); });
      record.is_empty = bag && bag->size() == 0;
      require(!record.is_empty, "{}: bag {} is empty{}", file.string(), in_quotes(id),
              is_image(file) ? ": all its tiles are blank" : "");
    } catch (const Error& error) {
      record.fault = error.what();
      bag = Specimen();
    }
    if (!bag) {
      reading.note_once(fmt::format("{} lists bags or patients, so it is no bag", file.string()));
      continue;
    }
    const auto [first, is_new] = seen.try_emplace(composed(id), reading.records.size(), file);
    if (!is_new) {
      reading.records[first->second.first].fault =
          fmt::format("the name {} is a duplicate: {} and {} cannot both be that bag, so rename one",
                      in_quotes(id), first->second.second.string(), file.string());
      continue;
    }
    bag->id = id;
    if (reading.has_labels && folder.options.instances.empty()) record.label = id_of(file.parent_path());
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

/// [256, 256, 6] is read as 256 strips. A few bags of so many images may be chance.
void warn_of_volumes(const Folder& folder) {
  const std::size_t count = folder.volume_like.size();
  if (count == 0 || 2 * count < folder.reading.bags.size()) return;
  folder.reading.warnings.push_back(fmt::format(
      "the arrays, such as {0}, may be volumes with the slices last, but are read as {1} images of {2} x "
      "{3}: put the slices first, with numpy.moveaxis(x, -1, 0), or save them as NIfTI",
      folder.volume_like[0], folder.volume_like[0][0], folder.volume_like[0][1], folder.volume_like[0][2]));
}

}  // namespace

Shape bag_shape(const Shape& array) {
  if (array.rank() >= 1 && array[0] == 0) return array;
  if (array.rank() == 1) return bag_shape(array.inserting(0, 1));
  require(array.rank() >= 2 && array.rank() <= 4,
          "the array is {}, but a bag is [K, features], [K, H, W] or [K, C, H, W]", array);
  const Shape shape = array.rank() == 3 ? array.inserting(1, 1) : array;
  require(shape[0] <= max_bag_size, "{} instances are past the limit of {} in a bag", shape[0], max_bag_size);
  require(shape[1] <= max_features, "{} features are past the limit of {}", shape[1], max_features);
  require(shape.count() <= Index{1} << 34, "the array is {}, past the limit of 2^34 numbers in a bag", array);
  if (shape.rank() == 2) return shape;
  require(std::min(shape[2], shape[3]) > 4 || (shape[1] <= 4 && std::min(shape[2], shape[3]) == 4),
          "the array is {}: features must be [K, features], and images [K, C, H, W] or [K, H, W, 3], with "
          "sides of at least 4",
          array);
  require(std::max(shape[2], shape[3]) <= max_image_side && shape[1] <= 256,
          "images of {} are past the limit of {} pixels a side and 256 channels", shape.without(0),
          max_image_side);
  return shape;
}

Shape Folder::shape_of(const Shape& array) {
  if (has_channels_last(array)) bag_shape({array[0], array[3], array[1], array[2]});  // checks the limits
  if (has_channels_last(array)) return array;
  if (array.rank() != 3) return bag_shape(array);
  has_leading_one = has_leading_one || array[0] == 1;
  if (array[0] == 1 && !one_is_an_image) return bag_shape(array.without(0));
  if (array[1] == 1) return bag_shape(array.without(1));
  if (array[1] != array[2] && (array[0] == array[1] || 8 * array[2] <= std::min(array[0], array[1])))
    volume_like.push_back(array);
  return bag_shape(array);
}

std::function<Tensor(Index, Index)> reading_whole(std::function<Tensor()> load) {
  return [whole = loading_once(std::move(load))](Index begin, Index end) {
    return slice(whole(), 0, begin, end).clone();  // a view would keep the whole in memory
  };
}

void read_folder(const fs::path& path, const ReadOptions& options, Reading& reading) {
  std::vector<BagFiles> files;
  if (options.imaging.tile > 0 || !options.bag_pattern.empty())
    files = list_image_bags(path, options, reading);
  if (files.empty() && options.imaging.tile > 0 && options.labels_required)
    reading.warnings.push_back(fmt::format("{} cuts only image files, and there are none", option::tile));
  if (files.empty()) files = list_nested(path, options, reading);
  reading.has_labels =
      options.labels.empty() && reading.data.has_classes() && is_sorted_by_class(files, path);
  if (reading.has_labels)
    reading.data.schema.columns.push_back({"label", "the folder's name", path.string()});
  read_bag_files(files, options, reading);
}

void read_bag_files(const std::vector<BagFiles>& files, const ReadOptions& options, Reading& reading) {
  const auto any_path = [&](auto holds) { return std::ranges::any_of(files, holds, &BagFiles::path); };
  const bool has_volumes = any_path([](const fs::path& file) { return extension_of(file) == ".nii"; });
  Folder folder{options, reading};
  for (const BagFiles& file : files) folder.ids.insert(bare_id(file.id));
  read_files(files, folder);
  if (decide_image_shapes(has_volumes, folder)) read_files(files, folder);
  reading.data.imaging = folder.options.imaging;
  reading.is_slow_to_read = has_volumes || options.imaging.resize > 0 || folder.image_bits > 0;
  for (const Specimen& bag : reading.bags) {
    require(!changes_pixels(options.imaging) || bag.shape.rank() != 2,
            "{} and {} are for images, and bag {} holds features", option::resize, option::window,
            in_quotes(bag.id));
  }
  make_grey_bags_colour(reading.bags);
  if (!any_path(std::not_fn(is_text)) && reading.data.feature_names.empty()) refuse_shared_first_row(reading);
  warn_of_volumes(folder);
}

}  // namespace milgrad::app
