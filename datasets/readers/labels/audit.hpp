// The steps that look for what would make a figure wrong. Each adds its findings to `Reading::audit`.
#pragma once

#include <milgrad/datasets/readers/reading.hpp>

namespace milgrad::app {

/// What a schema has in place of a file, for a pattern that ties bags by their ids.
constexpr std::string_view in_the_ids = "the bags' ids";

/// What a sample of a bag's numbers shows.
struct NumberSample {
  /// The median size of those other than 0; 0 if there are too few. For images it is the ninth decile, as
  /// more than half may be a faint background.
  float scale = 0;
  /// The share of those other than 0, up to the last of them.
  double density = 0;
  /// Bags with few distinct values may be equal by chance.
  bool is_varied = false;
  bool ends_in_zeros = false;
};

/// Looks at every number, and then takes the three steps below.
void check_contents(const ReadOptions& options, Reading& reading);
/// These need bags of one shape, each with a summary and a sample.
void find_giveaways(const ReadOptions& options, Reading& reading);
void tie_duplicates(const std::vector<NumberSample>& samples, Reading& reading);
void find_odd_numbers(const std::vector<NumberSample>& samples, const ReadOptions& options, Reading& reading);

/// Refuses options that name what this data lacks, and compares its schema with a trained model's.
void check_options(const ReadOptions& options, Reading& reading);

/// Whether the bag has an empty cell for its patient or its group, and no stem in its place.
bool lacks_group(const Record& record, const Reading& reading);
/// -99, 999, -9999.9 and the like, and the ends of the usual integer types.
bool looks_like_missing_code(double value);
/// "column 'area'", or "feature 3 (from 0)"
std::string name_of_feature(const Dataset& data, std::size_t j);

}  // namespace milgrad::app
