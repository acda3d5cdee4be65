#include <milgrad/tensor/runtime/threads.hpp>

#include <pthread.h>

#include <atomic>
#include <bit>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

#include <milgrad/tensor/random.hpp>
#include <milgrad/tensor/runtime.hpp>
#include <milgrad/tensor/runtime/cores.hpp>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace milgrad::detail {
namespace {

// The floating-point mode is a register of each thread. It says how to round, and whether denormals are 0.
#ifdef __SSE2__
constexpr unsigned flush_denormals = 0x8040;  // FTZ and DAZ
unsigned float_mode() { return _mm_getcsr(); }
void set_float_mode(unsigned mode) { _mm_setcsr(mode); }
void relax() { _mm_pause(); }
#elif defined(__aarch64__)
constexpr unsigned flush_denormals = 1 << 24;  // FZ
unsigned float_mode() {
  std::uint64_t mode = 0;
  asm volatile("mrs %0, fpcr" : "=r"(mode));
  return unsigned(mode);
}
void set_float_mode(std::uint64_t mode) { asm volatile("msr fpcr, %0" : : "r"(mode) : "memory"); }
void relax() { asm volatile("isb"); }
#else
constexpr unsigned flush_denormals = 0;
unsigned float_mode() { return 0; }
void set_float_mode(unsigned) {}
void relax() {}
#endif

constexpr int max_threads = 256;
std::atomic<int> thread_setting = 0;
thread_local bool alone = false;  // set inside a piece, which is not cut again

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

/// The pieces of one call.
struct Work {
  const std::function<void(Index)>& body;
  Index count;
  std::atomic<Index> next = 0;
  std::atomic<Index> visitors = 0;  // other threads that may still touch this
  unsigned mode = float_mode();
  std::atomic<bool> failed = false;
  std::exception_ptr error = nullptr;

  /// Runs the piece `first`, and then any that nobody has taken.
  void run_from(Index first) {
    const ScopedValue no_nesting(alone, true);
    try {
      for (Index piece = first; piece < count; piece = next++) body(piece);
    } catch (...) {
      if (!failed.exchange(true)) error = std::current_exception();
    }
  }

  /// The same, on a thread other than the caller's.
  void visit(Index first) {
    const unsigned own_mode = float_mode();
    set_float_mode(mode);
    run_from(first);
    set_float_mode(own_mode);
    --visitors;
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
      if (Work* work = claim()) work->visit(piece);
    }
  }

  std::atomic<Work*> offer_ = nullptr;
  std::atomic<bool> sleeping_ = false, stopping_ = false;
  std::mutex mutex_;
  std::condition_variable alarm_;
  std::thread thread_;
};

struct Pool {
  std::mutex in_use;
  std::vector<std::unique_ptr<Worker>> workers;
};

/// A forked child has none of its parent's threads. It starts afresh, or it would wait for them as it exits.
Pool& the_pool() {
  static Pool pool;
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { new (&pool) Pool; });
  return pool;
}

void run_on_pool(Work& work) {
  std::vector<std::unique_ptr<Worker>>& workers = the_pool().workers;
  const std::unique_lock pool(the_pool().in_use, std::try_to_lock);
  if (!pool.owns_lock()) return work.run_from(work.next++);

  const Index wanted = std::min<Index>(work.count, threads()) - 1;
  try {
    while (std::ssize(workers) < wanted) workers.push_back(std::make_unique<Worker>(workers.size() + 1));
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): under a limit, fewer threads do the
                                        // same work
  }
  const Index helpers = std::min<Index>(wanted, std::ssize(workers));
  work.next = helpers + 1;
  work.visitors = helpers;
  for (Index i = 0; i < helpers; ++i) workers[i]->offer(work);
  work.run_from(0);
  for (Index i = 0; i < helpers; ++i) {
    if (workers[i]->claim() != nullptr) work.visit(i + 1);
  }
}

/// The threads of one `parallel_jobs`. Those that have run out of jobs help those that have not.
class Team {
 public:
  void start_jobs() {
    const std::lock_guard lock(mutex_);
    ++busy_;
  }

  void share(Work& work) {
    {
      const std::lock_guard lock(mutex_);
      open_.push_back(&work);
    }
    changed_.notify_all();
    work.run_from(work.next++);
    const std::lock_guard lock(mutex_);
    std::erase(open_, &work);
  }

  void help_until_all_are_done() {
    std::unique_lock lock(mutex_);
    if (--busy_ == 0) changed_.notify_all();
    while (busy_ > 0) {
      std::erase_if(open_, [](const Work* work) { return work->next >= work->count; });
      if (open_.empty()) {
        changed_.wait(lock);
        continue;
      }
      Work& work = *open_.front();
      ++work.visitors;
      lock.unlock();
      work.visit(work.next++);
      lock.lock();
    }
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Work*> open_;
  Index busy_ = 0;
};

thread_local Team* team = nullptr;  // set inside a job

void run_jobs(Index count, const std::function<void(Index)>& job) {
  if (alone || team != nullptr) {
    for (Index i = 0; i < count; ++i) job(i);
    return;
  }
  Team everyone;
  std::atomic<Index> next = 0;
  run_pieces(threads(), [&](Index) {
    std::exception_ptr error;
    everyone.start_jobs();
    team = &everyone;
    alone = false;
    try {
      for (Index i = next++; i < count; i = next++) job(i);
    } catch (...) {
      next = count;
      error = std::current_exception();
    }
    team = nullptr;
    everyone.help_until_all_are_done();
    if (error) std::rethrow_exception(error);
  });
}

}  // namespace

Index pieces_for(Index count, Index grain) {
  const Index most = count / std::max<Index>(grain, 1);
  if (most < 2 || alone) return 1;
  if (team == nullptr) return std::min<Index>(most, threads());
  // A job often runs all its pieces itself, so they must be large enough for the cuts to cost nothing.
  constexpr Index grains_in_a_piece = 16, most_in_a_job = 16;
  return Index(std::bit_floor(std::uint64_t(std::clamp<Index>(most / grains_in_a_piece, 1, most_in_a_job))));
}

void run_pieces(Index count, const std::function<void(Index)>& body) {
  Work work{body, count};
  if (count <= 1 || alone) {
    work.run_from(work.next++);
  } else if (team != nullptr) {
    team->share(work);
  } else {
    run_on_pool(work);
  }
  while (!spin_until([&] { return work.visitors == 0; }, std::chrono::milliseconds(20))) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  if (work.error) std::rethrow_exception(work.error);
}

FlushDenormals::FlushDenormals() : saved_(float_mode()) { set_float_mode(saved_ | flush_denormals); }
FlushDenormals::~FlushDenormals() { set_float_mode(saved_); }

}  // namespace milgrad::detail

void milgrad::parallel_jobs(Index count, const std::function<void(Index)>& job) {
  const std::uint64_t seed = Random(generator()).bits();
  std::atomic<bool> has_drawn = false;
  detail::run_jobs(count, [&](Index i) {
    const Random numbers(seed, i);
    const UseGenerator own_numbers(numbers);
    job(i);
    if (generator() != numbers) has_drawn = true;
  });
  if (has_drawn) generator().skip(1);  // so that the next jobs get other numbers
}

void milgrad::set_threads(int count) {
  require(count >= 0 && count <= detail::max_threads, "the thread count must be from 0 to {}",
          detail::max_threads);
  detail::thread_setting = count;
}

int milgrad::threads() {
  static const int cores = std::min(detail::usable_cores(), detail::max_threads);
  return detail::thread_setting == 0 ? cores : int(detail::thread_setting);
}
