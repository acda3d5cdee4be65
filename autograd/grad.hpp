// Derivatives that can be differentiated again.
#pragma once

#include <milgrad/autograd/variable.hpp>

namespace milgrad {

/// The gradient of the single number y with respect to x, which is a parameter or depends on one. The result
/// is part of the graph, and is 0 if y does not depend on x. No `.grad()` changes, and the graph stays.
/// A y with no graph at all, as after NoGrad, is an Error.
Variable grad(const Variable& y, const Variable& x);
/// The same for several, in one pass.
std::vector<Variable> grad(const Variable& y, const std::vector<Variable>& xs);
inline std::vector<Variable> grad(const Variable& y, std::initializer_list<Variable> xs) {
  return grad(y, std::vector(xs));  // so that {x} is a list too
}

/// The Jacobian of f at x, times v: how f(x) changes as x moves along v.
Tensor jvp(const std::function<Variable(const Variable&)>& f, const Tensor& x, const Tensor& v);
/// The Hessian of the single number f(x), times v.
Tensor hvp(const std::function<Variable(const Variable&)>& f, const Tensor& x, const Tensor& v);
/// It has the axes of f(x) and then those of x, and takes a pass for each element of f(x).
Tensor jacobian(const std::function<Variable(const Variable&)>& f, const Tensor& x);
/// It has the axes of x twice.
Tensor hessian(const std::function<Variable(const Variable&)>& f, const Tensor& x);

}  // namespace milgrad
