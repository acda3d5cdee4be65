// Exercise 13: bags as segments. docs/course/13-segments.md explains it.
#pragma once

#include <milgrad/apps/exercises/given.hpp>

/// Gives each instance the row of its own bag.  z: [bags, width] -> [instances, width]
inline Variable spread_rows(const Variable& z, const Segments& bags) { todo("spread_rows"); }

/// Attention pooling in which an instance's score is its squared distance from the mean of its bag.
/// h: [instances, width] -> [bags, width]
inline Variable pool_outliers(const Variable& h, const Segments& bags) { todo("pool_outliers"); }
