#include "boosting/row_sampler.h"

#include <numeric>

#include "common/error.h"

namespace ramet {

RowSampler::RowSampler(const Config& config, const RowSet& rows, size_t outputs,
                       Collective& collective)
    : collective_(collective),
      outputs_(outputs),
      key_(config.random_key(RandomStream::kRows, config.bagging_seed)),
      weightless_rows_(std::ranges::count(rows.targets().weights, 0)),
      bags_queries_(config.bagging_by_query),
      uses_goss_(uses_goss(config)),
      rounds_before_goss_(1 / config.learning_rate),
      top_rate_(config.top_rate),
      other_rate_(config.other_rate) {
  const bool is_by_class = config.pos_bagging_fraction < 1 || config.neg_bagging_fraction < 1;
  positive_fraction_ = is_by_class ? config.pos_bagging_fraction : config.bagging_fraction;
  negative_fraction_ = is_by_class ? config.neg_bagging_fraction : config.bagging_fraction;
  const bool bags = (config.bagging_fraction < 1 || is_by_class) && config.bagging_freq > 0;
  if (bags) rounds_per_bag_ = config.bagging_freq;
  varies_trees_ = bags || uses_goss_ || config.feature_fraction < 1 ||
                  config.feature_fraction_bynode < 1 || config.extra_trees;

  const auto require = [](bool holds, std::string_view problem) {
    if (!holds) fail(ErrorKind::kArgument, "{}", problem);
  };
  require(!bags || !is_by_class || (config.objective == "binary" && outputs == 1 && !bags_queries_),
          "pos_bagging_fraction and neg_bagging_fraction need objective=binary, one target, and no "
          "bagging_by_query");
  require(!bags || !bags_queries_ || rows.targets().queries() > 0 || rows.size() == 0,
          "bagging_by_query needs data with queries");
  require(!uses_goss_ || !bags, "GOSS and bagging exclude each other");
  require(!uses_goss_ || top_rate_ + other_rate_ <= 1,
          "top_rate and other_rate must not add up to more than 1");
  require(config.boosting != "rf" || varies_trees_,
          "boosting=rf needs bagging, feature sampling or extra_trees, or all its trees would be "
          "equal");
}

SampleRule RowSampler::goss_rule(std::vector<i64> counts, u64 key) const {
  counts[0] -= weightless_rows_;
  collective_.sum(counts);
  // The top rows are those above one bucket of sizes, and as many drawn from it as are still
  // wanted.
  double wanted =
      top_rate_ * static_cast<double>(std::accumulate(counts.begin(), counts.end(), i64{0}));
  u32 edge = kMagnitudeBuckets - 1;
  for (; edge > 0 && static_cast<double>(counts[edge]) <= wanted; --edge)
    wanted -= static_cast<double>(counts[edge]);
  const double chance = other_rate_ / (1 - top_rate_);
  return {.key = key,
          .positive_odds = odds_of(chance),
          .negative_odds = odds_of(chance),
          .edge_odds = odds_of(wanted / larger(1, static_cast<double>(counts[edge]))),
          .edge_bucket = edge,
          .amplification = static_cast<float>(larger(1, 1 / chance)),
          .kind = kByGradient,
          .outputs = outputs_};
}

std::optional<SampleRule> RowSampler::rule_for(size_t round, size_t copy,
                                               SerialTreeLearner& learner, size_t member) const {
  if (uses_goss_ && static_cast<double>(round + 1) > rounds_before_goss_)
    return goss_rule(learner.count_magnitudes(member), mix(key_, round));
  if (rounds_per_bag_ > 0) {
    return SampleRule{mix(mix(key_, round / rounds_per_bag_), copy),
                      odds_of(positive_fraction_),
                      odds_of(negative_fraction_),
                      0,
                      0,
                      1,
                      static_cast<u32>(bags_queries_ ? kByQuery : kByRow),
                      0};
  }
  // No sample has weightless rows, which would otherwise count towards min_data_in_leaf.
  if (weightless_rows_ > 0) return SampleRule{key_, odds_of(1), odds_of(1), 0, 0, 1, kByRow, 0};
  return std::nullopt;
}

}  // namespace ramet
