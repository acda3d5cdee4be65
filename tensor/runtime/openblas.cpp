#include <milgrad/tensor/runtime/openblas.hpp>

#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <condition_variable>
#include <limits>
#include <mutex>
#include <optional>

#include <milgrad/tensor/error.hpp>
#include <milgrad/tensor/runtime.hpp>

namespace milgrad::detail {
namespace {

/// Each call in progress needs a work area of 128 MB. If OpenBLAS cannot map one, it tries for ever.
constexpr std::size_t work_area = 129 << 20, margin = 16 << 20, library_code = 48 << 20;

bool has_room(std::size_t bytes) {
  void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON | MAP_NORESERVE, -1, 0);
  return start != MAP_FAILED && munmap(start, bytes) == 0;
}

bool memory_is_capped() {
  rlimit space{}, data{};
  getrlimit(RLIMIT_AS, &space);
  getrlimit(RLIMIT_DATA, &data);
  return space.rlim_cur != RLIM_INFINITY || data.rlim_cur != RLIM_INFINITY;
}

/// OpenBLAS goes by a CPU's model number, and takes one that it does not know for a very old one. This goes
/// by what the CPU can do. Null leaves the choice to OpenBLAS.
const char* best_blas_kernel() {
#ifdef __x86_64__
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw")) return "SkylakeX";
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    return __builtin_cpu_is("amd") ? "Zen" : "Haswell";
#endif
  return nullptr;
}

/// Sets an environment variable for its scope, unless `value` is null.
class TemporaryVariable {
 public:
  TemporaryVariable(const char* name, const char* value) : name_(name) {
    if (const char* old = std::getenv(name)) old_ = old;
    if (value != nullptr) setenv(name, value, 1);
  }
  ~TemporaryVariable() { old_ ? setenv(name_, old_->c_str(), 1) : unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> old_;
};

class OpenBlas {
  static void* load() {
    if (!has_room(library_code + work_area)) throw std::bad_alloc();  // the OpenMP build maps an area at once
    // Its own threads make small products slower, so it gets none: the pool splits the work.
    const TemporaryVariable threads("OPENBLAS_NUM_THREADS", "1"), openmp_threads("OMP_NUM_THREADS", "1");
    const bool user_chose = std::getenv("OPENBLAS_CORETYPE") != nullptr;
    const TemporaryVariable kernel("OPENBLAS_CORETYPE", user_chose ? nullptr : best_blas_kernel());
    void* library = dlopen(MILGRAD_OPENBLAS, RTLD_LAZY);
    if (library == nullptr) throw std::runtime_error(fmt::format("cannot load OpenBLAS: {}", dlerror()));
    return library;
  }

  template <class Function>
  Function* find(const char* name) const {
    void* address = dlsym(library_, name);
    if (address == nullptr) throw std::runtime_error(fmt::format("{} has no {}", MILGRAD_OPENBLAS, name));
    return reinterpret_cast<Function*>(address);
  }

  void* library_ = load();

 public:
  decltype(&cblas_sgemm) sgemm = find<decltype(cblas_sgemm)>("cblas_sgemm");
  decltype(&cblas_dgemm) dgemm = find<decltype(cblas_dgemm)>("cblas_dgemm");
  const char* kernel = find<char*()>("openblas_get_corename")();
  int flavour = find<int()>("openblas_get_parallel")();
  void (*set_threads)(int) = find<void(int)>(flavour == OPENBLAS_OPENMP ? "omp_set_num_threads"
                                                                        : "openblas_set_num_threads");
  int (*thread_count)() = find<int()>(flavour == OPENBLAS_OPENMP ? "omp_get_max_threads"
                                                                 : "openblas_get_num_threads");

  /// How many calls may run at once. The serial build has no locks, and would give two the same work area.
  /// Under a cap on memory the areas are mapped now, while there is room; OpenBLAS keeps them.
  int prepare_calls() const {
    const bool serial = flavour == OPENBLAS_SEQUENTIAL;
    if (!memory_is_capped()) return serial ? 1 : std::numeric_limits<int>::max();
    if (!has_room(work_area + margin)) throw std::bad_alloc();
    int calls = 1;  // more than one may take half of the room that is left
    while (!serial && calls < threads() && has_room(2 * work_area * (calls + 1))) ++calls;
    std::vector<void*> areas(calls);
    for (void*& area : areas) area = find<void*(int)>("blas_memory_alloc")(0);
    for (void* area : areas) find<void(void*)>("blas_memory_free")(area);
    return calls;
  }
};

const OpenBlas& openblas() {
  static const OpenBlas library;
  return library;
}

/// Before main, when no other thread reads the environment. The first product reports any failure.
[[maybe_unused]] const bool loaded_early = [] {
  try {
    return openblas().sgemm != nullptr;
  } catch (const std::exception&) {
    return false;
  }
}();

struct Turns {
  std::mutex mutex;
  std::condition_variable freed;
  int left = openblas().prepare_calls();
};

Turns& turns() {
  static Turns all;
  return all;
}

}  // namespace

BlasCall::BlasCall() : sgemm(openblas().sgemm), dgemm(openblas().dgemm) {
  std::unique_lock lock(turns().mutex);
  // The program may have linked OpenBLAS itself. The OpenMP build follows this thread's OpenMP setting, which
  // the program's own code needs back afterwards.
  const int count = openblas().thread_count();
  if (count != 1) openblas().set_threads(1);
  if (openblas().flavour == OPENBLAS_OPENMP) openmp_threads_ = count;
  turns().freed.wait(lock, [] { return turns().left > 0; });
  --turns().left;
}

BlasCall::~BlasCall() {
  if (openmp_threads_ > 1) openblas().set_threads(openmp_threads_);
  const std::lock_guard lock(turns().mutex);
  ++turns().left;
  turns().freed.notify_one();
}

}  // namespace milgrad::detail

std::string milgrad::blas_kernel() { return detail::openblas().kernel; }

std::string milgrad::blas_advice() {
  if (detail::openblas().flavour == OPENBLAS_SEQUENTIAL && threads() > 1) {
    return "This OpenBLAS is the serial build, so large products take turns on one core. Install a threaded "
           "build, such as libopenblas0-pthread.";
  }
  const char* best = detail::best_blas_kernel();
  const std::string_view before_avx2 =
      "Prescott Core2 Penryn Dunnington Nehalem Sandybridge Atom Opteron Barcelona";
  if (best == nullptr || before_avx2.find(blas_kernel()) == std::string_view::npos) return "";
  return fmt::format(
      "OpenBLAS runs its {} kernel, so large products are several times slower than this CPU allows. Set "
      "OPENBLAS_CORETYPE={}, or install a newer OpenBLAS.",
      blas_kernel(), best);
}
