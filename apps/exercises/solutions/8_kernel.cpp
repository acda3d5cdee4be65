// A solution of exercise 8.
#include <milgrad/apps/exercises/checks.hpp>

using namespace course;

using Floats = float __attribute__((vector_size(16)));
constexpr Index lanes = 4;

inline Floats load(const float* from) { return Floats{from[0], from[1], from[2], from[3]}; }
inline void store(Floats v, float* to) { __builtin_memcpy(to, &v, sizeof v); }

void leaky_kernel(const float* x, float* y, Index count) {
  Index i = 0;
  for (; i + lanes <= count; i += lanes) {
    const Floats v = load(x + i);
    store(v > 0 ? v : 0.25F * v, y + i);
  }
  for (; i < count; ++i) y[i] = x[i] > 0 ? x[i] : 0.25F * x[i];
}

int main() { return check_kernel(leaky_kernel); }
