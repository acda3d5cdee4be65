#pragma once

#include "matrices.hpp"

namespace course {

inline void exercise_17() {
  check("shrink of [[0, 51], [102, 255]]", "Take the mean of the four pixels, and divide it by 255.", [] {
    expect_matrix(
        "The result", shrink(Matrix(2, 2, {0, 51, 102, 255})), 0.4,
        {{{102},
          "Divide by 255 too. Inputs this large drive tanh to its flat ends, where nothing is learned."},
         {{1.6}, "That is the sum of the four. Take their mean."}});
  });
  check("shrink of images of 4 x 6 and 5 x 7 pixels",
        "The result is one row. Block (i, j) starts at pixel (2 i, 2 j), and goes to place i * (cols / 2) + "
        "j. An "
        "odd last row or column is left out.",
        [] {
          for (Matrix image : {Matrix(4, 6), Matrix(5, 7)}) {
            for (int i = 0; i < image.rows; ++i) {
              for (int j = 0; j < image.cols; ++j) image(i, j) = 25.5 * i + 2.55 * j;
            }
            expect_matrix(
                "The result", shrink(image), {1, 6, {0.055, 0.075, 0.095, 0.255, 0.275, 0.295}},
                {{{0.055, 0.255, 0.075, 0.275, 0.095, 0.295}, "You went down the columns. Go row by row."}});
          }
        });
  const std::vector<Matrix> images = {
      {2, 4, {0, 0, 51, 51, 0, 0, 51, 51}}, Matrix(2, 4) + 102, Matrix(2, 4) + 255};
  check("the instances of a bag of three images", "Row k of the instances is shrink of image k.", [&] {
    expect_matrix("The matrix of instances", make_bag(images, {1, 2, 3}, 9).instances,
                  {3, 2, {0, 0.2, 0.4, 0.4, 1, 1}});
  });
  check("the labels of the bags (1, 2, 3), (9, 2, 3), (1, 9, 9) and (0, 0, 0), for the targets 9 and 0",
        "A bag's label is 1 if any of its images has the target's label, and otherwise 0.", [&] {
          const auto labels_for = [&](int target) {
            Numbers labels;
            for (const std::vector<int>& own : {std::vector{1, 2, 3}, {9, 2, 3}, {1, 9, 9}, {0, 0, 0}})
              labels.push_back(make_bag(images, own, target).label);
            return labels;
          };
          expect("The list of labels for 9", labels_for(9), {0, 1, 1, 0},
                 {{{0, 1, 2, 0}, "That counts the targets. Two of them still make the label 1."},
                  {{0, 0, 1, 0}, "Only the last image counts. Once the label is 1, it must stay so."}});
          expect("The list of labels for 0", labels_for(0), {0, 0, 0, 1});
        });
}

inline const bool has_17 = add_exercise(17, exercise_17);

}  // namespace course
