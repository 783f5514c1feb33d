#include "boosting/row_sampler.h"

#include <numeric>
#include <utility>

#include "common/error.h"

namespace ramet {
namespace {

bool is_balanced(const Config& config) {
  return config.pos_bagging_fraction < 1 || config.neg_bagging_fraction < 1;
}

}  // namespace

RowSampler::RowSampler(const LearnerContext& context)
    : context_(context), must_drop_weightless_(context.data.targets.has_weightless_rows()) {
  const Config& config = context.config;
  const bool has_fraction = config.bagging_fraction < 1 || is_balanced(config);
  bags_ = has_fraction && config.bagging_freq > 0;
  const auto require = [](bool holds, std::string_view problem) {
    if (!holds) fail(ErrorKind::kArgument, "{}", problem);
  };
  require(
      !bags_ || !is_balanced(config) || (config.objective == "binary" && !config.bagging_by_query),
      "pos_bagging_fraction and neg_bagging_fraction need objective=binary, and no "
      "bagging_by_query");
  require(!bags_ || !config.bagging_by_query || context.data.targets.queries() > 0 ||
              context.data.rows == 0,
          "bagging_by_query needs data with queries");
  require(!uses_goss(config) || !bags_, "GOSS and bagging exclude each other");
  require(!uses_goss(config) || config.top_rate + config.other_rate <= 1,
          "top_rate and other_rate must not add up to more than 1");
}

bool RowSampler::varies_trees() const {
  const Config& config = context_.config;
  return samples_rows() || config.feature_fraction < 1 || config.feature_fraction_bynode < 1 ||
         config.extra_trees;
}

SampleRule RowSampler::goss_rule(SerialTreeLearner& learner, u64 key) const {
  const Config& config = context_.config;
  std::vector<i64> counts = learner.count_magnitudes();
  counts[0] -= std::ranges::count(context_.data.targets.weights, 0);
  context_.collective.sum(counts);
  double wanted =
      config.top_rate * static_cast<double>(std::accumulate(counts.begin(), counts.end(), i64{0}));
  u32 edge = kMagnitudeBuckets - 1;
  for (; edge > 0 && static_cast<double>(counts[edge]) <= wanted; --edge)
    wanted -= static_cast<double>(counts[edge]);
  const double chance = config.other_rate / (1 - config.top_rate);
  return {.key = key,
          .positive_odds = odds_of(chance),
          .negative_odds = odds_of(chance),
          .edge_odds = odds_of(wanted / larger(1, static_cast<double>(counts[edge]))),
          .edge_bucket = edge,
          .amplification = static_cast<float>(larger(1, 1 / chance)),
          .kind = kByGradient,
          .outputs = static_cast<u32>(context_.objective.outputs())};
}

void RowSampler::sample(SerialTreeLearner& learner, size_t round, size_t copy) {
  const Config& config = context_.config;
  const u64 key = config.random_key(RandomStream::kRows, config.bagging_seed);
  // No sample has weightless rows, which would otherwise count towards min_data_in_leaf.
  if (std::exchange(must_drop_weightless_, false) && !bags_)
    learner.sample_rows({key, odds_of(1), odds_of(1), 0, 0, 1, kByRow, 0});
  if (uses_goss(config)) {
    // The first rounds see all rows. GOSS changes the gradients, so a round's trees share one
    // sample.
    if (copy == 0 && static_cast<double>(round + 1) > 1 / config.learning_rate)
      learner.sample_rows(goss_rule(learner, mix(key, round)));
    return;
  }
  if (!bags_) return;
  const u64 bag_key = mix(mix(key, round / config.bagging_freq), copy);
  if (std::exchange(bag_key_, bag_key) == bag_key) return;
  const auto odds = [&](double fraction) {
    return odds_of(is_balanced(config) ? fraction : config.bagging_fraction);
  };
  learner.sample_rows({bag_key, odds(config.pos_bagging_fraction),
                       odds(config.neg_bagging_fraction), 0, 0, 1,
                       static_cast<u32>(config.bagging_by_query ? kByQuery : kByRow), 0});
}

}  // namespace ramet
