#pragma once

#include <milgrad/apps/exercises/lanes.hpp>

#include "tensors.hpp"

struct FloatsInspector {
  static course::Numbers numbers(const Floats& x) { return {x.floats_.begin(), x.floats_.end()}; }
  static Index loads(const Floats& x) { return x.loads_; }
  static Index stores(const Floats& x) { return x.stores_; }
};

namespace course {

/// Compares the kernel with the plain definition. Returns the most loads, or stores, that any one array saw.
inline Index expect_kernel(Index size) {
  Random random(15);
  const Tensor w = random_doubles({size}, random), g = random_doubles({size}, random),
               v = exp(random_doubles({size}, random));
  const Tensor next_v = 0.99 * v + 0.01 * g * g, next_w = w - 0.5 * g / (sqrt(next_v) + 1e-8);
  Floats your_w(w.to_vector()), your_v(v.to_vector());
  const Floats your_g(g.to_vector());
  rmsprop_kernel(your_w, your_g, your_v, 0.5F);
  expect(fmt::format("For {} floats, v", size), FloatsInspector::numbers(your_v), next_v.to_vector(),
         {{v.to_vector(), "v has not changed. Store what you have computed."}}, 1e-6);
  expect(fmt::format("For {} floats, w", size), FloatsInspector::numbers(your_w), next_w.to_vector(), {},
         1e-6);
  Index most = FloatsInspector::loads(your_g);
  for (const Floats* x : {&your_w, &your_v})
    most = std::max({most, FloatsInspector::loads(*x), FloatsInspector::stores(*x)});
  return most;
}

inline void exercise_15() {
  check("4 and 8 floats", "The new v is 0.99 v + 0.01 g g. The step of w divides by the root of that new v.",
        [] {
          for (const Index size : {4, 8}) expect_kernel(size);
        });
  check("every size from 1 to 19",
        "The tail has fewer than 4 floats. Pass their count to each load and store.", [] {
          for (Index size = 19; size >= 1; --size) expect_kernel(size);
        });
  check("a gradient of 0, with v at 0", "0 / 0 is NaN. Add 1e-8 to the root.", [] {
    Floats w({1, 2, 3, 4}), v({0, 0, 0, 0});
    rmsprop_kernel(w, Floats({0, 0, 0, 0}), v, 0.5F);
    expect("w", FloatsInspector::numbers(w), {1, 2, 3, 4});
  });
  check("403 floats take one pass, four at a time",
        "Load each array once in each round, keep what you need again in a Lanes, and store once.", [] {
          const Index most = expect_kernel(403);
          if (most <= 103) return;
          fail(fmt::format("One array was loaded or stored {} times, but 100 whole registers and a tail of 3 "
                           "need at most 103.",
                           most),
               most == 403 ? "That is a scalar loop. Take four floats in each round." : "");
        });
}

inline const bool has_15 = add_exercise(15, exercise_15);

}  // namespace course
