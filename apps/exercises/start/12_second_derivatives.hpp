// Exercise 12: gradients of gradients. docs/course/12-second-derivatives.md explains it.
#pragma once

#include <milgrad/apps/exercises/given.hpp>

/// tan of each element, as one op that can be differentiated any number of times.
inline Variable tan_op(const Variable& x) { todo("tan_op"); }

/// The same for atan, the inverse of tan.
inline Variable atan_op(const Variable& x) { todo("atan_op"); }

/// J v, where J is the Jacobian of y with respect to the parameter x, and v has the shape of x.
/// The result has the shape of y, and can be differentiated in turn.
inline Variable push_forward(const Variable& y, const Variable& x, const Tensor& v) { todo("push_forward"); }
