#pragma once

#include "objective/objective.h"

namespace ramet {

// As `num_class` says, or else the labels.
size_t count_classes(const ObjectiveSettings& settings, const RowSet& rows, Collective& collective);

// Two classes with one score, or more with a score each: through softmax, or one against the rest.
class ClassObjective final : public Objective {
 public:
  ClassObjective(const ObjectiveTraits& traits, const ObjectiveSettings& settings,
                 const RowSet& rows, Collective& collective);

  std::span<const double> class_weights() const override { return class_weights_; }
  std::vector<double> best_constants() const override;

 private:
  ClassObjective(const ObjectiveTraits& traits, const ObjectiveSettings& settings,
                 const RowSet& rows, Collective& collective, size_t outputs);
  // The output in which a row is positive; past the last if there is none.
  size_t output_of(double label) const;
  // For each output, and then for the rows that are positive in none. Weightless rows do not count.
  std::vector<i64> count_rows() const;
  void weigh_classes(const ObjectiveSettings& settings);

  std::vector<i64> counts_;
  std::vector<double> class_weights_;
};

}  // namespace ramet
