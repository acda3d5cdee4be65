#pragma once

#include <type_traits>
#include <utility>

namespace milgrad::detail {

/// The base of a class whose destructor undoes something, which a copy would undo twice.
struct NoCopy {
  NoCopy() = default;
  NoCopy(const NoCopy&) = delete;
  NoCopy& operator=(const NoCopy&) = delete;
};

/// Gives a variable another value until the end of the scope.
template <class T>
class ScopedValue : NoCopy {
 public:
  ScopedValue(T& variable, std::type_identity_t<T> value)
      : variable_(variable), before_(std::exchange(variable, std::move(value))) {}
  ~ScopedValue() { variable_ = std::move(before_); }

 private:
  T& variable_;
  T before_;
};

}  // namespace milgrad::detail
