// Products on OpenBLAS, which is loaded by hand, not linked. As it loads, it starts its threads and picks its
// kernel from the environment, and a linked library would do both before milgrad had a say.
#include <cblas.h>
#include <dlfcn.h>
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

/// One piece of a product, on this thread alone. It may wait for its turn, or throw std::bad_alloc.
template <class T, class Gemm>
void call_gemm(Gemm gemm, const Product<T>& p) {
  std::unique_lock lock(turns().mutex);
  // The program may have linked OpenBLAS itself. The OpenMP build follows this thread's OpenMP setting, which
  // the program's own code needs back afterwards.
  const int own_threads = openblas().thread_count();
  if (own_threads != 1) openblas().set_threads(1);
  turns().freed.wait(lock, [] { return turns().left > 0; });
  --turns().left;
  lock.unlock();

  for (Index row = 0; p.bias != nullptr && row < p.m; ++row) std::copy_n(p.bias, p.n, p.c + row * p.c_stride);
  // By columns, this is c' = b' a'. By rows, OpenBLAS 0.3.30 is wrong on a CPU with SME, such as Apple's M4.
  gemm(CblasColMajor, p.b.transposed ? CblasTrans : CblasNoTrans, p.a.transposed ? CblasTrans : CblasNoTrans,
       blasint(p.n), blasint(p.m), blasint(p.k), 1, p.b.data, blasint(p.b.stride), p.a.data,
       blasint(p.a.stride), p.bias != nullptr ? 1 : 0, p.c, blasint(p.c_stride));

  if (own_threads > 1 && openblas().flavour == OPENBLAS_OPENMP) openblas().set_threads(own_threads);
  lock.lock();
  ++turns().left;
  turns().freed.notify_one();
}

/// Every piece packs the matrix that is not cut, so it is the longest side that is cut.
template <class T, class Gemm>
void share_product(const Product<T>& p, Gemm gemm) {
  require(std::max({p.m, p.n, p.k, p.a.stride, p.b.stride}) <= std::numeric_limits<blasint>::max(),
          "matmul: a side is too long for BLAS");
  constexpr Index work_per_piece = 1 << 19, long_piece = 1024;
  const Index longer = std::max(p.m, p.n);
  Index pieces = pieces_for(longer, std::max<Index>(16, work_per_piece / (std::min(p.m, p.n) * p.k)));
  const bool by_terms = p.k > 2 * longer && p.k >= pieces * long_piece / 2;
  // With spare pieces, a thread that is held up (by one that reads ahead, say) does not hold up the rest.
  if (pieces > 1) pieces *= std::clamp<Index>((by_terms ? p.k : longer) / (pieces * long_piece), 1, 4);
  multiply_in_pieces(p,
                     by_terms     ? Cut::terms
                     : p.m >= p.n ? Cut::rows
                                  : Cut::columns,
                     pieces, [=](const Product<T>& piece) { call_gemm(gemm, piece); });
}

}  // namespace

void multiply_on_blas(const Product<float>& product) { share_product(product, openblas().sgemm); }
void multiply_on_blas(const Product<double>& product) { share_product(product, openblas().dgemm); }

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
