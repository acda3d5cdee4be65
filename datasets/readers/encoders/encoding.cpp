#include <milgrad/datasets/readers/encoders/encoding.hpp>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <random>
#include <utility>

#include <milgrad/tensor/elementwise.hpp>
#include <milgrad/tensor/io/files.hpp>
#include <milgrad/tensor/io/stored_type.hpp>
#include <milgrad/tensor/runtime.hpp>

namespace milgrad {
namespace {

/// If the features of all bags take no more, they are read from their files only once.
constexpr Index features_in_memory_bytes = 128 << 20;

/// A bag while its images are being encoded.
struct BagInProgress {
  /// The first thread that comes to the bag decides whether it needs encoding, and the others wait for that.
  template <class IsDone>
  float* open(const Shape& shape, const IsDone& is_done) {
    const std::lock_guard lock(opening);
    if (!std::exchange(is_open, true) && !is_done()) {
      features = Tensor::empty(shape);
      rows = features.mutable_data<float>();
    }
    return rows;
  }

  std::mutex opening;
  bool is_open = false;
  Tensor features;
  float* rows = nullptr;
  std::atomic<Index> finished = 0;
};

/// Encodes the bags that are not done, an image on each thread, so that one decodes while the others encode.
/// The images are taken in order, so no more bags are open than there are threads.
void encode_each(const PretrainedEncoder& encoder, const Bags& inputs,
                 const std::function<bool(std::size_t bag)>& is_done,
                 const std::function<void(std::size_t bag, const Tensor& features)>& keep,
                 const std::function<void(double)>& on_progress) {
  std::vector<Index> starts = {0};  // of each bag, among all the images
  for (const Bag& bag : inputs) starts.push_back(starts.back() + bag.size());
  const Index total = starts.back(), width = encoder.width;
  // Processes that share a folder begin at different bags, and so share the work too.
  const Index first = starts[std::random_device()() % starts.size()];

  std::vector<BagInProgress> bags(inputs.size());
  std::mutex reporting;
  Index reported = 0;
  parallel_jobs(total, [&](Index job) {
    const Index image = (first + job) % total;
    const std::size_t i = std::ranges::upper_bound(starts, image) - starts.begin() - 1;
    const Index k = image - starts[i], size = inputs[i].size();
    if (float* rows = bags[i].open({size, width}, [&] { return is_done(i); })) {
      const NoGrad no_grad;
      const Tensor row = encoder(inputs[i].read(k, k + 1)).value().contiguous();
      require(all_finite(row), "the encoder {} gives a NaN or an infinity for image {} (from 0) of bag '{}'",
              encoder.name, k, inputs[i].id);
      std::copy_n(row.data<float>(), width, rows + k * width);
      if (++bags[i].finished == size) keep(i, std::exchange(bags[i].features, Tensor()));
    }
    const std::lock_guard lock(reporting);
    ++reported;
    if (on_progress) on_progress(double(reported) / double(total));
  });
}

/// The file holds the floats, and nothing else.
bool holds_features(const std::filesystem::path& path, const Shape& shape) {
  std::error_code absent;
  return std::filesystem::file_size(path, absent) == sizeof(float) * shape.count();
}

void read_features_from(const std::filesystem::path& path, Bag& bag) {
  bag.read_ahead = [path] { io::read_ahead(path); };
  bag.read = [path, width = bag.shape[1]](Index begin, Index end) {
    return io::naming_file(path, [&] {
      return io::read_floats(path, 4 * begin * width, {io::StoredType::floating, 4}, {end - begin, width});
    });
  };
}

void read_features_from(const Tensor& features, Bag& bag) {
  bag.read_ahead = nullptr;
  bag.read = Bag(bag.id, features, bag.label).read;
}

}  // namespace

Bags encode_bags(const PretrainedEncoder& encoder, const Dataset& images, const std::filesystem::path& folder,
                 const std::function<void(double)>& on_progress) {
  require(encoder.treats_instances_apart(), "the encoder is in training mode: call its eval() first");
  const Dataset known = app::summarised_images(images);
  const std::string checksum = encoder.current_checksum();
  Bags bags = known.bags;
  std::vector<std::string> stamps;
  Index bytes = 0;
  for (Bag& bag : bags) {
    stamps.push_back(app::features_stamp(checksum, bag, known.imaging));
    bag.shape = {bag.size(), encoder.width};
    bytes += 4 * bag.shape.count();
  }

  const bool has_files = !folder.empty();
  if (has_files) create_directories(folder);
  const auto path = [&](std::size_t i) { return absolute(folder / (stamps[i] + ".f32")); };
  const auto is_done = [&](std::size_t i) { return has_files && holds_features(path(i), bags[i].shape); };
  const auto keep = [&](std::size_t i, const Tensor& features) {
    if (!has_files) return read_features_from(features, bags[i]);
    io::write_file(path(i),
                   {reinterpret_cast<const char*>(features.data<float>()), sizeof(float) * features.count()});
  };
  encode_each(encoder, encoder_inputs(known), is_done, keep, on_progress);

  for (std::size_t i = 0; i < bags.size(); ++i) {
    if (has_files) read_features_from(path(i), bags[i]);
    if (has_files && bytes <= features_in_memory_bytes) read_features_from(bags[i].instances(), bags[i]);
    bags[i].read = app::EncodedRead{bags[i].read, checksum, stamps[i]};
  }
  return bags;
}

}  // namespace milgrad
