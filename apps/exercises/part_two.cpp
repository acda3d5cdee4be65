// The worked numbers of chapters 9 to 16. `./run course N` prints them.
#include <fstream>
#include <milgrad/core.hpp>

using namespace milgrad;

namespace {

Variable number(double value) { return parameter(Tensor::full({}, value)); }

void strides() {
  const Tensor x = Tensor::from({2, 3}, {1, 2, 3, 4, 5, 6});
  for (const Tensor& view : {x, transpose(x), slice(x, 1, 1, 3), broadcast_to(slice(x, 0, 1, 2), {2, 3})}) {
    fmt::print("shape {}, strides {}, offset {}: {}\n", view.shape(), view.strides(),
               view.data<float>() - x.data<float>(), reshape(view, {-1}));
  }
}

void versions() {
  const Variable a = number(3);
  const Variable b = a * a;
  const Variable c = b * a + b;
  std::ofstream("graph.html") << to_html(c, {{"a", a}});
  c.backward();
  fmt::print("c {}, da {}\n", c.value(), a.grad());
  try {
    const Variable w = number(2);
    Tensor x = Tensor::full({}, 3);
    const Variable p = w * x;
    x.assign(Tensor::full({}, 100));
    p.backward();
  } catch (const Error& error) {
    fmt::print("{}\n", error.what());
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

void second_derivatives() {
  const Variable a = number(3);
  const Variable c = a * a * a + a * a;
  const Variable slope = grad(c, a);
  const Variable bend = grad(slope, a);
  fmt::print("c {}, slope {}, bend {}, and then {}\n", c.item(), slope.item(), bend.item(),
             grad(bend, a).item());

  const auto f = [](const Variable& x) { return stack({x[0] * x[1], x[0] + x[1]}); };
  const Tensor at = Tensor::from({2}, {2, 3}), v = Tensor::from({2}, {1, 10});
  fmt::print("J\n{}\nJ v {}\n", jacobian(f, at), jvp(f, at, v));
}

void segments() {
  const Segments bags({3, 2});
  const Tensor h = Tensor::from({5, 2}, {4, 0, 0, 4, 2, 6, 8, 0, 0, 8});
  const Tensor scores = log(Tensor::from({5, 1}, {1, 1, 2, 1, 3}));
  const Variable a = segment_softmax(scores, bags);
  const Variable z = segment_weighted_sum(a, h, bags);
  fmt::print("a {}\nz\n{}\n", squeeze(a.value()), z.value());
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

void kernel() {
  const Variable map = parameter(Tensor::from({1, 1, 2, 4}, {1, 5, -2, -1, 3, 2, -4, -3}));
  const Variable y = max_pool2d(relu(map), 2);
  sum(y).backward();
  fmt::print("y {}\ndmap\n{}\n", squeeze(y.value()), squeeze(map.grad()));
}

void transformer() {
  const Tensor q = log(Tensor::from({2, 1}, {1, 3}));
  const Tensor k = Tensor::from({2, 1}, {0, 1}), v = Tensor::from({2, 1}, {4, 8});
  fmt::print("pooled {}\n", squeeze(attention(q, k, v).value()));
}

}  // namespace

int main(int count, char** arguments) {
  int place = 8;
  for (const auto chapter :
       {strides, versions, convolution, second_derivatives, segments, training, kernel, transformer}) {
    ++place;
    if (count > 1 && arguments[1] != std::to_string(place)) continue;
    fmt::print("\nChapter {}\n", place);
    chapter();
  }
  return 0;
}
