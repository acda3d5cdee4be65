#include <milgrad/datasets/readers/text.hpp>

#include <algorithm>
#include <nlohmann/json.hpp>

#include <milgrad/tensor/error.hpp>

namespace milgrad::detail {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

/// Each run of digits is padded with zeros, so that plain comparison orders the numbers.
std::string natural_key(std::string_view text) {
  std::string key;
  for (const auto* at = text.begin(); at != text.end();) {
    const auto* end = std::find_if_not(at, text.end(), is_digit);
    if (end != at) key.append(std::max<std::ptrdiff_t>(0, 24 - (end - at)), '0');
    key.append(at, std::max(end, at + 1));
    at = std::max(end, at + 1);
  }
  return lower_case(key);
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& letter : result) letter = letter >= 'A' && letter <= 'Z' ? char(letter - 'A' + 'a') : letter;
  return result;
}

std::string plain_name(std::string_view text) {
  std::string name = lower_case(text);
  std::erase_if(name, [](unsigned char letter) { return letter < 128 && std::isalnum(letter) == 0; });
  return name;
}

bool is_one_of(std::string_view word, std::string_view words) {
  return word.find(' ') == std::string_view::npos &&
         fmt::format(" {} ", words).find(fmt::format(" {} ", word)) != std::string::npos;
}

bool is_missing(std::string_view cell) {
  return cell.empty() || is_one_of(lower_case(cell), "na n/a nan null ? #n/a <na>");
}

bool natural_less(std::string_view a, std::string_view b) {
  return std::pair(natural_key(a), a) < std::pair(natural_key(b), b);
}

void require_utf8(std::string_view text, std::string_view where) {
  try {
    nlohmann::json(text).dump();
  } catch (const nlohmann::json::type_error&) {
    fail("{} is not UTF-8 text (in a spreadsheet, save as 'CSV UTF-8')", where);
  }
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string in_quotes(std::string_view text) {
  std::string shown(text.substr(0, 80));
  std::replace_if(
      shown.begin(), shown.end(), [](unsigned char letter) { return letter < ' '; }, ' ');
  return fmt::format("'{}{}'", shown, text.size() > shown.size() ? "..." : "");
}

std::string extension_of(const std::filesystem::path& path) {
  const std::string last = lower_case(path.extension().string());
  return last == ".gz" ? lower_case(path.stem().extension().string()) : last;
}

std::vector<std::filesystem::path> entries_of(const std::filesystem::path& folder) {
  std::error_code error;
  std::vector<std::pair<std::string, std::filesystem::path>> keyed;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    const std::string name = entry.path().filename().string();
    if (!name.starts_with('.') && name != "__MACOSX") keyed.emplace_back(natural_key(name), entry.path());
  }
  require(!error, "the folder cannot be listed: {}", error.message());
  std::sort(keyed.begin(), keyed.end());
  std::vector<std::filesystem::path> entries(keyed.size());
  std::transform(keyed.begin(), keyed.end(), entries.begin(), [](const auto& entry) { return entry.second; });
  return entries;
}

}  // namespace milgrad::detail
