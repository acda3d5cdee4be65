// `to_html`: runs the backward pass, notes what each op hands on, and puts the graph back as it was.
#include <list>
#include <utility>

#include <milgrad/autograd/graph_page.inc>
#include <milgrad/autograd/inspect.hpp>
#include <milgrad/autograd/node.hpp>
#include <milgrad/autograd/ops/axes.hpp>
#include <milgrad/autograd/ops/statistics.hpp>

namespace milgrad {
namespace {

using detail::Node;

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

/// For as long as it lives, backward may use up a node: it gets its state back afterwards.
class Loan {
 public:
  explicit Loan(Node& node)
      : node_(node),
        inputs_(node.inputs),
        backward_(node.backward),
        grad_(std::exchange(node.grad, {})),
        retains_grad_(node.retains_grad) {}
  ~Loan() {
    node_.inputs = std::move(inputs_);
    node_.backward = std::move(backward_);
    node_.grad = grad_;
    node_.retains_grad = retains_grad_;
  }
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;

 private:
  Node& node_;
  std::vector<std::shared_ptr<Node>> inputs_;
  Backward backward_;
  Tensor grad_;
  bool retains_grad_;
};

void note_gradients(Boxes& boxes, const Variable& root) {
  detail::GraphRecorder recorder;
  std::list<Loan> loans;
  for (auto& entry : boxes) {
    Box& box = entry.second;
    loans.emplace_back(*box.node);
    if (box.node->is_leaf) continue;
    box.node->backward = [&box, &recorder, own = box.node->backward](const Tensor& dy, InputGrads& grads) {
      std::map<std::size_t, Tensor> sent;
      recorder.on_gradient = [&](std::size_t input, const Tensor& part) {
        sent[input] = sent.contains(input) ? sent[input] + part : part;
      };
      own(dy, grads);
      recorder.on_gradient = nullptr;
      if (sent.empty()) {  // it used `total` or `add_through`, so it runs once more, on its own
        detail::BackwardPass alone;
        InputGrads apart(*box.node, alone);
        own(dy, apart);
        alone.run(box.node->time);
        for (std::size_t i = 0; i < box.node->inputs.size(); ++i) {
          if (apart.wants(i)) sent[i] = alone.gradient_of(box.node->inputs[i]);
        }
        std::erase_if(sent, [](const auto& part) { return !part.second.defined(); });
      }
      box.gradient = numbers_of(dy);
      for (const auto& [input, part] : sent) box.sent[input] = numbers_of(part);
    };
  }
  root.backward(Tensor::ones(root.shape(), root.value().dtype()));
  for (auto& [time, box] : boxes) {
    if (box.node->is_leaf && box.node->grad.defined()) box.gradient = numbers_of(box.node->grad);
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
  const detail::GraphRecorder keeps_values;
  return to_html(forward(), names, report);
}

}  // namespace milgrad
