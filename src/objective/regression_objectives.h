#pragma once

#include "objective/objective.h"

namespace ramet {

// What all objectives share whose label is a quantity.
class RegressionObjective : public Objective {
 public:
  bool has_residuals() const override {
    return link().kind == kIdentityLink || link().kind == kSquareLink;
  }

 protected:
  RegressionObjective(const ObjectiveTraits& traits, const ObjectiveSettings& settings,
                      const RowSet& rows, Collective& collective);

  bool is_unweighted() const { return rows().targets().weights.empty(); }
};

// Starts from the labels' mean, and takes Newton steps: squared error, Huber, Fair, the objectives
// with a logarithmic link, and the cross entropies.
class MeanObjective final : public RegressionObjective {
 public:
  MeanObjective(const ObjectiveTraits& traits, const ObjectiveSettings& settings,
                const RowSet& rows, Collective& collective);

  bool has_unit_hessians() const override;
  std::vector<double> best_constants() const override;

 private:
  // The median distance of the labels from their median, or their mean one if that is 0.
  double label_spread() const;
};

// Absolute error, quantiles and percentage error. Their gradients only choose the splits.
class PercentileObjective final : public RegressionObjective {
 public:
  PercentileObjective(const ObjectiveTraits& traits, const ObjectiveSettings& settings,
                      const RowSet& rows, Collective& collective);

  bool has_unit_hessians() const override { return is_unweighted(); }
  std::vector<double> best_constants() const override;
  const PercentileRule* percentile() const override { return &percentile_; }

 private:
  double weight_of(size_t rank) const;
  PercentileRule choose_percentile() const;

  PercentileRule percentile_;
};

}  // namespace ramet
