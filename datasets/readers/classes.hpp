#pragma once

#include <string>
#include <string_view>

namespace milgrad::detail {

/// Labels with the same key are one class: "1", "1." and "1,0"; "Tumor" and "tumor". Empty for a missing
/// label.
std::string class_key(std::string_view label);

}  // namespace milgrad::detail
