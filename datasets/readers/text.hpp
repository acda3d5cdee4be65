// Small rules about names and words.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace milgrad::detail {

std::string lower_case(std::string_view text);
/// In lower case, without spaces or punctuation: "Slide ID" and "slide_id" are both "slideid".
std::string plain_name(std::string_view text);
/// `words` are separated by spaces.
bool is_one_of(std::string_view word, std::string_view words);
/// Empty, NA, NaN and the like.
bool is_missing(std::string_view cell);
/// Runs of digits compare as numbers: slice2 comes before slice10.
bool natural_less(std::string_view a, std::string_view b);
/// Throws unless it is UTF-8.
void require_utf8(std::string_view text, std::string_view where);
/// For a message: in quotes, on one line, and cut if it is long.
std::string in_quotes(std::string_view text);
/// "1 bag", "2 bags"
std::string counted(std::size_t count, std::string_view noun);

/// In lower case, and looking through a ".gz".
std::string extension_of(const std::filesystem::path& path);
/// In natural order, without hidden files.
std::vector<std::filesystem::path> entries_of(const std::filesystem::path& folder);

}  // namespace milgrad::detail
