#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "dataset/row_set.h"
#include "math/gradients.h"
#include "objective/label_checks.h"
#include "objective/objective_settings.h"
#include "objective/percentile.h"

namespace ramet {

class RankingObjective;
class RiskSets;

// What is fixed about an objective, whatever its parameters and its data.
struct ObjectiveTraits {
  std::string_view name;
  u32 kind;  // picks the formulas in math/gradients.h
  LabelRange labels;
  std::string_view default_metric;
};

// The outputs whose gradients follow together from one target: all of a plain objective's, or else
// one. So part p starts at output p.
struct ObjectivePart {
  GradientRule rule;
  std::span<const double> class_weights;
  const PercentileRule* percentile;
  u32 target;
  std::string_view name;  // empty for the only part
};

// The loss that training minimises, fitted to the labels of the training rows. Its gradients are
// computed by the learners, from its parts.
class Objective {
 public:
  Objective(const Objective&) = delete;
  Objective& operator=(const Objective&) = delete;
  virtual ~Objective() = default;

  const ObjectiveTraits& traits() const { return traits_; }
  // Labels, and scores, of each row.
  virtual size_t label_width() const { return 1; }
  size_t outputs() const { return rule_.link.outputs; }
  // From scores to predictions.
  const Link& link() const { return rule_.link; }
  // As a model file states it.
  const std::string& description() const { return description_; }

  const GradientRule& rule() const { return rule_; }
  // For each output, the weight of a negative row and then of a positive one.
  virtual std::span<const double> class_weights() const { return {}; }
  virtual size_t parts() const { return 1; }
  virtual ObjectivePart part(size_t /*number*/) const {
    return {rule_, class_weights(), percentile(), 0, {}};
  }
  ObjectivePart part_of(size_t output) const { return part(parts() > 1 ? output : 0); }
  // Whether some training row lacks the label of some target.
  virtual bool lacks_labels() const { return false; }
  // Brings an output's gradients to a size at which its gains can be added to those of the others.
  virtual double gradient_factor(size_t /*output*/) const { return 1; }
  virtual bool has_unit_hessians() const { return false; }
  // Whether the gradients are the caller's to give.
  bool is_custom() const { return rule_.kind == kCustomObjective; }
  // Null unless it ranks the rows of queries.
  virtual RankingObjective* ranking() { return nullptr; }
  const RankingObjective* ranking() const { return const_cast<Objective*>(this)->ranking(); }

  // Null unless it is Cox's.
  virtual const RiskSets* risk_sets() const { return nullptr; }
  bool is_survival() const {
    return rule_.kind == kCoxObjective || rule_.kind == kFailureTimeObjective;
  }

  // For each output, the constant score that fits the labels best.
  virtual std::vector<double> best_constants() const { return std::vector<double>(outputs()); }
  // Whether a score estimates the label itself, or its square root.
  virtual bool has_residuals() const { return false; }
  // Null unless the best value for some rows is a percentile of their residuals, not a Newton step.
  virtual const PercentileRule* percentile() const { return nullptr; }

 protected:
  // `options` follow the name in the description. Refuses labels outside the traits' range.
  Objective(const ObjectiveTraits& traits, RowSet rows, Collective& collective, size_t outputs,
            const std::string& options);

  const RowSet& rows() const { return rows_; }
  Collective& collective() const { return collective_; }
  double total_weight() const { return total_weight_; }

  GradientRule rule_{};

 private:
  const ObjectiveTraits& traits_;
  RowSet rows_;
  Collective& collective_;
  std::string description_;
  double total_weight_;
};

// Refuses labels that the objective cannot take.
std::unique_ptr<Objective> make_objective(const ObjectiveSettings& settings, const RowSet& rows,
                                          Collective& collective);

// Sets `num_class` from the labels of all these rows, unless it is given or means nothing.
void settle_classes(Config& config, const RowSet& rows, Collective& collective);

// The weight of all rows of all ranks. Throws if it is zero.
double weight_of_rows(const RowSet& rows, Collective& collective);
// On any rank; one with no rows cannot tell by itself.
size_t count_targets(const RowSet& rows, Collective& collective);
// A dataset with no features.
RowSet rows_with(Targets targets, InputSchema schema);

inline Outcome outcome_at(const Targets& targets, size_t row, size_t target = 0) {
  return outcome_of(targets.label(row, target), static_cast<float>(targets.weight(row)),
                    targets.event(row));
}
double log_odds(double probability);

}  // namespace ramet
