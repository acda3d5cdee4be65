#include <milgrad/datasets/readers/files/listing.hpp>

#include <cctype>

#include <milgrad/datasets/readers/files/image_file.hpp>
#include <milgrad/datasets/readers/sources/text.hpp>

namespace milgrad::app {
namespace {

namespace fs = std::filesystem;

constexpr int deepest_folder = 12;
constexpr std::string_view document_extensions =
    ".txt .md .rst .pdf .html .doc .docx .rtf .log .json .geojson .xml .yaml .yml .toml .ini .cfg .py .ipynb "
    ".r .m "
    ".sh .md5 .sha1 .sha256 .bib .cff .bval .bvec";

/// What operating systems, file servers and editors leave behind.
bool is_litter(const fs::path& path) {
  const std::string name = lower_case(path.filename().string());
  return name.starts_with('.') || name.starts_with("~$") || name.ends_with('~') ||
         name.ends_with("zone.identifier") || name == "system volume information" ||
         is_one_of(name,
                   "__macosx __pycache__ lost+found thumbs.db ehthumbs.db desktop.ini icon\r $recycle.bin "
                   "#recycle @eadir @recycle");
}

bool is_document(const fs::path& path) {
  return is_one_of(extension_of(path), document_extensions) ||
         is_one_of(lower_case(path.filename().string()),
                   "readme license licence citation manifest md5sums records");
}

/// Fills the listing with images and arrays, and `others` with what is left.
void walk(const fs::path& folder, int depth, Listing& listing, Paths& others, Reading& reading) {
  require(depth <= deepest_folder, "its folders are more than {} deep: is there a loop of links?",
          deepest_folder);
  bool is_empty = true;
  for (const fs::path& path : entries_of(folder, true)) {
    std::error_code ignored;
    if (is_litter(path)) {
      account_for({path}, "litter", reading);
      continue;
    }
    is_empty = false;
    if (!fs::is_directory(path, ignored)) {
      Paths& rest = is_array_file(path) || is_text_file(path) ? listing.files : others;
      (is_image(path) ? listing.images : rest).push_back(path);
    } else if (fs::exists(path / "run.json", ignored)) {  // one of milgrad's own runs
      account_for({path}, "companions", reading);
    } else {
      walk(path, depth + 1, listing, others, reading);
    }
  }
  if (is_empty && depth > 0) listing.empty_folders.push_back(folder);
}

/// Takes the files of which `holds` is true out of the list.
template <class Holds>
Paths take_out(Paths& files, const Holds& holds) {
  const auto kept_end = std::stable_partition(files.begin(), files.end(), std::not_fn(holds));
  Paths taken(kept_end, files.end());
  files.erase(kept_end, files.end());
  return taken;
}

/// A table is a bag among its like, or beside arrays. Elsewhere it describes the data.
void take_out_sheets(Listing& listing, Paths& others, const ReadOptions& options, Reading& reading) {
  Paths given = options.more_labels;
  given.insert(given.end(), {options.labels, options.instances});
  const auto is_given = [&](const fs::path& file) {
    std::error_code absent;
    return std::ranges::any_of(given,
                               [&](const fs::path& sheet) { return fs::equivalent(file, sheet, absent); });
  };
  std::set<fs::path> with_arrays;
  for (const fs::path& file : listing.files) {
    if (is_array_file(file) && extension_of(file) != ".nii") with_arrays.insert(file.parent_path());
  }
  for (const fs::path& image : listing.images) with_arrays.erase(image.parent_path());
  const auto tables = std::size_t(std::ranges::count_if(listing.files, is_text_file));
  const auto strangers = std::size_t(std::ranges::count_if(others, std::not_fn(is_document)));
  const bool are_bags = tables == listing.files.size() &&
                        tables >= std::max(listing.images.size(), std::min<std::size_t>(strangers, 4));
  const auto is_sheet = [&](const fs::path& file) {
    if (!is_text_file(file)) return false;
    return lower_case(id_of(file)) == "labels" || is_given(file) ||
           !(are_bags || with_arrays.contains(file.parent_path()));
  };
  account_for(take_out(listing.files, is_sheet), "sheets", reading);
  const bool has_data = !listing.files.empty() || !listing.images.empty();
  account_for(take_out(others,
                       [&](const fs::path& file) {
                         return is_given(file) ||
                                (has_data && is_one_of(extension_of(file), ".xlsx .xls .ods"));
                       }),
              "sheets", reading);
}

/// What goes with a bag's file: its index, its copy in another format, or the slide that it was made from.
void take_out_companions(Listing& listing, Paths& others, Reading& reading) {
  const auto is_zip = [](const fs::path& file) { return is_one_of(extension_of(file), ".pt .pth .npz"); };
  std::set<std::string> ids;
  std::set<fs::path> plain;  // the files that are no zips, without their extensions
  for (const fs::path& file : listing.files) {
    ids.insert(id_of(file));
    if (!is_zip(file) && !is_text_file(file)) plain.insert(file.parent_path() / id_of(file));
  }
  const auto is_of_another = [&](const fs::path& file) {
    const std::string id = id_of(file);
    const std::size_t cut = id.find_last_of("._-");
    if (cut != std::string::npos && is_one_of(lower_case(id.substr(cut + 1)), "index coords coordinates") &&
        ids.contains(id.substr(0, cut)))
      return true;
    const fs::path folder = file.parent_path();  // CLAM writes each bag twice
    return is_zip(file) &&
           (plain.contains(folder / id) ||
            (folder.filename() == "pt_files" && plain.contains(folder.parent_path() / "h5_files" / id)));
  };
  account_for(take_out(listing.files, is_of_another), "companions", reading);
  const auto is_source = [&](const fs::path& file) { return ids.contains(id_of(file)); };
  if (std::ranges::any_of(listing.files, is_array_file))
    account_for(take_out(listing.images, is_source), "companions", reading);
  account_for(take_out(others, is_source), "companions", reading);
}

void take_out_masks(Listing& listing, Reading& reading) {
  const std::set<fs::path> masks = find_masks(listing);
  if (masks.empty() ||
      !reading.audit.add("masks", fmt::format("left out {}, such as {}: a drawing would give the label away",
                                              counted(masks.size(), "mask"), masks.begin()->string())))
    return;
  for (Paths* files : {&listing.images, &listing.files}) {
    const Paths taken = take_out(*files, [&](const fs::path& file) { return masks.contains(file); });
    listing.masks.insert(listing.masks.end(), taken.begin(), taken.end());
  }
  account_for(listing.masks, "masks", reading);
}

/// "a.mat is a MATLAB file, ...", for the first file of a kind that is known.
std::string advice_for(const Paths& files) {
  for (std::size_t i = 0; i < std::min<std::size_t>(files.size(), 100); ++i) {
    const std::string advice = foreign_format_advice(files[i]);
    if (!advice.empty()) return fmt::format("{} is {}", files[i].filename().string(), advice);
  }
  return "";
}

}  // namespace

std::vector<std::string> Listing::folders_of(const fs::path& file) const {
  const std::string_view below = std::string_view(file.native()).substr(root.native().size());
  std::vector<std::string> names;
  for (const std::string_view name : split_at('/', below)) {
    if (!name.empty()) names.emplace_back(name);
  }
  if (!names.empty()) names.pop_back();
  return names;
}

Listing list_files(const fs::path& path, const ReadOptions& options, Reading& reading) {
  Listing listing{path};
  if (!fs::is_directory(path)) {
    (is_image(path) ? listing.images : listing.files).push_back(path);
    return listing;
  }
  Paths others;
  walk(path, 0, listing, others, reading);
  take_out_sheets(listing, others, options, reading);
  take_out_masks(listing, reading);
  take_out_companions(listing, others, reading);
  if (listing.images.empty() && listing.files.empty()) {
    const std::string advice = advice_for(others);
    require(advice.empty(), "{}", advice);
    fail(
        "the folder holds no bags: no .npy, .npz, .pt, .h5, .nii or .csv files, and no PNG, JPEG, TIFF, WebP "
        "or BMP");
  }
  account_for(take_out(others, is_document), "companions", reading);
  const std::string advice = advice_for(others);
  leave_unread(others, "of a kind that milgrad does not read" + (advice.empty() ? "" : " (" + advice + ")"),
               reading);
  return listing;
}

void account_for(const Paths& files, const std::string& kind, Reading& reading) {
  for (const fs::path& file : files) reading.account[kind].push_back(file.string());
}

void leave_unread(const Paths& files, const std::string& why, Reading& reading) {
  if (files.empty()) return;
  account_for(files, "unread", reading);
  reading.audit.add("unread-files",
                    fmt::format("{} {}, such as {}, would be left out: convert or move what is data, "
                                "and take away what is not",
                                counted(files.size(), "file"), why, files[0].string()));
}

void leave_the_rest_unread(const Listing& listing, const std::vector<BagFiles>& bags, const std::string& why,
                           Reading& reading) {
  std::set<std::string_view> used;
  for (const BagFiles& bag : bags) {
    used.insert(bag.path.native());
    for (const fs::path& image : bag.images) used.insert(image.native());
  }
  const auto is_left = [&](const fs::path& file) { return !used.contains(file.native()); };
  Paths rest;
  std::ranges::copy_if(listing.images, std::back_inserter(rest), is_left);
  std::ranges::copy_if(listing.files, std::back_inserter(rest), is_left);
  leave_unread(rest, why, reading);
}

std::string id_of(const fs::path& file) {
  return (lower_case(file.extension().string()) == ".gz" ? file.stem() : file).stem().string();
}

std::vector<std::string> words_of_name(std::string_view name) {
  std::vector<std::string> words;
  unsigned char before = ' ';
  for (const unsigned char letter : name) {
    const bool starts_word =
        std::isalpha(before) == 0 || (std::islower(before) != 0 && std::isupper(letter) != 0);
    if (std::isalpha(letter) != 0 && starts_word) words.emplace_back();
    if (std::isalpha(letter) != 0) words.back() += char(std::tolower(letter));
    before = letter;
  }
  return words;
}

}  // namespace milgrad::app
