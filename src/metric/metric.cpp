#include "metric/metric.h"

#include <algorithm>

#include "common/error.h"
#include "common/log.h"
#include "objective/label_checks.h"

namespace ramet {
namespace {

struct LossEntry {
  std::string_view name;
  u32 kind;
  LabelRange labels;
};

constexpr LossEntry kLosses[] = {
    {"l2", kSquaredLoss, LabelRange::kAny},
    {"rmse", kSquaredLoss, LabelRange::kAny},
    {"l1", kAbsoluteLoss, LabelRange::kAny},
    {"r2", kSquaredLoss, LabelRange::kAny},
    {"quantile", kQuantileLoss, LabelRange::kAny},
    {"mape", kPercentageLoss, LabelRange::kAny},
    {"huber", kHuberLoss, LabelRange::kAny},
    {"fair", kFairLoss, LabelRange::kAny},
    {"poisson", kPoissonLoss, LabelRange::kNotNegative},
    {"gamma", kGammaLoss, LabelRange::kPositive},
    {"gamma_deviance", kGammaDeviance, LabelRange::kPositive},
    {"tweedie", kTweedieLoss, LabelRange::kNotNegative},
    {"binary_logloss", kBinaryLogLoss, LabelRange::kAny},
    {"binary_error", kBinaryError, LabelRange::kAny},
    {"multi_logloss", kMultiLogLoss, LabelRange::kClass},
    {"multi_error", kMultiError, LabelRange::kClass},
    {"cross_entropy", kCrossEntropy, LabelRange::kProbability},
    {"cross_entropy_lambda", kIntensityLoss, LabelRange::kProbability},
    {"kullback_leibler", kDivergence, LabelRange::kProbability},
};

// The share of pairs of a positive and a negative row that are in order, or the average precision.
double ranked_share(ScoreSource& scores, const RankedRule& rule, std::span<const double> direction,
                    Collective& collective) {
  const auto [terms, weights] = scores.sum_ranked_terms(rule, direction, collective);
  // Precision is 1 with no negatives. All else is undefined for one class.
  if (weights.positives == 0 || (weights.negatives == 0 && rule.wants_precision == 0))
    return std::nan("");
  return terms.value() / static_cast<double>(weights.positives) /
         (rule.wants_precision != 0 ? 1 : static_cast<double>(weights.negatives));
}

class MetricMaker {
 public:
  MetricMaker(const Config& config, const Objective& objective, const Dataset& data,
              Collective& collective)
      : config_(config),
        link_(objective.rule().link),
        data_(data),
        collective_(collective),
        weight_(total_weight(data, collective)) {}

  void add(const std::string& name, std::vector<Metric>& metrics) const {
    if (name == "ndcg" || name == "map") {
      for (const int cut : config_.eval_at) metrics.push_back(query_metric(name, cut));
    } else if (name == "auc" || name == "average_precision") {
      metrics.push_back(ranked_metric(name));
    } else if (name == "auc_mu") {
      metrics.push_back(auc_mu());
    } else if (name != "none") {
      metrics.push_back(mean_loss(*std::ranges::find(kLosses, name, &LossEntry::name)));
    }
  }

 private:
  void check(std::string_view name, LabelRange labels) const {
    if ((labels == LabelRange::kClass) != (link_.outputs > 1)) {
      fail(ErrorKind::kArgument, "metric={} does not suit objective={}", name, config_.objective);
    }
    check_labels(data_.targets, labels, link_.outputs, fmt::format("metric={}", name));
  }

  double parameter_of(u32 kind) const {
    switch (kind) {
      case kFairLoss: return config_.fair_c;
      case kTweedieLoss: return config_.tweedie_variance_power;
      case kMultiError: return config_.multi_error_top_k;
      default: return config_.alpha;
    }
  }

  // What a sum of losses is divided by. The odd ones are LightGBM's.
  double divisor_of(const LossEntry& entry) const {
    if (entry.kind == kGammaDeviance) return 1;
    if (entry.kind == kIntensityLoss) return static_cast<double>(collective_.total(data_.rows));
    if (entry.name != "r2") return weight_;
    const Targets& targets = data_.targets;
    const double mean =
        sum_over_rows(data_.rows,
                      [&](size_t row) { return targets.weight(row) * targets.labels[row]; })
            .total(collective_) /
        weight_;
    return sum_over_rows(data_.rows,
                         [&](size_t row) {
                           return targets.weight(row) * (targets.labels[row] - mean) *
                                  (targets.labels[row] - mean);
                         })
        .total(collective_);
  }

  // A custom objective has no link, but a metric of probabilities needs one.
  Link link_for(const LossEntry& entry) const {
    Link link = link_;
    if (config_.objective != "custom" || config_.follows_lightgbm) return link;
    if (entry.kind == kBinaryLogLoss || entry.kind == kBinaryError || entry.kind == kCrossEntropy ||
        entry.kind == kDivergence)
      link.kind = kLogisticLink;
    if (entry.kind == kMultiLogLoss) link.kind = kSoftmaxLink;
    return link;
  }

  // What a metric gives that has no value. LightGBM's clients expect its 1.
  double undefined() const { return config_.follows_lightgbm ? 1 : std::nan(""); }

  Metric mean_loss(const LossEntry& entry) const {
    check(entry.name, entry.labels);
    const LossRule unscaled{link_for(entry), parameter_of(entry.kind), entry.kind, 0};
    std::string name(entry.name);
    if (entry.kind == kMultiError && config_.multi_error_top_k > 1)
      name += fmt::format("@{}", config_.multi_error_top_k);
    return {name, name == "r2",
            [=, divisor = divisor_of(entry), &collective = collective_](ScoreSource& scores,
                                                                        double scale) {
              LossRule rule = unscaled;
              rule.link.scale = scale;
              const double sum = scores.sum_losses(rule).total(collective);
              if (name == "r2")
                return divisor > 0 ? 1 - sum / divisor : static_cast<double>(sum == 0);
              return name == "rmse" ? std::sqrt(sum / divisor) : sum / divisor;
            }};
  }

  Metric ranked_metric(const std::string& name) const {
    check(name, LabelRange::kAny);
    const RankedRule rule{integer_scale(weight_), kBinaryLabels, kBinaryLabels, 1,
                          name == "auc" ? 0U : 1U};
    const auto has_class = [&](bool is_positive) {
      const Targets& targets = data_.targets;
      size_t row = 0;
      while (row < data_.rows &&
             ((targets.labels[row] > 0) != is_positive || targets.weight(row) == 0))
        ++row;
      return collective_.any(row < data_.rows);
    };
    if (!has_class(true) || (!has_class(false) && name == "auc"))
      alert("metric={} is undefined on a set whose labels are all of one class", name);
    return {name, true,
            [=, otherwise = undefined(), &collective = collective_](ScoreSource& scores, double) {
              const double share = ranked_share(scores, rule, {}, collective);
              return std::isnan(share) ? otherwise : share;
            }};
  }

  // The mean AUC of all pairs of the classes that occur, each along the direction that its costs
  // give.
  Metric auc_mu() const {
    check("auc_mu", LabelRange::kClass);
    const size_t classes = link_.outputs;
    std::vector<double> costs = config_.auc_mu_weights;
    if (costs.empty()) costs.resize(classes * classes, 1);
    if (costs.size() != classes * classes)
      fail(ErrorKind::kArgument, "auc_mu_weights must have {} values", classes * classes);
    for (size_t k = 0; k < classes; ++k) costs[k * classes + k] = 0;
    return {"auc_mu", true,
            [=, weight_scale = integer_scale(weight_), &collective = collective_](
                ScoreSource& scores, double) {
              double sum = 0;
              double pairs = 0;
              std::vector<double> direction(classes);
              for (size_t i = 0; i < classes; ++i) {
                for (size_t j = i + 1; j < classes; ++j) {
                  const double sense = -(costs[j * classes + i] + costs[i * classes + j]);
                  for (size_t k = 0; k < classes; ++k)
                    direction[k] = sense * (costs[i * classes + k] - costs[j * classes + k]);
                  const double share =
                      ranked_share(scores,
                                   {weight_scale, static_cast<i32>(i), static_cast<i32>(j),
                                    static_cast<u32>(classes), 0},
                                   direction, collective);
                  if (std::isnan(share)) continue;
                  sum += share;
                  ++pairs;
                }
              }
              return pairs > 0 ? sum / pairs : std::nan("");
            }};
  }

  Metric query_metric(const std::string& name, int cut) const {
    check(name, LabelRange::kAny);
    const Targets& targets = data_.targets;
    const QueryRule rule{static_cast<u32>(cut), name == "map" ? 1U : 0U,
                         config_.follows_lightgbm ? 1U : 0U};
    const std::vector<double> gains =
        rule.wants_precision != 0 ? std::vector<double>() : label_gains(config_);
    check_queries(targets, gains.size(), "metric=" + name);
    const double weight = sum_over_rows(targets.queries(), [&](size_t query) {
                            return weight_of_query(targets, query);
                          }).total(collective_);
    return {fmt::format("{}@{}", name, cut), true,
            [=, &collective = collective_](ScoreSource& scores, double) {
              return scores.sum_query_quality(rule, gains).total(collective) / weight;
            }};
  }

  const Config& config_;
  Link link_;
  const Dataset& data_;
  Collective& collective_;
  double weight_;
};

}  // namespace

std::vector<std::string> metric_names(const Config& config, const Objective& objective) {
  if (config.metric.empty()) return {std::string(objective.default_metric())};
  std::vector<std::string> names;
  for (const std::string& name : config.metric) {
    if (std::ranges::find(names, name) == names.end()) names.push_back(name);
  }
  return names;
}

std::vector<Metric> make_metrics(const Config& config, const Objective& objective,
                                 const Dataset& data, Collective& collective) {
  const MetricMaker maker(config, objective, data, collective);
  std::vector<Metric> metrics;
  for (const std::string& name : metric_names(config, objective)) maker.add(name, metrics);
  if (objective.label_range() == LabelRange::kBinary)
    check_labels(data.targets, LabelRange::kBinary, 2, "objective=binary");
  return metrics;
}

}  // namespace ramet
