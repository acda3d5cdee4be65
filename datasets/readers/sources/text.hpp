// Unicode text, and the names of files.
#pragma once

#include <filesystem>

#include <milgrad/datasets/readers/cohort/words.hpp>

namespace milgrad::app {

bool is_utf8(std::string_view text);
void require_utf8(std::string_view text, std::string_view where);
/// One spelling of each accent (NFC).
std::string composed(std::string_view text);
/// One spelling of each accent, and one letter case and width: for comparing, not for showing.
std::string folded(std::string_view text);
/// Without spaces, tabs, line breaks or no-break spaces at its ends.
std::string_view trimmed(std::string_view text);
std::string replaced(std::string_view text, std::string_view from, std::string_view to);
/// In quotes, if a reader might otherwise split it.
std::string quoted_for_csv(const std::string& text);
/// One word for a shell, whatever the text holds.
std::string shell_word(std::string_view text);

/// In lower case, and looking through a ".gz".
std::string extension_of(const std::filesystem::path& path);
/// In natural order, and without hidden files unless they are asked for.
std::vector<std::filesystem::path> entries_of(const std::filesystem::path& folder, bool with_hidden = false);

}  // namespace milgrad::app
