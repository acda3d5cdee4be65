// How the process computes: on how many threads, and with which kernels. Set these before work starts.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include <milgrad/tensor/shape.hpp>

namespace milgrad {

/// 0, the default, stands for all the cores that the process may use.
void set_threads(int count);
int threads();

/// Calls job(0), ..., job(count - 1) side by side. A thread that finds no job left takes pieces of the
/// others'. Inside a job, work is cut by its size alone, so a job's result does not depend on the thread
/// count. Each job has a random stream of its own, made from the caller's. After an exception no further job
/// starts.
void parallel_jobs(Index count, const std::function<void(Index)>& job);

/// Runs the plain definition of every op, and no hand-written kernel. Products stay on BLAS.
void set_reference_kernels(bool on);
bool reference_kernels();

/// The instruction sets that both this build and this CPU have. The first is the best, and the default.
std::vector<std::string> instruction_sets();
void set_instruction_set(const std::string& name);
/// The instruction set in use, or "reference".
std::string kernels_name();

/// The kernel that OpenBLAS picked, such as "Haswell".
std::string blas_kernel();
/// What to do if that kernel is far below the CPU's; empty if it is not.
std::string blas_advice();

}  // namespace milgrad
