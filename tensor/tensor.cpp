#include <milgrad/tensor/tensor.hpp>

#include <cmath>
#include <numeric>

#include <milgrad/tensor/loops.hpp>

namespace milgrad {

void detail::require_one_dtype(std::string_view op, std::initializer_list<DType> dtypes) {
  for (const DType dtype : dtypes)
    require(dtype == *dtypes.begin(), "{}: mixed dtypes: float32 and float64; convert one with .to(dtype)",
            op);
}

Tensor Tensor::empty(const Shape& shape, DType dtype) {
  Tensor result;
  result.storage_ = std::make_shared<detail::Storage>(shape.count() * (dtype == DType::float32 ? 4 : 8));
  result.shape_ = shape;
  result.strides_ = detail::row_major_strides(shape);
  result.dtype_ = dtype;
  return result;
}

Tensor Tensor::full(const Shape& shape, double value, DType dtype) {
  Tensor result = empty(shape, dtype);
  with_dtype(dtype, [&]<class T>(T) { std::fill_n(result.mutable_data<T>(), shape.count(), T(value)); });
  return result;
}

Tensor Tensor::from(const Shape& shape, const std::vector<double>& values, DType dtype) {
  require(std::ssize(values) == shape.count(), "from: {} values do not fill shape {}", values.size(), shape);
  Tensor result = empty(shape, dtype);
  with_dtype(dtype, [&]<class T>(T) { std::copy(values.begin(), values.end(), result.mutable_data<T>()); });
  return result;
}

Tensor arange(Index count, DType dtype) {
  Tensor result = Tensor::empty({count}, dtype);
  with_dtype(dtype, [&]<class T>(T) {
    std::iota(result.mutable_data<T>(), result.mutable_data<T>() + count, Index{0});
  });
  return result;
}

Tensor linspace(double first, double last, Index count, DType dtype) {
  const double steps = double(std::max<Index>(1, count - 1));
  const auto number = [=](double i) { return std::lerp(first, last, i / steps); };
  return map(arange(count, DType::float64), number).to(dtype);
}

Tensor eye(Index size, DType dtype) {
  const Tensor columns = arange(size, dtype);
  return zip(reshape(columns, {size, 1}), columns, std::equal_to());
}

bool Tensor::is_contiguous() const {
  Index expected = 1;
  for (Index axis = rank() - 1; axis >= 0; --axis) {
    if (shape_[axis] != 1 && strides_[axis] != expected) return false;
    expected *= shape_[axis];
  }
  return true;
}

double Tensor::item() const {
  require(count() == 1, "item: shape {} has more than one element", shape_);
  return with_dtype(dtype_, [&]<class T>(T) -> double { return *data<T>(); });
}

double Tensor::at(const Shape& position) const {
  bool inside = position.rank() == rank();
  Index offset = 0;
  for (Index axis = 0; inside && axis < rank(); ++axis) {
    inside = position[axis] >= 0 && position[axis] < shape_[axis];
    offset += inside ? position[axis] * strides_[axis] : 0;
  }
  require(inside, "at: position {} is outside shape {}", position, shape_);
  return with_dtype(dtype_, [&]<class T>(T) -> double { return data<T>()[offset]; });
}

std::vector<double> Tensor::to_vector() const {
  const Tensor x = contiguous();
  return with_dtype(dtype_,
                    [&]<class T>(T) { return std::vector<double>(x.data<T>(), x.data<T>() + count()); });
}

Tensor Tensor::clone() const {
  return map(*this, [](auto value) { return value; });
}

Tensor Tensor::to(DType dtype) const { return dtype == dtype_ ? *this : from(shape_, to_vector(), dtype); }

void Tensor::assign(const Tensor& source) {
  const Tensor safe = source.storage_ == storage_ ? source.clone() : source;  // the two may overlap
  detail::zip_into(
      *this, safe, safe, [](auto value, auto) { return value; }, "assign");
}

}  // namespace milgrad
