// Products on OpenBLAS, which is loaded by hand, not linked. As it loads, it starts its threads and picks its
// kernel from the environment, and a linked library would do both before milgrad had a say.
#include <dlfcn.h>
#include <openblas_config.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <condition_variable>
#include <limits>
#include <mutex>
#include <optional>

#include <milgrad/tensor/runtime.hpp>
#include <milgrad/tensor/runtime/product.hpp>

namespace milgrad::detail {
namespace {

// These stand in for cblas.h. The first one on the include path may be netlib's, which lacks some of them.
constexpr int serial_build = 0, openmp_build = 2;
constexpr int by_columns = 102, as_it_is = 111, as_transposed = 112;
template <class T>
using Gemm = void(int order, int turn_a, int turn_b, blasint m, blasint n, blasint k, T alpha, const T* a,
                  blasint a_stride, const T* b, blasint b_stride, T beta, T* c, blasint c_stride);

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
    if (void* programs_own = dlopen(MILGRAD_OPENBLAS, RTLD_LAZY | RTLD_NOLOAD)) return programs_own;
    if (!has_room(library_code + work_area)) throw std::bad_alloc();  // the OpenMP build maps an area at once
    // Its own threads make small products slower, so it gets none: the pool splits the work.
    const TemporaryVariable threads("OPENBLAS_NUM_THREADS", "1");
    // The OpenMP build maps an area for each thread, which a cap may not allow. The program's own OpenMP
    // reads the same variable at its first call, so that call comes first.
    if (void* first_call = dlsym(RTLD_DEFAULT, "omp_get_max_threads"))
      reinterpret_cast<int (*)()>(first_call)();
    const TemporaryVariable openmp_threads("OMP_NUM_THREADS", memory_is_capped() ? "1" : nullptr);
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

  /// The one that OpenBLAS itself calls: the program's own OpenMP hides the one that came with OpenBLAS.
  template <class Function>
  Function* find_in_openmp(const char* name) const {
    void* address = dlsym(RTLD_DEFAULT, name);
    return address != nullptr ? reinterpret_cast<Function*>(address) : find<Function>(name);
  }

  void* library_ = load();

 public:
  Gemm<float>* sgemm = find<Gemm<float>>("cblas_sgemm");
  Gemm<double>* dgemm = find<Gemm<double>>("cblas_dgemm");
  const char* kernel = find<char*()>("openblas_get_corename")();
  int flavour = find<int()>("openblas_get_parallel")();
  void (*set_threads)(int) = flavour == openmp_build ? find_in_openmp<void(int)>("omp_set_num_threads")
                                                     : find<void(int)>("openblas_set_num_threads");
  int (*thread_count)() = flavour == openmp_build ? find_in_openmp<int()>("omp_get_max_threads")
                                                  : find<int()>("openblas_get_num_threads");

  /// How many calls may run at once. The serial build has no locks, and would give two the same work area.
  /// Under a cap on memory the areas are mapped now, while there is room; OpenBLAS keeps them.
  int prepare_calls() const {
    const bool serial = flavour == serial_build;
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

/// A thread's turn to call OpenBLAS, on that thread alone. It may wait, or throw std::bad_alloc.
/// The program may use OpenBLAS too, and gets its thread count back. In the OpenMP build, each thread has a
/// count of its own. In the others there is one, which the first turn takes and the last gives back.
class Turn : NoCopy {
 public:
  Turn() {
    std::unique_lock lock(all_.mutex);
    all_.freed.wait(lock, [this] { return all_.running < all_.most; });
    if (is_per_thread_ || all_.running == 0) {
      programs_count() = openblas().thread_count();
      if (programs_count() != 1) openblas().set_threads(1);
    }
    ++all_.running;
  }
  ~Turn() {
    const std::lock_guard lock(all_.mutex);
    --all_.running;
    if ((is_per_thread_ || all_.running == 0) && programs_count() != 1)
      openblas().set_threads(programs_count());
    all_.freed.notify_one();
  }

 private:
  struct All {
    std::mutex mutex;
    std::condition_variable freed;
    int running = 0, most = openblas().prepare_calls(), shared_count = 1;
  };
  static All& all() {
    static All turns;
    return turns;
  }
  int& programs_count() { return is_per_thread_ ? own_count_ : all_.shared_count; }

  All& all_ = all();
  bool is_per_thread_ = openblas().flavour == openmp_build;
  int own_count_ = 1;
};

/// One piece of a product.
template <class T>
void call_gemm(Gemm<T>* gemm, const Product<T>& p) {
  require(std::max({p.m, p.n, p.k, p.a.stride, p.b.stride}) <= std::numeric_limits<blasint>::max(),
          "matmul: a side is too long for BLAS");
  const Turn turn;
  for (Index row = 0; p.bias != nullptr && row < p.m; ++row) std::copy_n(p.bias, p.n, p.c + row * p.c_stride);
  // By columns, this is c' = b' a'. By rows, OpenBLAS 0.3.30 is wrong on a CPU with SME, such as Apple's M4.
  gemm(by_columns, p.b.transposed ? as_transposed : as_it_is, p.a.transposed ? as_transposed : as_it_is,
       blasint(p.n), blasint(p.m), blasint(p.k), 1, p.b.data, blasint(p.b.stride), p.a.data,
       blasint(p.a.stride), p.bias != nullptr ? 1 : 0, p.c, blasint(p.c_stride));
}

}  // namespace

void multiply_on_blas(const Product<float>& product) {
  share_product(product, [](const auto& piece) { call_gemm(openblas().sgemm, piece); });
}
void multiply_on_blas(const Product<double>& product) {
  share_product(product, [](const auto& piece) { call_gemm(openblas().dgemm, piece); });
}

}  // namespace milgrad::detail

std::string milgrad::blas_kernel() { return detail::openblas().kernel; }

std::string milgrad::blas_advice() {
  if (detail::openblas().flavour == detail::serial_build && threads() > 1) {
    return "This OpenBLAS is the serial build, so its products take turns on one core. Install a threaded "
           "build, such as libopenblas0-pthread.";
  }
  const char* best = detail::best_blas_kernel();
  const std::string_view before_avx2 =
      "Prescott Core2 Penryn Dunnington Nehalem Sandybridge Atom Opteron Barcelona";
  if (best == nullptr || before_avx2.find(blas_kernel()) == std::string_view::npos) return "";
  return fmt::format(
      "OpenBLAS runs its {} kernel, so its products are several times slower than this CPU allows. Set "
      "OPENBLAS_CORETYPE={}, or install a newer OpenBLAS.",
      blas_kernel(), best);
}
