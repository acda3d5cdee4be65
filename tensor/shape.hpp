#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include <milgrad/tensor/error.hpp>

namespace milgrad {

using Index = std::int64_t;

/// A size (or a stride, or a position) for each axis. It is held inline, so a copy never allocates.
class Shape {
 public:
  static constexpr Index max_rank = 8;

  Shape() = default;
  Shape(std::initializer_list<Index> sizes) {
    for (Index size : sizes) push_back(size);
  }

  template <std::integral T>
  Shape(const std::vector<T>& sizes) {
    for (T size : sizes) push_back(Index(size));
  }

  Index rank() const { return rank_; }
  Index operator[](Index axis) const { return sizes_[axis]; }
  Index& operator[](Index axis) { return sizes_[axis]; }
  const Index* begin() const { return sizes_.data(); }
  const Index* end() const { return sizes_.data() + rank_; }
  bool operator==(const Shape& other) const { return std::equal(begin(), end(), other.begin(), other.end()); }

  void push_back(Index size) {
    require(rank_ < max_rank, "a tensor has at most {} axes", max_rank);
    sizes_[rank_++] = size;
  }

  /// The number of elements. A size below 1, or a product that overflows, is an error.
  Index count() const;
  /// `axis` counted from the front; -1 is the last. One out of range is an error that names `op`.
  Index resolve(Index axis, std::string_view op) const;

  Shape with(Index axis, Index size) const;
  Shape without(Index axis) const;
  Shape inserting(Index axis, Index size) const;

 private:
  std::array<Index, max_rank> sizes_{};
  Index rank_ = 0;
};

/// "[2, 3]"
std::string to_string(const Shape& shape);

/// The position of the element that comes `flat`-th in row-major order.
Shape unravel(Index flat, const Shape& shape);

namespace detail {

/// In a struct of options, the members after this one can be given only by name, as in `{.stride = 2}`.
struct ByName {};

Shape row_major_strides(const Shape& shape);

/// NumPy's rule: align the last axes; two sizes fit if they are equal or one is 1.
Shape broadcast_shapes(const Shape& a, const Shape& b, std::string_view op);

/// Lets fmt print whatever has a `to_string`.
template <class T>
struct FormatAsText : fmt::formatter<fmt::string_view> {
  auto format(const T& value, fmt::format_context& context) const {
    return fmt::formatter<fmt::string_view>::format(to_string(value), context);
  }
};

}  // namespace detail
}  // namespace milgrad

template <>
struct fmt::formatter<milgrad::Shape> : milgrad::detail::FormatAsText<milgrad::Shape> {};
