// `to_html`: runs each op's derivative on its own, so that the graph stays, and notes what it hands on.
#include <list>

#include <milgrad/autograd/graph_page.inc>
#include <milgrad/autograd/inspect.hpp>
#include <milgrad/autograd/node.hpp>
#include <milgrad/autograd/ops/axes.hpp>
#include <milgrad/autograd/ops/statistics.hpp>

namespace milgrad {
namespace {

using detail::Node;

thread_local bool keeps_all_values = false;

/// A node, as the page shows it.
struct Box {
  std::shared_ptr<Node> node;
  std::string name = {}, group = {};
  Tensor value = {};
  std::size_t number = 0;  // Counts from 1, to tell two boxes of one name apart.
  std::string gradient = {};
  /// What the op's backward handed to each input, as HTML.
  std::map<std::size_t, std::string> sent = {};
};

/// The oldest first: the order of the forward pass.
using Boxes = std::map<detail::Time, Box>;

Boxes boxes_behind(const Variable& root) {
  constexpr std::size_t limit = 5000;
  Boxes boxes;
  for (std::vector waiting = {detail::node_of(root)}; !waiting.empty();) {
    const std::shared_ptr<Node> node = waiting.back();
    waiting.pop_back();
    if (!node || !boxes.emplace(node->time, Box{node, node->op, "", node->shown}).second) continue;
    require(node->is_leaf || node->backward, "to_html: call it before backward, which frees the graph");
    require(boxes.size() <= limit, "to_html: a page holds at most {} ops and parameters", limit);
    waiting.insert(waiting.end(), node->inputs.begin(), node->inputs.end());
  }
  return boxes;
}

/// An op is in the group of its parameter. One without is in that of the op before it, unless no op with a
/// parameter follows: those are the loss.
void name_and_group(Boxes& boxes, const NamedVariables& names) {
  for (const auto& [name, variable] : names) {
    if (!variable.requires_grad()) continue;
    const auto found = boxes.find(detail::node_of(variable)->time);
    if (found == boxes.end()) continue;
    const std::string group = name.find('.') == std::string::npos ? "" : name.substr(0, name.find('.'));
    found->second = {found->second.node, name, group, variable.value()};
  }
  std::string group;
  std::vector<Box*> undecided;
  for (auto& [time, box] : boxes) {
    if (box.node->is_leaf) continue;
    undecided.push_back(&box);
    for (const auto& input : box.node->inputs) {
      if (!input || !input->is_leaf) continue;
      for (Box* earlier : std::exchange(undecided, {})) earlier->group = group;
      box.group = group = boxes.at(input->time).group;
    }
  }
}

std::string html_text(std::string_view text) {
  std::string result;
  for (const char letter : text) {
    const bool special = letter == '<' || letter == '&' || letter == '"';
    result += special ? fmt::format("&#{};", int(letter)) : std::string{letter};
  }
  return result;
}

/// A few numbers in full. Of more, their range, and a fold that opens on the first of them.
std::string numbers_of(const Tensor& x) {
  if (!x.defined()) return "<i>not kept</i>";
  if (x.count() <= 12) return fmt::format("<pre>{}</pre>", squeeze(x));
  const Tensor first = x.count() <= 64 ? squeeze(x) : slice(reshape(x, {-1}), 0, 0, 10);
  return fmt::format("<details><summary>{:.3g} to {:.3g}, mean {:.3g}</summary><pre>{}{}</pre></details>",
                     min(x).item(), max(x).item(), mean(x).item(), first, x.count() <= 64 ? "" : " ...");
}

/// What the op's derivative hands to each input; undefined where that is nothing. It runs in a pass of its
/// own, with a stand-in for each input, so that an op that takes one value twice gives two parts.
std::vector<Tensor> parts_sent(const Node& op, const Tensor& dy) {
  Node twin(op.op, dy);
  twin.inputs = op.inputs;
  for (auto& input : twin.inputs) {
    if (input) input = detail::node_of(parameter(Tensor::empty(input->shape, input->dtype)));
  }
  const detail::Time start = detail::tick();
  const detail::ReadAsOf saved_tensors(op.time, op.op);
  detail::BackwardPass pass;
  InputGrads grads(twin, pass);
  op.backward(dy, grads);
  pass.run(start);
  std::vector<Tensor> parts(op.inputs.size());
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (!op.inputs[i]) continue;
    parts[i] = pass.gradient_of(twin.inputs[i]);
    if (!parts[i].defined()) std::swap(parts[i], pass.gradient_of(op.inputs[i]));  // after `add_through`
  }
  return parts;
}

/// Adds up each node's gradient in its `grad`, which gets its own value back at the end.
void note_gradients(Boxes& boxes, const Variable& root) {
  std::list<detail::ScopedValue<Tensor>> borrowed;
  for (const auto& [time, box] : boxes) borrowed.emplace_back(box.node->grad, Tensor());
  detail::node_of(root)->grad = Tensor::ones(root.shape(), root.dtype());
  for (auto youngest = boxes.rbegin(); youngest != boxes.rend(); ++youngest) {
    Box& box = youngest->second;
    const Tensor dy = std::exchange(box.node->grad, {});
    if (dy.defined()) box.gradient = numbers_of(dy);
    if (!dy.defined() || box.node->is_leaf) continue;
    const std::vector<Tensor> parts = parts_sent(*box.node, dy);
    for (std::size_t i = 0; i < parts.size(); ++i) {
      if (!parts[i].defined()) continue;
      box.sent[i] = numbers_of(parts[i]);
      Tensor& total = box.node->inputs[i]->grad;
      total = total.defined() ? total + parts[i] : parts[i];
    }
  }
}

/// The script finds the edges, and what went along them, in the list `sent`.
std::string box_html(const Box& box, const Boxes& boxes) {
  std::vector<std::string> inputs;
  std::string sent;
  for (const auto& node : box.node->inputs) {
    const std::size_t i = inputs.size();
    inputs.push_back(node ? fmt::format("#{}", boxes.at(node->time).number) : "a constant");
    if (!node) continue;
    const Box& input = boxes.at(node->time);
    sent +=
        fmt::format("<dt data-input=\"n{}\">to input {}, #{} {}<dd>{}", input.number, i, input.number,
                    html_text(input.name), box.sent.contains(i) ? box.sent.at(i) : "<i>nothing directly</i>");
  }
  return fmt::format(
      "<div class=\"box {}\" id=\"n{}\" data-group=\"{}\"><b>#{} {}</b> <small>{}{}{}</small>"
      "<dl><dt>value<dd>{}<dt>grad<dd><span class=\"waiting\"></span><div class=\"grad\">{}</div></dl>"
      "<dl class=\"sent\">{}</dl></div>\n",
      box.node->is_leaf ? "leaf" : "op", box.number, html_text(box.group), box.number, html_text(box.name),
      box.node->shape, inputs.empty() ? "" : " from ", fmt::join(inputs, ", "), numbers_of(box.value),
      box.gradient.empty() ? "<i>none</i>" : box.gradient, sent);
}

}  // namespace

Tensor detail::kept_to_show(const Tensor& value) {
  return keeps_all_values || (value.defined() && value.count() <= 64) ? value : Tensor();
}

std::string to_html(const Variable& root, const NamedVariables& names, const std::string& report) {
  require(root.requires_grad(), "to_html: the value has no graph");
  Boxes boxes = boxes_behind(root);
  boxes.rbegin()->second.value = root.value();
  name_and_group(boxes, names);
  note_gradients(boxes, root);
  std::string page(detail::graph_page_start);
  if (!report.empty())
    page += fmt::format("<nav><a href=\"{}\">Back to the report</a></nav>", html_text(report));
  page += detail::graph_page_middle;
  std::size_t count = 0;
  for (auto& [time, box] : boxes) {
    box.number = ++count;
    page += box_html(box, boxes);
  }
  return page.append(detail::graph_page_end);
}

std::string to_html(const std::function<Variable()>& forward, const NamedVariables& names,
                    const std::string& report) {
  const detail::ScopedValue keep(keeps_all_values, true);
  return to_html(forward(), names, report);
}

}  // namespace milgrad
