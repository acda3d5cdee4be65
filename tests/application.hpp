// What the tests of the application share. Those of the framework include catch.hpp alone.
#pragma once

#include <milgrad/milgrad.hpp>
#include <milgrad/tests/catch.hpp>
