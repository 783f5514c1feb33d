#include <algorithm>
#include <numeric>

#include "common/parallel.h"
#include "treelearner/cpu/host_gradients.h"

namespace ramet {
namespace {

// One query at a time, with buffers that serve the next.
class QueryGradients {
 public:
  QueryGradients(const RankingObjective& ranking, const Dataset& data, size_t round)
      : ranking_(ranking), data_(data), rule_(ranking.rule_for(round)) {}

  void compute(size_t query, std::span<const double> all_scores, std::span<GradientPair> pairs) {
    const Targets& targets = data_.targets;
    const u32 first = targets.query_starts[query];
    const u32 count = targets.query_size(query);
    scores_.assign(all_scores.begin() + first, all_scores.begin() + first + count);
    for (u32 i = 0; i < count && !targets.positions.empty(); ++i) {
      scores_[i] += ranking_.position_biases()[targets.positions[first + i]];
    }
    order_.resize(count);
    std::iota(order_.begin(), order_.end(), 0);
    lambdas_.resize(count);
    if (ranking_.uses_pairs()) {
      sum_pairs(&targets.labels[first], ranking_.inverse_ideals()[query]);
    } else {
      xendcg_lambdas(rule_, scores_.data(), &targets.labels[first], count, data_.first_row + first,
                     lambdas_.data());
    }
    const double normalizer = query_normalizer(rule_, lambdas_.data(), count);
    for (u32 place = 0; place < count; ++place) {
      const u32 row = first + order_[place];
      pairs[row] =
          pair_of_lambdas(lambdas_[place], normalizer, static_cast<float>(targets.weight(row)));
    }
  }

 private:
  void sum_pairs(const double* labels, double inverse_ideal) {
    order_by_value(scores_, scores_.size(), order_);
    ranked_.clear();
    for (const u32 row : order_) {
      ranked_.push_back(make_document(rule_, ranking_.gains().data(), row, ranked_.size(),
                                      scores_[row], scores_[order_[0]], labels[row]));
    }
    for (u32 rank = 0; rank < ranked_.size(); ++rank) {
      lambdas_[rank] = lambdas_of(rule_, ranked_.data(), ranked_.size(), rank, inverse_ideal);
    }
  }

  const RankingObjective& ranking_;
  const Dataset& data_;
  RankingRule rule_;
  std::vector<double> scores_;
  std::vector<u32> order_;
  std::vector<Document> ranked_;
  std::vector<Lambdas> lambdas_;
};

}  // namespace

void compute_host_ranking(const RankingObjective& ranking, const Dataset& data, size_t round,
                          std::span<const double> scores, std::span<GradientPair> pairs) {
  parallel_ranges(data.targets.queries(), 16, [&](size_t begin, size_t end) {
    QueryGradients gradients(ranking, data, round);
    for (size_t query = begin; query < end; ++query) gradients.compute(query, scores, pairs);
  });
}

}  // namespace ramet
