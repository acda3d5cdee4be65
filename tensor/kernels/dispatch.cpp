// Which kernels run: the plain ones, or the fast ones for an instruction set.
#include <hwy/targets.h>

#include <atomic>
#include <utility>

#include <milgrad/tensor/kernels/simd.hpp>
#include <milgrad/tensor/runtime.hpp>

namespace milgrad {
namespace {

std::atomic<bool> use_reference = false;
thread_local std::int64_t noted_target = 0;

std::string target_name(std::int64_t target) {
  if (target == HWY_AVX3) return "avx512";
  std::string name = hwy::TargetName(target);
  for (char& letter : name) letter = char(std::tolower(letter));
  return name;
}

const std::vector<std::int64_t>& machine_targets() {
  static const std::vector<std::int64_t> targets = hwy::SupportedAndGeneratedTargets();
  return targets;
}

}  // namespace

void kernels::note_target(std::int64_t target) { noted_target = target; }

std::string kernels::take_noted_target() {
  return noted_target == 0 ? "" : target_name(std::exchange(noted_target, 0));
}

void set_reference_kernels(bool on) { use_reference = on; }
bool reference_kernels() { return use_reference; }

std::vector<std::string> instruction_sets() {
  std::vector<std::string> names;
  for (const std::int64_t target : machine_targets()) names.push_back(target_name(target));
  return names;
}

void set_instruction_set(const std::string& name) {
  for (const std::int64_t target : machine_targets()) {
    if (target_name(target) != name) continue;
    hwy::DisableTargets(target - 1);  // the better ones have the lower bits
    return;
  }
  fail("instruction set '{}' is not available here; there are: {}", name,
       fmt::join(instruction_sets(), ", "));
}

std::string kernels_name() {
  return use_reference ? "reference" : target_name(hwy::SupportedAndGeneratedTargets().front());
}

}  // namespace milgrad
