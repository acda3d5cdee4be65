// Draws a graph of the reader's own nodes, in the terminal and as a picture.
#pragma once

#include <fstream>
#include <map>

#include "checks/check.hpp"
#include "engine.hpp"

namespace course {

using Names = std::map<Var<double>, std::string>;

/// A node with no name is called by its birth.
inline std::string name_of(const Node<double>* node, const Names& names) {
  for (const auto& [var, name] : names) {
    if (var.get() == node) return name;
  }
  return "n" + std::to_string(node->birth);
}

inline std::string caption_of(const Node<double>* node, const Names& names) {
  const std::string name = name_of(node, names);
  return name + " = " + text(node->value, 4) + ", d" + name + " = " + text(node->grad, 4);
}

/// What the node's closure sends to each of its inputs.
inline Numbers sent_by(const Node<double>* node) { return node->vjp ? node->vjp(node->grad) : Numbers(); }

inline void print_graph(const Var<double>& y, const Names& names) {
  for (const Node<double>* node : backward_order(y)) {
    std::printf("%s\n", caption_of(node, names).c_str());
    const Numbers parts = sent_by(node);
    for (std::size_t i = 0; i < parts.size(); ++i)
      std::printf("  %s── %s ──> %s\n", i + 1 < parts.size() ? "├" : "└", text(parts[i], 4).c_str(),
                  name_of(node->inputs[i].get(), names).c_str());
  }
}

/// A box for each node, in the order of the backward pass. An op's first arrow is on the left, and its second
/// on the right. The further one goes, the wider it swings.
inline void write_graph(const Var<double>& y, const Names& names, const std::string& file) {
  const std::vector<Node<double>*> nodes = backward_order(y);
  const int count = static_cast<int>(nodes.size()), step = 70, half_box = 120,
            half = half_box + 60 + 36 * count;
  std::ofstream svg(file);
  svg << "<svg xmlns='http://www.w3.org/2000/svg' width='" << 2 * half << "' viewBox='" << -half << " -30 "
      << 2 * half << " " << count * step
      << "' font-family='sans-serif' font-size='14' text-anchor='middle' style='background:#fff'>\n"
      << "<marker id='tip' orient='auto' overflow='visible'><path d='M0 0l-9 -4v8z' "
         "fill='#d55e00'/></marker>\n";
  for (int row = 0; row < count; ++row) {
    const Node<double>* node = nodes[row];
    svg << "<rect x='" << -half_box << "' y='" << row * step - 18 << "' width='" << 2 * half_box
        << "' height='36' rx='6' stroke='#555' fill='" << (node->vjp ? "#fff" : "#dbeafe") << "'/><text y='"
        << row * step + 5 << "'>" << caption_of(node, names) << "</text>\n";
    const Numbers parts = sent_by(node);
    for (std::size_t i = 0; i < parts.size(); ++i) {
      const auto to = std::find(nodes.begin(), nodes.end(), node->inputs[i].get()) - nodes.begin();
      const long side = i % 2 == 0 ? -1 : 1, edge = side * half_box, swing = edge + side * 48 * (to - row);
      const long top = row * step + 8, bottom = to * step - 8;
      svg << "<path d='M" << edge << " " << top << "C" << swing << " " << top << " " << swing << " " << bottom
          << " " << edge << " " << bottom
          << "' fill='none' stroke='#d55e00' marker-end='url(#tip)'/><text x='" << (edge + 3 * swing) / 4
          << "' y='" << (top + bottom) / 2 + 5 << "' stroke='#fff' stroke-width='6' paint-order='stroke'>"
          << text(parts[i], 3) << "</text>\n";
    }
  }
  svg << "</svg>\n";
}

/// Call it after backward.
inline void draw_graph(const Var<double>& y, const Names& names) {
  print_graph(y, names);
  write_graph(y, names, "graph.svg");
}

}  // namespace course
