// OpenBLAS is loaded by hand, not linked. As it loads, it starts its threads and picks its kernel from the
// environment, and a linked library would do both before any line of milgrad could have a say.
#pragma once

#include <cblas.h>

namespace milgrad::detail {

/// The use of OpenBLAS on this thread alone. It may wait for its turn, or throw std::bad_alloc.
class BlasCall {
 public:
  BlasCall();
  ~BlasCall();
  BlasCall(const BlasCall&) = delete;
  BlasCall& operator=(const BlasCall&) = delete;

  decltype(&cblas_sgemm) sgemm;
  decltype(&cblas_dgemm) dgemm;

 private:
  int openmp_threads_ = 1;
};

}  // namespace milgrad::detail
