// What the files of arrays share: which array is the bag, what its shape means, and how it is read.
#include <milgrad/datasets/readers/cohort/words.hpp>
#include <milgrad/datasets/readers/files/bag_files.hpp>
#include <milgrad/tensor/views.hpp>

namespace milgrad::app {

bool has_channels_last(const Shape& array) {
  return array.rank() == 4 && array[1] > 4 && (array[3] == 1 || array[3] == 3);
}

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
  stacks.push_back(array);
  return bag_shape(array);
}

std::function<Tensor(Index, Index)> reading_whole(std::function<Tensor()> load) {
  return [whole = loading_once(std::move(load))](Index begin, Index end) {
    return slice(whole(), 0, begin, end).clone();  // a view would keep the whole in memory
  };
}

std::function<Tensor(Index, Index)> reading_rows(const WatchedFile& file, Index offset, io::StoredType type,
                                                 const Shape& shape) {
  // Read, not mapped: mapped pages would count as the process's memory.
  return [=](Index begin, Index end) {
    const Index first = offset + begin * type.bytes * shape.without(0).count();
    return file.reading([&] { return io::read_floats(file.path, first, type, shape.with(0, end - begin)); });
  };
}

std::string features_key(const HasArray& has, const std::function<std::vector<std::string>()>& names,
                         Folder& folder) {
  const std::string& given = folder.options.hdf5_key;
  if (!given.empty()) {
    if (!has(given)) fail("it has no array {}, but {}", in_quotes(given), in_quotes(names()));
    return given;
  }
  for (const char* name : {"features", "feats"}) {
    if (has(name)) return name;
  }
  std::vector<std::string> all = names(), likely;
  const bool has_coordinates =
      std::erase_if(all, [&](const std::string& name) { return has_part(name, "coord"); }) > 0;
  std::copy_if(all.begin(), all.end(), std::back_inserter(likely),
               [&](const std::string& name) { return has_part(name, "feat emb"); });
  if (likely.empty()) likely = all;
  require(!likely.empty(), "it has no array of features{}",
          has_coordinates ? ", only coordinates: extract the features first" : "");
  require(likely.size() == 1, "any of {} may hold the features: choose one with {}", in_quotes(likely),
          option::hdf5_key);
  folder.reading.note_once(fmt::format("the features are the array {}", in_quotes(likely[0])));
  return likely[0];
}

std::string coordinates_key(const HasArray& has) {
  for (const char* name : {"coords", "coordinates"}) {
    if (has(name)) return name;
  }
  return "";
}

Shape shape_of_coordinates(const std::string& key, const Shape& array, const Bag& bag, Folder& folder) {
  const Shape shape = array.rank() == 3 && array[0] == 1 ? array.without(0) : array;
  require(shape.rank() == 2 && shape[0] == bag.size() && shape[1] >= 2 && shape[1] <= 16,
          "{} is {}, but there are {} instances", in_quotes(key), array, bag.size());
  if (shape[1] > 2)
    folder.reading.note_once(
        fmt::format("of the {} columns of coordinates, the first two are x and y", shape[1]));
  return shape;
}

}  // namespace milgrad::app
