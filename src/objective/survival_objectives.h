#pragma once

#include "objective/objective.h"
#include "objective/risk_sets.h"

namespace ramet {

// Throws unless the rows say which of their times are those of events. `user` is as for
// check_labels.
void require_events(const RowSet& rows, std::string_view user);

// Proportional hazards. A score is the logarithm of a row's hazard ratio.
class CoxObjective final : public Objective {
 public:
  CoxObjective(const ObjectiveTraits& traits, const ObjectiveSettings& settings, const RowSet& rows,
               Collective& collective);

  const RiskSets* risk_sets() const override { return &risk_sets_; }

 private:
  RiskSets risk_sets_;
};

// Accelerated failure time. A score is the logarithm of a row's typical time.
class FailureTimeObjective final : public Objective {
 public:
  FailureTimeObjective(const ObjectiveTraits& traits, const ObjectiveSettings& settings,
                       const RowSet& rows, Collective& collective);

  std::vector<double> best_constants() const override;
};

}  // namespace ramet
