// What each exercise of part two begins with.
#pragma once

#include <milgrad/core.hpp>
#include <stdexcept>

using namespace milgrad;

/// Stands where your code is still missing.
[[noreturn]] inline void todo(const std::string& what) { throw std::logic_error("not written yet: " + what); }
