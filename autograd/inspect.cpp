#include <milgrad/autograd/inspect.hpp>

#include <milgrad/autograd/node.hpp>
#include <milgrad/tensor/elementwise.hpp>

namespace milgrad {
namespace {

thread_local int anomaly_scopes = 0;
thread_local Profiler* profiler = nullptr;

std::string dot_escaped(std::string_view text) {
  std::string result;
  for (const char letter : text)
    result += letter == '"' || letter == '\\' ? std::string{'\\', letter} : std::string{letter};
  return result;
}

}  // namespace

std::string to_string(const Variable& x, std::string_view number) {
  return to_string(x.value(), number) + (x.requires_grad() ? " (" + detail::node_of(x)->op + ")" : "");
}

std::string to_dot(const Variable& root, const NamedVariables& names) {
  require(root.requires_grad(), "to_dot: the value has no graph");
  std::map<const detail::Node*, std::string> labels;
  for (const auto& [name, variable] : names) labels[detail::node_of(variable).get()] = name;

  std::string dot =
      "digraph {\n  node [shape=box, style=\"rounded,filled\", fillcolor=white, fontname=sans];\n";
  std::vector<const detail::Node*> nodes = {detail::node_of(root).get()};
  std::map<const detail::Node*, std::size_t> numbers = {{nodes[0], 0}};
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const detail::Node* node = nodes[i];
    dot += fmt::format("  n{} [label=\"{}\\n{}\"{}];\n", i,
                       dot_escaped(labels.contains(node) ? labels[node] : node->op), node->shape,
                       node->is_leaf ? ", fillcolor=lightblue" : "");
    for (const auto& input : node->inputs) {
      if (!input) continue;
      if (numbers.emplace(input.get(), nodes.size()).second) nodes.push_back(input.get());
      dot += fmt::format("  n{} -> n{};\n", numbers[input.get()], i);
    }
  }
  return dot + "}\n";
}

DetectAnomalies::DetectAnomalies() { ++anomaly_scopes; }
DetectAnomalies::~DetectAnomalies() { --anomaly_scopes; }

void detail::after_forward(const std::string& op, const Tensor& value, const std::vector<Variable>& inputs) {
  Profiler::lap(op);
  if (anomaly_scopes == 0 || all_finite(value)) return;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    require(!inputs[i].value().defined() || all_finite(inputs[i].value()),
            "anomaly: input {} of '{}' holds a NaN or an infinity that no op made", i, op);
  }
  fail("anomaly: the forward pass of '{}' made a NaN or an infinity, in shape {}", op, value.shape());
}

void detail::check_gradient(const Node& node, std::size_t i, const Tensor& gradient) {
  const Node& input = *node.inputs[i];
  require(gradient.defined() && gradient.shape() == input.shape && gradient.dtype() == input.dtype,
          "{}: backward gives input {} a gradient of {} {}, but the input is {} {}", node.op, i,
          name_of(gradient.dtype()), gradient.shape(), name_of(input.dtype), input.shape);
  require(anomaly_scopes == 0 || all_finite(gradient),
          "anomaly: the backward pass of '{}' made a NaN or an infinity for input {}", node.op, i);
}

Profiler::Profiler() : as_current_(profiler, this) {}

void Profiler::lap(const std::string& name, bool backward) {
  if (profiler == nullptr) return;
  const auto now = std::chrono::steady_clock::now();
  Row& row = profiler->rows_[name];
  (backward ? row.backward : row.forward) +=
      std::chrono::duration<double, std::milli>(now - profiler->last_).count();
  row.calls += backward ? 0 : 1;
  profiler->last_ = now;
}

std::string Profiler::table() const {
  std::multimap<double, std::string, std::greater<>> by_time;
  double total = 0;
  for (const auto& [name, row] : rows_) {
    by_time.emplace(row.forward + row.backward, name);
    total += row.forward + row.backward;
  }
  std::string text =
      fmt::format("{:<24}{:>10}{:>13}{:>13}{:>8}\n", "op", "calls", "forward ms", "backward ms", "share");
  for (const auto& [time, name] : by_time) {
    const Row& row = rows_.at(name);
    text += fmt::format("{:<24}{:>10}{:>13.2f}{:>13.2f}{:>7.1f}%\n", name, row.calls, row.forward,
                        row.backward, 100 * time / total);
  }
  return text;
}

}  // namespace milgrad
