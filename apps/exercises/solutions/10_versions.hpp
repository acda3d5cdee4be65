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
inline void set(Array& x, Index i, double value) {
  x.memory->numbers.at(i) = value;
  ++x.memory->version;
}

/// What a closure keeps of an array that its backward pass will need.
struct Saved {
  Array array;
  long version = 0;
};

/// It must not copy the numbers.
inline Saved save(const Array& x) { return {x, x.memory->version}; }

/// The array. Throws std::runtime_error if it has been written to since it was saved.
inline Array load(const Saved& saved) {
  if (saved.array.memory->version != saved.version)
    throw std::runtime_error("a saved array was changed in place");
  return saved.array;
}

/// Makes `total` the sum of both, which have one size. It changes nothing that another handle can see, and
/// takes new memory only if it must.
inline void add_part(Array& total, const Array& part) {
  if (total.memory.use_count() > 1) total = array_of(total.memory->numbers);
  for (Index i = 0; i < std::ssize(part.memory->numbers); ++i)
    set(total, i, total.memory->numbers[i] + part.memory->numbers[i]);
}
