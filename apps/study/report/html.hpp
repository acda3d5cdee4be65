#pragma once

#include <milgrad/core.hpp>
#include <milgrad/datasets/readers/cohort/dataset.hpp>
#include <milgrad/datasets/readers/cohort/words.hpp>

namespace milgrad::app {

/// Three decimals; two significant digits under 0.01, and no decimals from 1,000. Or "undefined".
std::string rounded(std::optional<double> value);

/// Users' text, safe between tags and in attributes.
std::string html_text(std::string_view text);

/// The CSS class that says where a cell with this text may wrap.
const char* cell_class(const std::string& text);

/// The first row is the header. Every cell is text. Columns that would not fit on A4 go on in a table below.
std::string html_table(const std::vector<std::vector<std::string>>& rows);

/// A PNG file's bytes. `pixels` are rows of `width` pixels of `channels` bytes.
std::string as_png(const std::vector<unsigned char>& pixels, int width, int channels);

/// An <img> with the picture inside it.
std::string html_image(std::string_view png, std::string_view description);

}  // namespace milgrad::app
