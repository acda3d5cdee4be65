#include <milgrad/datasets/readers/sources/text.hpp>

#include <utf8proc.h>

#include <algorithm>
#include <memory>
#include <optional>

#include <milgrad/tensor/error.hpp>

namespace milgrad::app {
namespace {

/// Nothing, if the text is not UTF-8.
std::optional<std::string> normalised(std::string_view text, bool fold_case) {
  if (std::all_of(text.begin(), text.end(), [](unsigned char letter) { return letter < 128; }))
    return fold_case ? lower_case(text) : std::string(text);
  utf8proc_uint8_t* result = nullptr;
  const auto size = utf8proc_map(
      reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &result,
      utf8proc_option_t(UTF8PROC_COMPOSE | (fold_case ? UTF8PROC_CASEFOLD | UTF8PROC_COMPAT : 0)));
  const std::unique_ptr<void, void (*)(void*)> owner(result, std::free);
  if (size < 0) return std::nullopt;
  return std::string(result, result + size);
}

}  // namespace

bool is_utf8(std::string_view text) { return normalised(text, false).has_value(); }

void require_utf8(std::string_view text, std::string_view where) {
  require(is_utf8(text), "{} is not UTF-8 text (in a spreadsheet, save as 'CSV UTF-8')", where);
}

std::string composed(std::string_view text) { return normalised(text, false).value_or(std::string(text)); }

std::string folded(std::string_view text) { return normalised(text, true).value_or(std::string(text)); }

std::string_view trimmed(std::string_view text) {
  const auto is_space = [](char letter) { return letter == ' ' || (letter >= '\t' && letter <= '\r'); };
  while (!text.empty() && (is_space(text.front()) || text.starts_with("\u00a0")))
    text.remove_prefix(is_space(text.front()) ? 1 : 2);
  while (!text.empty() && (is_space(text.back()) || text.ends_with("\u00a0")))
    text.remove_suffix(is_space(text.back()) ? 1 : 2);
  return text;
}

std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (std::size_t at = 0; (at = text.find(from)) != std::string::npos; text.remove_prefix(at + from.size()))
    result.append(text.substr(0, at)).append(to);
  return result.append(text);
}

std::string quoted_for_csv(const std::string& text) {
  if (text.find_first_of(",;|\t\"\r\n") == std::string::npos) return text;
  return '"' + replaced(text, "\"", "\"\"") + '"';
}

std::string shell_word(std::string_view text) { return "'" + replaced(text, "'", R"('\'')") + "'"; }

std::string extension_of(const std::filesystem::path& path) {
  const std::string last = lower_case(path.extension().string());
  return last == ".gz" ? lower_case(path.stem().extension().string()) : last;
}

std::vector<std::filesystem::path> entries_of(const std::filesystem::path& folder, bool with_hidden) {
  std::error_code error;
  std::vector<std::pair<std::string, std::filesystem::path>> keyed;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    const std::string name = entry.path().filename().string();
    if (with_hidden || (!name.starts_with('.') && name != "__MACOSX"))
      keyed.emplace_back(natural_key(name), entry.path());
  }
  require(!error, "the folder cannot be listed: {}", error.message());
  std::sort(keyed.begin(), keyed.end());
  std::vector<std::filesystem::path> entries(keyed.size());
  std::transform(keyed.begin(), keyed.end(), entries.begin(), [](const auto& entry) { return entry.second; });
  return entries;
}

}  // namespace milgrad::app
