// An op with a fast path: softsign in Highway, compiled for every instruction set and chosen at run time.
#include <milgrad/core.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "fast_kernel.cpp"
#include <hwy/foreach_target.h>  // includes this file again for each instruction set

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace example::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

void softsign_kernel(const float* x, float* y, std::size_t count) {
  const hn::ScalableTag<float> floats;
  std::size_t i = 0;
  for (; i + hn::Lanes(floats) <= count; i += hn::Lanes(floats)) {
    const auto v = hn::LoadU(floats, x + i);
    hn::StoreU(hn::Div(v, hn::Add(hn::Set(floats, 1.0F), hn::Abs(v))), floats, y + i);
  }
  for (; i < count; ++i) y[i] = x[i] / (1 + std::abs(x[i]));
}

}  // namespace example::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace example {
using namespace milgrad;
HWY_EXPORT(softsign_kernel);

Tensor softsign(const Tensor& x) {
  if (x.dtype() == DType::float32 && x.is_contiguous() && !reference_kernels()) {
    Tensor y = Tensor::empty(x.shape());
    HWY_DYNAMIC_DISPATCH(softsign_kernel)(x.data<float>(), y.mutable_data<float>(), x.count());
    return y;
  }
  return map(x, [](auto v) { return v / (1 + std::abs(v)); });
}

/// y = x / (1 + |x|),  dx = dy (1 - |y|)^2
Variable softsign(const Variable& x) {
  const Tensor y = softsign(x.value());
  return record_op("softsign", y, {x}, [y](const Tensor& dy, InputGrads& grads) {
    grads.add(0, dy * map(y, [](auto v) { return std::pow(1 - std::abs(v), 2); }));
  });
}

}  // namespace example

int main() {
  using namespace example;
  gradcheck([](const Variable& x) { return softsign(x); }, randn({3, 4}));
  const Tensor x = randn({1001});
  for (const std::string& name : instruction_sets()) {
    set_instruction_set(name);
    const Tensor error = softsign(x).to(DType::float64) - softsign(x.to(DType::float64));
    require(max(error * error).item() < 1e-12, "the {} kernel is wrong", name);
  }
  fmt::print("the kernel matches on {}\n", fmt::join(instruction_sets(), ", "));
}
#endif
