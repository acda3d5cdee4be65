// Exercise 8: a SIMD kernel. Replace fill_this_in(...), then run `./run exercise 8`.
#include <milgrad/apps/exercises/checks.hpp>

using namespace course;

/// Four floats in one register. + - * /, comparisons and `v > 0 ? a : b` work on all four at once.
using Floats = float __attribute__((vector_size(16)));
constexpr Index lanes = 4;

inline Floats load(const float* from) { return Floats{from[0], from[1], from[2], from[3]}; }
inline void store(Floats v, float* to) { __builtin_memcpy(to, &v, sizeof v); }

/// y = x where x > 0, and 0.25 x elsewhere. Do as many as you can four at a time, and then the rest.
void leaky_kernel(const float* x, float* y, Index count) { fill_this_in(x, y, count, lanes); }

int main() { return check_kernel(leaky_kernel); }
