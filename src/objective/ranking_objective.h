#pragma once

#include <span>
#include <vector>

#include "math/ranking.h"
#include "objective/objective.h"

namespace ramet {
// Throws unless the data has queries, and labels that have a gain. `user` is such as "metric=ndcg".
void check_queries(const Targets& targets, size_t gains, std::string_view user);

// Lists rows by falling value, as an OrderedQuery with that cut needs them.
void order_by_value(std::span<const double> values, size_t cut, std::vector<u32>& order);

// For each query of the data.
std::vector<QueryScale> query_scales(const QueryRule& rule, const Targets& targets,
                                     std::span<const double> gains);

// LambdaRank, which compares the pairs of rows in each query, and XE-NDCG.
class RankingObjective final : public Objective {
 public:
  // `rows` must be a whole dataset.
  RankingObjective(const ObjectiveTraits& traits, const ObjectiveSettings& settings,
                   const RowSet& rows, Collective& collective);

  RankingObjective* ranking() override { return this; }

  bool uses_pairs() const { return rule_.kind == kLambdarankObjective; }
  RankingRule rule_for(size_t round) const {
    RankingRule of_round = ranking_rule_;
    of_round.key = mix(of_round.key, round);
    return of_round;
  }
  const std::vector<double>& gains() const { return gains_; }
  // Of each query's best discounted gain.
  const std::vector<double>& inverse_ideals() const { return inverse_ideals_; }

  // Added to the scores, so that the trees need not explain the effect of where a row was shown.
  std::span<double> position_biases() { return position_biases_; }
  std::span<const double> position_biases() const { return position_biases_; }
  // One Newton step, from each position's sums of the gradients that the biases led to.
  void update_position_biases(std::span<const Moments> sums, double learning_rate,
                              double regularization);

 private:
  RankingRule ranking_rule_;
  std::vector<double> gains_;
  std::vector<double> inverse_ideals_;
  std::vector<double> position_biases_;
};

}  // namespace ramet
