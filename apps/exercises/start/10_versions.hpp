// Exercise 10: shared memory and version counters. docs/course/10-versions.md explains it.
#pragma once

#include <milgrad/apps/exercises/given.hpp>

struct Memory {
  std::vector<double> numbers;
  long version = 0;
};

/// A handle, like a Tensor: a copy of it shares the memory.
struct Array {
  std::shared_ptr<Memory> memory;
};

inline Array array_of(std::vector<double> numbers) {
  return {std::make_shared<Memory>(Memory{std::move(numbers)})};
}

/// Changes element i in place.
inline void set(Array& x, Index i, double value) { todo("set"); }

/// What a closure keeps of an array that its backward pass will need.
struct Saved {
  Array array;
  long version = 0;
};

/// It must not copy the numbers.
inline Saved save(const Array& x) { todo("save"); }

/// The array. Throws std::runtime_error if it has been written to since it was saved.
inline Array load(const Saved& saved) { todo("load"); }

/// Makes `total` the sum of both, which have one size. It changes nothing that another handle can see, and
/// takes new memory only if it must.
inline void add_part(Array& total, const Array& part) { todo("add_part"); }
