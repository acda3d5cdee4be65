#include <milgrad/tensor/runtime/threads.hpp>

#include <sched.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

#include <milgrad/tensor/runtime.hpp>

#ifdef __SSE2__
#include <immintrin.h>
#endif

namespace milgrad::kernels {
namespace {

#ifdef __SSE2__
unsigned float_mode() { return _mm_getcsr(); }
void set_float_mode(unsigned mode) { _mm_setcsr(mode); }
void relax() { _mm_pause(); }
#else
unsigned float_mode() { return 0; }
void set_float_mode(unsigned) {}
void relax() {}
#endif

constexpr int max_threads = 256;
std::atomic<int> thread_setting = 0;
thread_local bool inside_piece = false;

int usable_cores() {
#ifdef __linux__
  cpu_set_t allowed;  // under Slurm or taskset, fewer than the machine has
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return int(std::thread::hardware_concurrency());
}

/// Waits for at most `patience`. It yields between looks, so another process that wants the core gets it.
template <class Ready>
bool spin_until(Ready ready, std::chrono::microseconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  do {
    for (int look = 0; look < 64; ++look) {
      if (ready()) return true;
      relax();
    }
    std::this_thread::yield();
  } while (std::chrono::steady_clock::now() < deadline);
  return false;
}

struct Work {
  const std::function<void(Index)>& body;
  std::atomic<Index> unfinished;
  unsigned mode = float_mode();
  std::atomic<bool> failed = false;
  std::exception_ptr error = nullptr;

  void run(Index piece) {
    const bool outer = std::exchange(inside_piece, true);
    try {
      body(piece);
    } catch (...) {
      if (!failed.exchange(true)) error = std::current_exception();
    }
    inside_piece = outer;
    --unfinished;
  }
};

/// Worker i is always offered piece i, so that its share of the weights stays in its core's cache.
class alignas(64) Worker {
 public:
  explicit Worker(Index piece) : thread_([this, piece] { serve(piece); }) {}
  ~Worker() {
    stopping_ = true;
    wake();
    thread_.join();
  }

  void offer(Work& work) {
    offer_ = &work;
    if (sleeping_) wake();
  }
  /// The offered work, for whichever thread asks first.
  Work* claim() { return offer_.exchange(nullptr); }

 private:
  void wake() {
    const std::lock_guard lock(mutex_);
    alarm_.notify_one();
  }

  void serve(Index piece) {
    const auto called = [this] { return offer_ != nullptr || stopping_; };
    while (!stopping_) {
      if (!spin_until(called, std::chrono::milliseconds(2))) {
        std::unique_lock lock(mutex_);
        sleeping_ = true;
        if (!called()) alarm_.wait(lock);
        sleeping_ = false;
      }
      if (Work* work = claim()) {
        set_float_mode(work->mode);
        work->run(piece);
      }
    }
  }

  std::atomic<Work*> offer_ = nullptr;
  std::atomic<bool> sleeping_ = false, stopping_ = false;
  std::mutex mutex_;
  std::condition_variable alarm_;
  std::thread thread_;
};

}  // namespace

Index available_threads() { return inside_piece ? 1 : threads(); }

void run_pieces(Index count, const std::function<void(Index)>& body) {
  static std::mutex pool_in_use;
  static std::vector<std::unique_ptr<Worker>> workers;
  Work work{body, count};
  std::unique_lock pool(pool_in_use, std::defer_lock);
  if (count > 1 && !inside_piece && pool.try_lock()) {
    while (std::ssize(workers) < count - 1) workers.push_back(std::make_unique<Worker>(workers.size() + 1));
    for (Index i = 1; i < count; ++i) workers[i - 1]->offer(work);
  }
  for (Index i = 0; i < count; ++i) {
    if (i == 0 || !pool.owns_lock() || workers[i - 1]->claim() != nullptr) work.run(i);
  }
  while (!spin_until([&] { return work.unfinished == 0; }, std::chrono::milliseconds(20))) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  if (work.error) std::rethrow_exception(work.error);
}

void parallel_jobs(Index count, const std::function<void(Index)>& job) {
  std::atomic<Index> next = 0;
  run_pieces(std::min(count, available_threads()), [&](Index) {
    try {
      for (Index i = next++; i < count; i = next++) job(i);
    } catch (...) {
      next = count;
      throw;
    }
  });
}

FlushDenormals::FlushDenormals() : saved_(float_mode()) { set_float_mode(saved_ | 0x8040U); }  // FTZ and DAZ
FlushDenormals::~FlushDenormals() { set_float_mode(saved_); }

}  // namespace milgrad::kernels

void milgrad::set_threads(int count) {
  require(count >= 0 && count <= kernels::max_threads, "the thread count must be from 0 to {}",
          kernels::max_threads);
  kernels::thread_setting = count;
}

int milgrad::threads() {
  static const int cores = std::clamp(kernels::usable_cores(), 1, kernels::max_threads);
  return kernels::thread_setting == 0 ? cores : int(kernels::thread_setting);
}
