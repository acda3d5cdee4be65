// The made-up bags of chapter 8, and how a model is scored on them.
#pragma once

#include "matrices.hpp"

namespace course {

struct KeyedBags {
  std::vector<Bag> bags;
  std::vector<int> keys;  // The place of the key instance in each bag, or -1. Training never sees these.
};

/// An instance is a noisy 3 x 3 picture of one stroke. A bag has 5 to 10 of them, and every second bag has
/// one key instance: the stroke from the top left to the bottom right.
inline KeyedBags stroke_bags(int count, Random& random) {
  const int pixels[8][3] = {{0, 1, 2}, {3, 4, 5}, {6, 7, 8}, {0, 3, 6},
                            {1, 4, 7}, {2, 5, 8}, {2, 4, 6}, {0, 4, 8}};
  KeyedBags data;
  for (int b = 0; b < count; ++b) {
    const int size = 5 + random.below(6), label = b % 2, key = label == 1 ? random.below(size) : -1;
    Matrix instances = random_matrix(size, 9, random, 0.3);
    for (int i = 0; i < size; ++i) {
      for (const int pixel : pixels[i == key ? 7 : random.below(7)]) instances(i, pixel) += 1;
    }
    data.bags.push_back({instances, label});
    data.keys.push_back(key);
  }
  return data;
}

inline Model random_model(int features, int width, int hidden, Random& random) {
  const auto weights = [&](int rows, int cols) {
    return leaf(random_matrix(rows, cols, random, 1 / std::sqrt(rows)));
  };
  return {weights(features, width), leaf(Matrix(1, width)), weights(width, hidden), weights(width, hidden),
          weights(hidden, 1),       weights(width, 1),      leaf(Matrix(0))};
}

struct Scores {
  double auc = 0;       // The share of pairs of a positive and a negative bag that the logits put in order.
  double hit_rate = 0;  // The share of positive bags whose key instance has the largest weight.
};

inline Scores score(const Model& model, const KeyedBags& data) {
  Numbers positive, negative;
  double hits = 0, in_order = 0;
  for (std::size_t b = 0; b < data.bags.size(); ++b) {
    const Output output = forward(model, data.bags[b].instances);
    (data.bags[b].label == 1 ? positive : negative).push_back(output.logit->value(0, 0));
    const Numbers& weights = output.weights->value.numbers;
    hits += std::max_element(weights.begin(), weights.end()) - weights.begin() == data.keys[b];
  }
  for (const double p : positive) {
    for (const double n : negative) in_order += p > n ? 1 : p == n ? 0.5 : 0;
  }
  return {in_order / (positive.size() * negative.size()), hits / positive.size()};
}

inline void print(const Scores& scores) {
  std::printf("\nTest AUC %.3f. The key instance has the largest weight in %.0f of 100 positive bags.\n",
              scores.auc, 100 * scores.hit_rate);
}

/// Draws the instances side by side, each above its weight.
inline void draw(const Model& model, const Bag& bag) {
  const Output output = forward(model, bag.instances);
  std::printf("\nA test bag with label %d, to which the model gives the probability %.2f:\n", bag.label,
              sigmoid(Dual(output.logit->value(0, 0))).value);
  for (int row = 0; row < 3; ++row) {
    for (int i = 0; i < bag.instances.rows; ++i) {
      std::printf("  ");
      for (int col = 0; col < 3; ++col) std::printf(" %c", bag.instances(i, 3 * row + col) > 0.5 ? '#' : '.');
    }
    std::printf("\n");
  }
  for (const double weight : output.weights->value.numbers) std::printf("%8.2f", weight);
  std::printf("\n");
}

/// Trains on 200 bags, and only then looks at 200 others.
inline Scores train_on_strokes(unsigned seed, bool show) {
  Random random(seed);
  const KeyedBags train = stroke_bags(200, random), test = stroke_bags(200, random);
  const Model model = random_model(9, 6, 4, random);
  for (int epoch = 1; epoch <= 10; ++epoch) {
    const double loss = train_epoch(model, train.bags, 0.1);
    if (show) std::printf("epoch %2d: loss %.2f\n", epoch, loss);
  }
  const Scores scores = score(model, test);
  if (show) {
    draw(model, test.bags[1]);
    draw(model, test.bags[0]);
    print(scores);
  }
  return scores;
}

}  // namespace course
