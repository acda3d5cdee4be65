#pragma once

namespace milgrad::detail {

#ifdef __x86_64__
template <class Loop>
[[gnu::target("avx2"), gnu::flatten]] void compiled_for_avx2(Loop loop) {
  loop();
}
#endif

/// Calls loop(), which is compiled a second time for the CPUs that have AVX2. Both give the same bits, since
/// neither fuses a multiplication with an addition. Wider vectors would only wait for memory.
template <class Loop>
void vectorised(Loop loop) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return compiled_for_avx2(loop);
#endif
  loop();
}

}  // namespace milgrad::detail
