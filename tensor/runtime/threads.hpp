// One small pool of threads for the whole process.
#pragma once

#include <functional>

#include <milgrad/tensor/shape.hpp>

namespace milgrad::kernels {

/// A tensor with fewer elements stays with one thread: moving it between caches would cost more than it
/// saves.
constexpr Index smallest_shared = 48 << 10;

/// How many pieces work is cut into here: `threads()`, or 1 inside another parallel call.
Index available_threads();

/// Calls body(0), ..., body(count - 1) side by side, with count <= threads(). The caller takes every piece
/// that no other thread has started, so a busy machine never leaves it waiting for one to wake.
void run_pieces(Index count, const std::function<void(Index)>& body);

/// Calls body(begin, end) on even pieces of [0, count), each at least `grain` long. The pieces depend only on
/// the thread count, so results can be repeated.
template <class Body>
void parallel_for(Index count, Index grain, const Body& body) {
  const Index pieces =
      count < 2 * grain ? 1 : std::min(available_threads(), count / std::max<Index>(grain, 1));
  if (pieces <= 1) return body(0, count);
  run_pieces(pieces, [&](Index i) { body(count * i / pieces, count * (i + 1) / pieces); });
}

/// Calls job(0), ..., job(count - 1), each on one thread alone: a job's result does not depend on the thread
/// count. After an exception no further job starts.
void parallel_jobs(Index count, const std::function<void(Index)>& job);

/// In its scope, and in the pieces started there, numbers below 1e-38 count as 0. Adam's moments decay into
/// that range, where many CPUs are a hundred times slower.
class FlushDenormals {
 public:
  FlushDenormals();
  ~FlushDenormals();
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;

 private:
  unsigned saved_;
};

}  // namespace milgrad::kernels
