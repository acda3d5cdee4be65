#pragma once

#include <map>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include <milgrad/tensor/shape.hpp>
#include <milgrad/tensor/storage.hpp>

namespace milgrad {

enum class DType { float32, float64 };

inline std::string_view name_of(DType dtype) { return dtype == DType::float32 ? "float32" : "float64"; }

namespace detail {
/// Throws an Error that names the op, unless all its operands have one dtype.
void require_one_dtype(std::string_view op, std::initializer_list<DType> dtypes);
}  // namespace detail

/// Calls `body(float{})` or `body(double{})`, so that a loop is written once for both dtypes.
template <class Body>
decltype(auto) with_dtype(DType dtype, Body body) {
  return dtype == DType::float32 ? body(float{}) : body(double{});
}

/// An n-dimensional array. It is a handle: copies and views share their storage, and `clone` does not.
/// Element [i, j, ...] lies at data()[i * strides[0] + j * strides[1] + ...].
class Tensor {
 public:
  /// No tensor at all, as for a gradient that has not been computed.
  Tensor() = default;

  static Tensor empty(const Shape& shape, DType dtype = DType::float32);
  static Tensor full(const Shape& shape, double value, DType dtype = DType::float32);
  static Tensor zeros(const Shape& shape, DType dtype = DType::float32) { return full(shape, 0, dtype); }
  static Tensor ones(const Shape& shape, DType dtype = DType::float32) { return full(shape, 1, dtype); }
  /// `values` are in row-major order.
  static Tensor from(const Shape& shape, const std::vector<double>& values, DType dtype = DType::float32);

  bool defined() const { return storage_ != nullptr; }
  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  const Shape& strides() const { return strides_; }
  Index rank() const { return shape_.rank(); }
  Index size(Index axis) const { return shape_[shape_.resolve(axis, "size")]; }
  Index count() const { return shape_.count(); }
  bool is_contiguous() const;
  /// Whether no other handle can see a write to this one.
  bool is_sole_owner() const { return storage_.use_count() == 1; }
  /// The time of the last write to the storage, through any view.
  detail::Time version() const { return storage_->version(); }
  detail::Storage& storage() const { return *storage_; }

  /// The first element. The others follow it in row-major order only if the tensor `is_contiguous`.
  template <class T>
  const T* data() const {
    require_element<T>();
    return reinterpret_cast<const T*>(storage_->read()) + offset_;
  }
  /// Counts as a change in place, so ask for it anew for each change.
  template <class T>
  T* mutable_data() {
    require_element<T>();
    return reinterpret_cast<T*>(storage_->write()) + offset_;
  }

  /// The value of a tensor of one element.
  double item() const;
  double at(const Shape& position) const;
  std::vector<double> to_vector() const;
  /// A view of position i along the first axis, without that axis; -1 is the last. It is const, since
  /// `x[i] = y` would change only the handle. To write, name the view and `assign` to it.
  const Tensor operator[](Index i) const;

  Tensor clone() const;
  /// This tensor if it is so already, or else a copy.
  Tensor contiguous() const { return is_contiguous() ? *this : clone(); }
  Tensor to(DType dtype) const;
  /// Overwrites the elements with `source`, broadcast to this shape.
  void assign(const Tensor& source);

 private:
  friend Tensor reshape(const Tensor& x, Shape shape);
  friend Tensor transpose(const Tensor& x, Index a, Index b);
  friend Tensor slice(const Tensor& x, Index axis, Index begin, Index end);
  friend Tensor broadcast_to(const Tensor& x, const Shape& shape);

  template <class T>
  void require_element() const {
    static_assert(std::is_floating_point_v<T>);
    constexpr DType wanted = std::is_same_v<T, float> ? DType::float32 : DType::float64;
    require(defined(), "the tensor is undefined (a gradient is undefined until backward reaches it)");
    if (dtype_ != wanted) fail("mixed dtypes: {} where {} is needed", name_of(dtype_), name_of(wanted));
  }

  std::shared_ptr<detail::Storage> storage_;
  Index offset_ = 0;
  Shape shape_, strides_;
  DType dtype_ = DType::float32;
};

using NamedTensors = std::map<std::string, Tensor>;

/// [0, 1, ..., count - 1]
Tensor arange(Index count, DType dtype = DType::float32);
/// `count` evenly spaced numbers, with both ends among them.
Tensor linspace(double first, double last, Index count, DType dtype = DType::float32);
/// The identity matrix.
Tensor eye(Index size, DType dtype = DType::float32);

}  // namespace milgrad
