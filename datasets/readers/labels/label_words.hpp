// What a label's spelling says.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace milgrad::app {

std::optional<double> label_number(std::string_view label);
/// Labels with the same key are one class: "1", "1." and "1,0"; "Tumor" and "tumor".
std::string class_key(std::string_view label);
/// "NA", "unknown", "not reported", "[Not Available]", "'--", "#REF!" and their kin.
bool is_missing_label(std::string_view label);
/// As `class_key`, but all missing labels are alike.
std::string label_key(std::string_view label);

/// -1 for a key that means "not found", +1 for one that means "found", 0 for any other.
int polarity(const std::string& key);
/// Above 0 if `a` is the positive one of two keys, below 0 if `b` is, and 0 if the words do not tell.
int compare_polarity(const std::string& a, const std::string& b);

/// True for 1, "dead" or "1:DECEASED"; false for 0, "alive" or "censored".
std::optional<bool> event_named(std::string_view word);

}  // namespace milgrad::app
