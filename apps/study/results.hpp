// All that a run has found, as plain data.
#pragma once

#include <milgrad/apps/study/cross_validation.hpp>
#include <milgrad/apps/study/explanation.hpp>
#include <milgrad/apps/study/plan.hpp>
#include <milgrad/datasets/readers/cohort/findings.hpp>

namespace milgrad {

/// Scores of new bags.
struct Scored {
  Estimate estimate;
  /// What the intervals resampled: "bag", "patient", or a column's name.
  std::string unit;
  std::size_t count = 0;
};

struct Results {
  Plan::Goal goal = Plan::Goal::cv;
  /// False for one shard of several, which has nothing else.
  bool is_whole = true;
  /// The cohort's findings, and then the run's.
  Audit audit = {};

  /// The model's name, or "auto"; and how the bags were split, in words.
  std::string model = {}, method = {};
  /// How many networks are averaged.
  std::size_t networks = 1;
  /// Each candidate's share of the blend; in a cross-validation, the mean over the folds.
  Scores chosen = {};
  /// Of a single model, or of the mean of some.
  Calibration calibration = {};
  /// With a calibration of two classes: the probability from which the second is predicted, as a mean over
  /// the models.
  std::optional<double> threshold = {};
  History history = {};
  double train_seconds = 0;

  /// Each bag's first prediction, which is empty if it has none.
  std::vector<Prediction> predictions = {};
  /// The splits, and the predictions of the bags that are new to their model, with any baselines.
  CvResult tested = {};
  bool has_baselines = false, has_given_split = false;

  /// Of bags that trained the model, or chose its epoch.
  std::optional<Scored> train = {}, validation = {};
  /// Of the tested bags; and of their patients, where some have several bags.
  std::optional<Scored> test = {}, patients = {};
  /// The patients whose bags differ in label are not among those.
  std::size_t mixed_patients = 0;
  std::vector<Scored> by_class = {};
  /// By the column, and then by its value.
  std::map<std::string, std::map<std::string, Scored>> by = {};
  /// What each column of sites, and each of `Plan::by`, predicts with no features.
  std::map<std::string, Estimate> column_alone = {};
  std::optional<InstanceMetrics> instances = {};

  /// For each bag; empty unless a model that was trained elsewhere, or on other bags, met it.
  std::vector<Familiarity> familiarity = {};
  /// False if a model came without the list of the bags that it has seen.
  bool is_overlap_checked = true;
};

}  // namespace milgrad
