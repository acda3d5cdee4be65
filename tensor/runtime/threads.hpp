// One small pool of threads for the whole process.
#pragma once

#include <functional>

#include <milgrad/tensor/runtime.hpp>
#include <milgrad/tensor/runtime/scope.hpp>
#include <milgrad/tensor/shape.hpp>

namespace milgrad::detail {

/// A smaller tensor stays with one thread: moving it between caches would cost more than it saves.
constexpr Index smallest_shared = 48 << 10;

/// Into how many pieces `count` items are cut here, so that each has at least `grain`: at most one for each
/// thread, and just one inside another piece. It never depends on timing, so results can be repeated.
Index pieces_for(Index count, Index grain);

/// Calls body(0), ..., body(count - 1) side by side. The caller takes every piece that no other thread has
/// started, so a busy machine never leaves it waiting for one to wake.
void run_pieces(Index count, const std::function<void(Index)>& body);

/// Calls body(begin, end) on even pieces of [0, count), each at least `grain` long.
template <class Body>
void parallel_for(Index count, Index grain, const Body& body) {
  const Index pieces = pieces_for(count, grain);
  if (pieces == 1) return body(0, count);
  run_pieces(pieces, [&](Index i) { body(count * i / pieces, count * (i + 1) / pieces); });
}

/// The grain for items of `elements` elements each, such as rows.
inline Index grain_for(Index elements) { return 1 + smallest_shared / elements; }

/// In its scope, and in the pieces started there, numbers below 1e-38 count as 0. Adam's moments decay into
/// that range, where many CPUs are a hundred times slower.
class FlushDenormals : NoCopy {
 public:
  FlushDenormals();
  ~FlushDenormals();

 private:
  unsigned saved_;
};

}  // namespace milgrad::detail

namespace milgrad::kernels {
using detail::FlushDenormals, detail::parallel_for;
}
