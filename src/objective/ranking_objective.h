#pragma once

#include <span>
#include <vector>

#include "config/config.h"
#include "dataset/dataset.h"
#include "math/ranking.h"
#include "network/collective.h"

namespace ramet {

// The worth of each relevance label.
std::vector<double> label_gains(const Config& config);
// Throws unless the data has queries, and labels that have a gain. `user` is such as "metric=ndcg".
void check_queries(const Targets& targets, size_t gains, std::string_view user);

inline double weight_of_query(const Targets& targets, size_t query) {
  return targets.weights.empty() ? 1
                                 : query_weight(&targets.weights[targets.query_starts[query]],
                                                targets.query_size(query));
}

// What the ranking objectives know beyond the labels.
struct RankingObjective {
  RankingObjective(const Config& config, const Dataset& data, bool is_lambdarank,
                   Collective& collective);

  RankingRule rule_for(size_t round) const {
    return {rule.slope, mix(rule.key, round), rule.truncation, rule.normalizes};
  }
  // One Newton step, from the gradients that the biases led to.
  void update_biases(const Config& config, const Dataset& data, std::span<const GradientPair> pairs,
                     Collective& collective);

  RankingRule rule;
  bool uses_pairs;
  std::vector<double> gains;
  std::vector<double> inverse_ideals;  // of each query's best discounted gain
  std::vector<double>
      position_biases;  // added to the scores, so that the trees need not explain them
};

}  // namespace ramet
