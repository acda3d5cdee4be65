// Chapter 17: the engine trains on bags of real images. The script `run` compiles this with optimisation, and
// sends it four IDX files, one after another: the training images, their labels, the test images and theirs.
#include <iostream>
#include <map>

#include "checks/strokes.hpp"

namespace {

constexpr int target = 9, width = 16, hidden = 8, rounds = 6, bags_in_a_round = 1000, test_bags = 1000;
constexpr double first_rate = 0.04;

std::string read_bytes(std::size_t count) {
  std::string bytes(count, '\0');
  if (!std::cin.read(bytes.data(), static_cast<std::streamsize>(count)))
    throw std::runtime_error("a file is cut short");
  return bytes;
}

/// A number in an IDX file's header has four bytes, the highest first.
int read_number(unsigned least, unsigned most) {
  unsigned number = 0;
  for (const unsigned char byte : read_bytes(4)) number = number * 256 + byte;
  if (number < least || number > most) throw std::runtime_error("a file is not an IDX file like MNIST's");
  return static_cast<int>(number);
}

struct Images {
  int rows = 0, cols = 0;
  std::string pixels, labels;

  Matrix image(int i) const {
    const auto* first =
        reinterpret_cast<const unsigned char*>(pixels.data()) + std::ptrdiff_t{i} * rows * cols;
    return {rows, cols, {first, first + std::ptrdiff_t{rows} * cols}};
  }
};

/// The first number of a file says that it holds bytes, and along how many axes.
Images read_images() {
  Images images;
  read_number(0x803, 0x803);
  const int count = read_number(1, 1'000'000);
  images.rows = read_number(2, 64);
  images.cols = read_number(2, 64);
  images.pixels = read_bytes(std::size_t{1} * count * images.rows * images.cols);
  read_number(0x801, 0x801);
  if (read_number(1, 1'000'000) != count) throw std::runtime_error("there are not as many labels as images");
  images.labels = read_bytes(count);
  const auto targets = std::count(images.labels.begin(), images.labels.end(), target);
  if (targets == 0 || targets == count)
    throw std::runtime_error("some of the images, but not all, must have the label " +
                             std::to_string(target));
  return images;
}

/// As in chapter 8, a bag has 5 to 10 instances, and every second bag has one key instance.
course::KeyedBags random_bags(const Images& images, int count, course::Random& random) {
  course::KeyedBags data;
  for (int b = 0; b < count; ++b) {
    const int size = 5 + random.below(6), key = b % 2 == 1 ? random.below(size) : -1;
    std::vector<Matrix> pictures;
    std::vector<int> labels;
    while (std::ssize(labels) < size) {
      const int i = random.below(static_cast<int>(images.labels.size()));
      if ((images.labels[i] == target) != (std::ssize(labels) == key)) continue;
      pictures.push_back(images.image(i));
      labels.push_back(images.labels[i]);
    }
    data.bags.push_back(make_bag(pictures, labels, target));
    data.keys.push_back(key);
  }
  return data;
}

/// The mean row of some training bags, and how far a feature typically lies from it.
class Standard {
 public:
  explicit Standard(const std::vector<Bag>& bags) {
    double rows = 0, squares = 0;
    for (const Bag& bag : bags) rows += bag.instances.rows;
    for (const Bag& bag : bags) mean_ += sum_to(bag.instances, 1, bag.instances.cols) * (1 / rows);
    for (const Bag& bag : bags) {
      const Matrix apart = bag.instances - mean_;
      squares += sum_to(apart * apart, 1, 1)(0, 0);
    }
    deviation_ = std::sqrt(squares / rows / mean_.cols);
    if (deviation_ < 1e-9) throw std::runtime_error("they are all alike");
  }
  Matrix operator()(const Matrix& instances) const { return (instances - mean_) * (1 / deviation_); }
  course::KeyedBags operator()(course::KeyedBags data) const {
    for (Bag& bag : data.bags) bag.instances = (*this)(bag.instances);
    return data;
  }

 private:
  Matrix mean_;
  double deviation_;
};

/// A letter shows two pixels, one above the other.
void draw_line(const Matrix& instances, int i, int row, int cols) {
  const auto is_lit = [&](int pixel) { return pixel < instances.cols && instances(i, pixel) > 0.3 ? 1 : 0; };
  constexpr std::array letters = {" ", "▀", "▄", "█"};
  for (int pixel = row * cols; pixel < (row + 1) * cols; ++pixel)
    std::printf("%s", letters.at(is_lit(pixel) + 2 * is_lit(pixel + cols)));
  std::printf("  ");
}

/// The shrunken images, five in a line, each above its weight.
void draw_bag(const Bag& bag, const Output& output, int key, int cols) {
  std::printf("\nA typical test bag with label %d, to which the model gives the probability %.2f:\n",
              bag.label, sigmoid(Dual(output.logit->value(0, 0))).value);
  for (int first = 0; first < bag.instances.rows; first += 5) {
    const int end = std::min(first + 5, bag.instances.rows);
    for (int row = 0; row * cols < bag.instances.cols; row += 2) {
      for (int i = first; i < end; ++i) draw_line(bag.instances, i, row, cols);
      std::printf("\n");
    }
    for (int i = first; i < end; ++i)
      std::printf("%*.2f%-*s", cols / 2 + 2, output.weights->value(i, 0), cols - cols / 2,
                  i == key ? " (key)" : "");
    std::printf("\n");
  }
}

/// Neither a lucky nor an unlucky one: of the bags with this label, the one whose logit is the median.
int typical_bag(const Model& model, const std::vector<Bag>& bags, int label) {
  std::multimap<double, int> by_logit;
  for (int b = 0; b < std::ssize(bags); ++b) {
    if (bags[b].label == label) by_logit.emplace(forward(model, bags[b].instances).logit->value(0, 0), b);
  }
  return std::next(by_logit.begin(), std::ssize(by_logit) / 2)->second;
}

void train_and_show() {
  const Images train = read_images(), test = read_images();
  if (train.rows != test.rows || train.cols != test.cols)
    throw std::runtime_error("the test images differ in size from the training images");
  course::Random random(1);
  const Model model = course::random_model(shrink(train.image(0)).cols, width, hidden, random);
  const Standard standardise(random_bags(train, 200, random).bags);
  for (int round = 1; round <= rounds; ++round) {
    const double rate = first_rate * (rounds + 1 - round) / rounds;  // Smaller steps settle better.
    const double loss =
        train_epoch(model, standardise(random_bags(train, bags_in_a_round, random)).bags, rate);
    std::printf("%d bags: loss %.2f\n", round * bags_in_a_round, loss);
    std::fflush(stdout);
  }
  const course::KeyedBags pictures = random_bags(test, test_bags, random), tested = standardise(pictures);
  for (const int label : {0, 1}) {
    const int b = typical_bag(model, tested.bags, label);
    draw_bag(pictures.bags[b], forward(model, tested.bags[b].instances), tested.keys[b], test.cols / 2);
  }
  course::print(course::score(model, tested));
}

}  // namespace

int main() {
  try {
    train_and_show();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "It cannot train on these images: %s.\n", error.what());
    return 2;
  }
}
