// A mask is drawn by someone who knows the label, so as an instance it gives a perfect score on noise.
#include <milgrad/datasets/readers/files/image_file.hpp>
#include <milgrad/datasets/readers/files/listing.hpp>
#include <milgrad/datasets/readers/sources/text.hpp>

namespace milgrad::app {
namespace {

constexpr std::string_view sure_mask_words =
    "mask masks segmentation segmentations groundtruth annotation annotations labelmap overlay overlays";
/// These may also name a class, a site or a patient.
constexpr std::string_view likely_mask_words =
    "seg segs segm gt truth label labels anno annot contour contours outline outlines";

/// It has few colours or, as a JPEG blurs its edges, little between black and white.
bool looks_drawn(const std::filesystem::path& file) {
  std::vector<unsigned char> pixels;
  try {
    pixels = read_image(file).picture(256).pixels;
  } catch (const Error&) {
    return false;  // its bag will tell why
  }
  const Index bright = std::ranges::count_if(pixels, [](int value) { return value >= 208; });
  const Index dark = std::ranges::count_if(pixels, [](int value) { return value < 48; });
  return std::set(pixels.begin(), pixels.end()).size() <= 16 ||
         4 * (std::ssize(pixels) - bright - dark) <= std::min(bright, dark);
}

/// By a few of them, from all over the list.
bool most_look_drawn(const Paths& images) {
  const std::size_t count = std::min<std::size_t>(images.size(), 5);
  std::size_t drawn = 0;
  for (std::size_t i = 0; i < count; ++i) drawn += looks_drawn(images[i * images.size() / count]) ? 1 : 0;
  return 2 * drawn > count;
}

/// A word that all the files have tells none apart. A folder "mask" may be a class, so its pixels decide.
void find_masks_by_word(const Listing& listing, std::set<std::filesystem::path>& masks) {
  std::map<std::string, Paths> files_with;
  for (const Paths* files : {&listing.images, &listing.files}) {
    for (const std::filesystem::path& file : *files) {
      const std::vector<std::string> words =
          words_of_name(file.native().substr(listing.root.native().size()));
      for (const std::string& word : std::set(words.begin(), words.end())) {
        if (is_one_of(word, sure_mask_words) || is_one_of(word, likely_mask_words))
          files_with[word].push_back(file);
      }
    }
  }
  for (const auto& [word, files] : files_with) {
    if (files.size() == listing.images.size() + listing.files.size()) continue;
    const bool is_sure = is_one_of(word, sure_mask_words) &&
                         (word != "mask" || has_part(id_of(files[0]), word) || !is_image(files[0]));
    const bool are_drawn = !is_sure && is_image(files[0]) && most_look_drawn(files);
    for (const std::filesystem::path& file : files) {
      if (is_sure || (is_image(file) ? are_drawn : extension_of(file) == ".nii")) masks.insert(file);
    }
  }
}

/// Images that are named alike, and beside each the one that it may have been drawn on.
struct Twins {
  Paths drawings, originals;
};
using TwinsByWords = std::map<std::vector<std::string>, Twins>;

/// 7_lesion.png, or 7.png, beside 7.jpg. They are grouped by their endings.
TwinsByWords twins_by_stem(const Paths& images) {
  std::multimap<std::string, const std::filesystem::path*> by_stem;
  for (const std::filesystem::path& image : images)
    by_stem.emplace(image.native().substr(0, image.native().rfind('.')), &image);
  TwinsByWords groups;
  for (const std::filesystem::path& image : images) {
    const std::string& name = image.native();
    for (std::size_t cut = name.rfind('/') + 1; cut < name.size();
         cut = name.find_first_of("._- ", cut + 1)) {
      const auto [first, last] = by_stem.equal_range(name.substr(0, cut));
      const auto twin = std::find_if(first, last, [&](const auto& other) { return other.second != &image; });
      if (twin == last) continue;
      const std::vector<std::string> ending = words_of_name(name.substr(cut));
      if (ending.size() == 1 && cut != name.rfind('.')) continue;  // it is only numbered
      groups[ending].drawings.push_back(image);
      groups[ending].originals.push_back(*twin->second);
      break;
    }
  }
  return groups;
}

/// lesion7.png beside slice7.png. One or two such pairs may be chance.
TwinsByWords twins_by_number(const Paths& images) {
  std::map<std::filesystem::path, std::map<std::vector<std::string>, std::filesystem::path>> by_number;
  for (const std::filesystem::path& image : images) {
    std::string digits = image.filename().string();
    std::erase_if(digits, [](char letter) { return letter < '0' || letter > '9'; });
    by_number[image.parent_path() / digits].emplace(words_of_name(image.filename().string()), image);
  }
  TwinsByWords groups;
  for (const auto& [number, alike] : by_number) {
    if (alike.size() < 2) continue;
    for (const auto& [words, image] : alike) {
      groups[words].drawings.push_back(image);
      groups[words].originals.push_back(words == alike.begin()->first ? alike.rbegin()->second
                                                                      : alike.begin()->second);
    }
  }
  std::erase_if(groups, [](const auto& group) { return group.second.drawings.size() < 3; });
  return groups;
}

}  // namespace

std::set<std::filesystem::path> find_masks(const Listing& listing) {
  std::set<std::filesystem::path> masks;
  find_masks_by_word(listing, masks);
  Paths rest = listing.images;
  std::erase_if(rest, [&](const std::filesystem::path& image) { return masks.contains(image); });
  for (const auto find_twins : {twins_by_stem, twins_by_number}) {
    for (const auto& [words, twins] : find_twins(rest)) {
      if (most_look_drawn(twins.drawings) && !most_look_drawn(twins.originals))
        masks.insert(twins.drawings.begin(), twins.drawings.end());
    }
  }
  return masks;
}

}  // namespace milgrad::app
