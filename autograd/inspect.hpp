// Ways to see what a graph does. All of them cover users' own ops too.
#pragma once

#include <chrono>

#include <milgrad/autograd/variable.hpp>

namespace milgrad {

/// The graph behind `root` as Graphviz DOT, with op names and shapes. Call it before backward, which frees
/// the graph. `names`, such as a module's `named_parameters()`, label the leaves.
std::string to_dot(const Variable& root, const NamedVariables& names = {});

/// The same graph as one web page, with values, gradients, and buttons that step through the backward pass.
/// Ops are grouped by the first part of their parameters' `names`. The graph and the gradients stay as they
/// are. An op's value is shown if it has at most 64 elements: the graph keeps no larger one. The page
/// links back to the address `report`, if there is one.
std::string to_html(const Variable& root, const NamedVariables& names = {}, const std::string& report = "");
/// With all values: `to_html([&] { return mse(net(x), y); }, net.named_parameters())`.
std::string to_html(const std::function<Variable()>& forward, const NamedVariables& names = {},
                    const std::string& report = "");

/// In its scope, on this thread, the first op that makes a NaN or an infinity throws an Error with its name.
class DetectAnomalies : detail::NoCopy {
 public:
  DetectAnomalies();
  ~DetectAnomalies();
};

/// In its scope, on this thread, times every op. It is a lap timer: an op is charged with the time since the
/// one before it, so the rows add up to the whole.
class Profiler {
 public:
  Profiler();

  /// Charges the time since the last op to `name`, for work that is no op. Does nothing without a Profiler.
  static void lap(const std::string& name, bool backward = false);
  /// A row for each op, the slowest first.
  std::string table() const;

 private:
  struct Row {
    Index calls = 0;
    double forward = 0, backward = 0;  // milliseconds
  };
  std::map<std::string, Row> rows_;
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
  detail::ScopedValue<Profiler*> as_current_;
};

namespace detail {

void after_forward(const std::string& op, const Tensor& value, const std::vector<Variable>& inputs);
/// The value, if `to_html` is to show it; or else no tensor.
Tensor kept_to_show(const Tensor& value);
/// Checks what an op hands to input i: its shape and dtype, and under DetectAnomalies its values.
void check_gradient(const Node& node, std::size_t i, const Tensor& gradient);
inline void after_backward(const std::string& op) { Profiler::lap(op, true); }

}  // namespace detail
}  // namespace milgrad
