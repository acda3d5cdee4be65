// Small rules about names and words. Letter case here is ASCII's; the readers know all of Unicode's.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace milgrad::app {

std::string lower_case(std::string_view text);
/// In lower case, without spaces or punctuation: "Slide ID" and "slide_id" are both "slideid".
std::string plain_name(std::string_view text);
std::vector<std::string_view> split_at(char separator, std::string_view text);
/// `words` are separated by spaces.
bool is_one_of(std::string_view word, std::string_view words);
/// Whether the plain name has one of these words in it.
bool has_part(std::string_view name, std::string_view words);
/// In lower case: "tumor", "site" and "2" from "TumorSite_2".
std::vector<std::string> words_of(std::string_view name);
/// Whether one of the name's words is one of these.
bool has_word(std::string_view name, std::string_view words);
/// Empty, NA, NaN and the like.
bool is_missing(std::string_view cell);
/// "58" from "58.0" and "58,00", as pandas and spreadsheets rewrite a whole number. Other text stays as it
/// is.
std::string without_zero_decimals(std::string_view text);

/// Sorts as people do, where runs of digits are numbers: slice2 comes before slice10.
std::string natural_key(std::string_view text);
bool natural_less(std::string_view a, std::string_view b);

/// For a message: in quotes, on one line, and cut if it is long.
std::string in_quotes(std::string_view text);
/// "'a', 'b' and 7 more"
std::string in_quotes(const std::vector<std::string>& texts, std::size_t most = 20);
/// "1 bag", "2 bags"
std::string counted(std::size_t count, std::string_view noun);

}  // namespace milgrad::app
