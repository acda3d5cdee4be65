// The worked numbers of docs/course/, a function for each chapter. Change them, and run `./run course`.
#include <fstream>
#include <milgrad/milgrad.hpp>

using namespace milgrad;

Variable number(double value) { return parameter(Tensor::full({}, value)); }

void gradient_by_hand() {
  const Variable w = number(2), x = number(3), b = number(-1);
  const Variable error = w * x + b - 1;
  const Variable loss = error * error;
  loss.backward();
  fmt::print("loss {}, dw {}, dx {}, db {}\n", loss.value(), w.grad(), x.grad(), b.grad());
}

void graph_and_backward() {
  const Variable a = number(3);
  const Variable b = a * a;
  const Variable c = b * a + b;
  std::ofstream("graph.html") << to_html(c, {{"a", a}});
  b.retain_grad();
  c.backward();
  fmt::print("c {}, db {}, da {}\n", c.value(), b.grad(), a.grad());
}

void broadcasting() {
  const Variable column = parameter(Tensor::from({2, 1}, {1, 2}));
  const Variable row = parameter(Tensor::from({3}, {10, 20, 30}));
  const Variable table = column * row;
  sum(table).backward();
  fmt::print("table\n{}\ndcolumn\n{}\ndrow {}\n", table.value(), column.grad(), row.grad());
}

void views_and_strides() {
  const Tensor x = Tensor::from({2, 3}, {1, 2, 3, 4, 5, 6});
  for (const Tensor& view : {x, transpose(x), slice(x, 1, 1, 3), broadcast_to(slice(x, 0, 1, 2), {2, 3})}) {
    fmt::print("shape {}, strides {}, offset {}: {}\n", view.shape(), view.strides(),
               view.data<float>() - x.data<float>(), reshape(view, {-1}));
  }
}

void convolution() {
  const Variable image = parameter(Tensor::from({1, 1, 3, 3}, {1, 2, 3, 4, 5, 6, 7, 8, 9}));
  const Variable filter = parameter(Tensor::from({1, 1, 2, 2}, {1, 0, 0, 2}));
  const Variable y = conv2d(image, filter, Tensor::zeros({1}));
  sum(y).backward();
  fmt::print("y {}\ndfilter {}\ndimage\n{}\n", reshape(y.value(), {-1}), reshape(filter.grad(), {-1}),
             squeeze(image.grad()));
}

void attention_pooling() {
  const Tensor h = Tensor::from({3, 2}, {4, 0, 0, 4, 2, 6}), head = Tensor::from({2, 1}, {-1, 1});
  const Variable scores = parameter(log(Tensor::from({3, 1}, {1, 1, 2})));
  const Variable a = softmax(scores, 0);
  const Variable z = matmul(transpose(a), h);
  const Variable logit = matmul(z, head);
  logit.backward();
  fmt::print("a {}, z {}, logit {}\ncontributions {}\ndscores {}\n", squeeze(a.value()), squeeze(z.value()),
             logit.item(), squeeze(a.value() * matmul(h, head)), squeeze(scores.grad()));
}

void training() {
  const Variable w = number(0);
  Sgd sgd({w}, {.lr = 0.25});
  for (int step = 1; step <= 3; ++step) {
    sgd.zero_grad();
    const Variable loss = (w - 4) * (w - 4);
    loss.backward();
    sgd.step();
    fmt::print("step {}: loss {}, dw {}, then w {}\n", step, loss.value(), w.grad(), w.value());
  }
}

void fast_path() {
  const Variable map = parameter(Tensor::from({1, 1, 2, 4}, {1, 5, -2, -1, 3, 2, -4, -3}));
  const Variable y = max_pool2d(relu(map), 2);
  sum(y).backward();
  fmt::print("y {}\ndmap\n{}\n", squeeze(y.value()), squeeze(map.grad()));
}

int main() {
  int count = 0;
  for (const auto chapter : {gradient_by_hand, graph_and_backward, broadcasting, views_and_strides,
                             convolution, attention_pooling, training, fast_path}) {
    fmt::print("\nChapter {}\n", ++count);
    chapter();
  }
  return 0;
}
