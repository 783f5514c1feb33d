#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "config/config.h"
#include "dataset/dataset.h"
#include "math/gradients.h"
#include "network/collective.h"
#include "objective/label_checks.h"
#include "objective/ranking_objective.h"

namespace ramet {

// The loss that training minimises, fitted to a training set's labels.
class Objective {
 public:
  // Refuses labels that the objective cannot take.
  Objective(const Config& config, const Dataset& data, Collective& collective);

  const GradientRule& rule() const { return rule_; }
  size_t outputs() const { return rule_.link.outputs; }
  // For each output, the weight of a negative row and then of a positive one.
  const std::vector<double>& class_weights() const { return class_weights_; }
  // As a model file states it.
  const std::string& description() const { return description_; }
  std::string_view default_metric() const { return default_metric_; }
  // Whether every hessian is 1.
  bool has_unit_hessians() const { return has_unit_hessians_; }

  LabelRange label_range() const { return label_range_; }
  // Null unless it is a ranking objective.
  const RankingObjective* ranking() const { return ranking_ ? &*ranking_ : nullptr; }
  RankingObjective* ranking() { return ranking_ ? &*ranking_ : nullptr; }

  // Whether the best value for some rows is a percentile of their residuals, not a Newton step.
  bool fits_percentiles() const;
  // That percentile for each list of rows, over all ranks. Empty `scores` stand for zeros.
  std::vector<double> best_steps(std::span<const std::vector<u32>> lists,
                                 std::span<const double> scores) const;

  // For each output, the constant score that fits the labels best.
  std::vector<double> best_constants() const;

 private:
  // For each output, the rows' total weight, or with `counting` their number, that is positive in
  // it.
  std::vector<double> positive_totals(bool counting) const;
  void weigh_classes(const Config& config);
  // The median distance of the labels from their median, or their mean one if that is 0.
  double label_spread() const;

  const Dataset& data_;
  Collective& collective_;
  GradientRule rule_{};
  std::vector<double> class_weights_;
  std::string description_;
  std::string_view default_metric_;
  LabelRange label_range_ = LabelRange::kAny;
  bool has_unit_hessians_ = false;
  std::optional<RankingObjective> ranking_;
};

// The weight of all rows of all ranks. Throws if it is zero.
double total_weight(const Dataset& data, Collective& collective);

}  // namespace ramet
