#include "metric/metric.h"

#include <algorithm>

#include "common/error.h"
#include "common/log.h"
#include "metric/survival_metrics.h"
#include "objective/ranking_objective.h"
#include "objective/survival_objectives.h"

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
    {"poisson_deviance", kPoissonDeviance, LabelRange::kNotNegative},
    {"aft_nloglik", kFailureTimeLoss, LabelRange::kPositive},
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
double ranked_share(const RankedSums& sums, const RankedRule& rule) {
  const auto& [terms, weights] = sums;
  // Precision is 1 with no negatives. All else is undefined for one class.
  if (weights.positives == 0 || (weights.negatives == 0 && rule.wants_precision == 0))
    return std::nan("");
  return terms.value() / static_cast<double>(weights.positives) /
         (rule.wants_precision != 0 ? 1 : static_cast<double>(weights.negatives));
}

// For one part of an objective. `labelled` has the labels and weights of the rows that have its
// target.
class MetricMaker {
 public:
  MetricMaker(const MetricSettings& settings, const Objective& objective, u32 part,
              const RowSet& rows, const Targets& labelled, Collective& collective)
      : settings_(settings),
        objective_(objective),
        link_(objective.link()),
        output_(part),
        part_(objective.part(part)),
        rows_(rows),
        targets_(labelled),
        collective_(collective),
        weight_(objective.parts() == 1 ? weight_of_rows(rows, collective)
                                       : total([](double) { return 1; })) {}

  void add(const std::string& name, std::vector<Metric>& metrics) const {
    if (name == "ndcg" || name == "map") {
      for (const int cut : settings_.cuts) metrics.push_back(query_metric(name, cut));
    } else if (name == "auc" || name == "average_precision") {
      metrics.push_back(ranked_metric(name));
    } else if (name == "cox_nloglik" || name == "c_index") {
      check_survival(name);
      metrics.push_back(
          name == "c_index"
              ? concordance_index(rows_, objective_.risk_sets() != nullptr, collective_)
              : cox_loss(rows_, collective_));
    } else if (name == "relative_loss") {
      metrics.push_back(relative_loss());
    } else if (name == "auc_mu") {
      metrics.push_back(auc_mu());
    } else if (name != "none") {
      metrics.push_back(mean_loss(*std::ranges::find(kLosses, name, &LossEntry::name)));
    }
  }

 private:
  void require_suited(std::string_view name, bool suits) const {
    if (suits) return;
    fail(ErrorKind::kArgument, "metric={} does not suit objective={}", name,
         objective_.traits().name);
  }

  void check(std::string_view name, LabelRange labels) const {
    require_suited(name, (labels == LabelRange::kClass) == (part_.rule.link.outputs > 1));
    check_labels(targets_, labels, link_.outputs, fmt::format("metric={}", name));
  }

  void check_survival(std::string_view name) const {
    require_suited(name, link_.outputs == 1);
    check(name, LabelRange::kNotNegative);
    require_events(rows_, fmt::format("metric={}", name));
  }

  // Of a function of the label, times the weight.
  double total(FunctionRef<double(double label)> term) const {
    return sum_over_rows(
               targets_.labels.size(),
               [&](size_t row) { return targets_.weight(row) * term(targets_.labels[row]); })
        .total(collective_);
  }

  double parameter_of(u32 kind) const {
    if (kind == kQuantileLoss && part_.rule.kind == kQuantileObjective) return part_.rule.parameter;
    switch (kind) {
      case kFailureTimeLoss: return settings_.noise_scale;
      case kFairLoss: return settings_.fair_c;
      case kTweedieLoss: return settings_.tweedie_power;
      case kMultiError: return settings_.top_k;
      default: return settings_.alpha;
    }
  }

  // What a sum of losses is divided by. The odd ones are LightGBM's.
  double divisor_of(const LossEntry& entry) const {
    if (entry.kind == kGammaDeviance) return 1;
    if (entry.kind == kIntensityLoss)
      return static_cast<double>(collective_.total(targets_.labels.size()));
    if (entry.name != "r2") return weight_;
    const double mean = total([](double label) { return label; }) / weight_;
    return total([&](double label) { return squared(label - mean); });
  }

  // A custom objective has no link, but a metric of probabilities needs one.
  Link link_for(const LossEntry& entry) const {
    Link link = link_;
    if (!objective_.is_custom() || settings_.follows_lightgbm) return link;
    if (entry.kind == kBinaryLogLoss || entry.kind == kBinaryError || entry.kind == kCrossEntropy ||
        entry.kind == kDivergence)
      link.kind = kLogisticLink;
    if (entry.kind == kMultiLogLoss) link.kind = kSoftmaxLink;
    return link;
  }

  // What a metric gives that has no value. LightGBM's clients expect its 1.
  double undefined() const { return settings_.follows_lightgbm ? 1 : std::nan(""); }

  LossRule rule_of(const LossEntry& entry) const {
    return {link_for(entry), parameter_of(entry.kind), entry.kind, settings_.noise, output_,
            part_.target};
  }

  // The objective's own loss, on a scale from a perfect model's at 0 to the best constant's at 1.
  Metric relative_loss() const {
    const auto* entry =
        std::ranges::find(kLosses, objective_.traits().default_metric, &LossEntry::name);
    require_suited("relative_loss", entry != std::end(kLosses) &&
                                        entry->labels != LabelRange::kClass &&
                                        entry->kind != kIntensityLoss && !objective_.is_survival());
    const LossRule rule = rule_of(*entry);
    const double constant = apply_link(rule.link, {}, objective_.best_constants()[output_]);
    const double least =
        total([&](double label) { return scalar_loss(rule, label, label); }) / weight_;
    const double most =
        total([&](double label) { return scalar_loss(rule, constant, label); }) / weight_;
    return {"relative_loss", false,
            [=, own = mean_loss(*entry)](ScoreSource& scores, double scale) {
              return [=, loss = own.evaluate(scores, scale)] {
                const double above = loss() - least;
                return most > least ? above / (most - least) : std::nan("");
              };
            }};
  }

  Metric mean_loss(const LossEntry& entry) const {
    if (entry.kind == kFailureTimeLoss) {
      require_suited(entry.name,
                     objective_.rule().kind == kFailureTimeObjective || objective_.is_custom());
      check_survival(entry.name);
    }
    check(entry.name, entry.labels);
    const LossRule unscaled = rule_of(entry);
    std::string name(entry.name);
    if (entry.kind == kMultiError && settings_.top_k > 1)
      name += fmt::format("@{}", settings_.top_k);
    return {name, name == "r2",
            [=, divisor = divisor_of(entry), rows = rows_, &collective = collective_](
                ScoreSource& scores, double scale) {
              LossRule rule = unscaled;
              rule.link.scale = scale;
              return [=, losses = scores.sum_losses(rule, rows), &collective] {
                const double sum = losses().total(collective);
                if (name == "r2")
                  return divisor > 0 ? 1 - sum / divisor : static_cast<double>(sum == 0);
                return name == "rmse" ? std::sqrt(sum / divisor) : sum / divisor;
              };
            }};
  }

  Metric ranked_metric(const std::string& name) const {
    check(name, LabelRange::kAny);
    const RankedRule rule{integer_scale(weight_),  kBinaryLabels, kBinaryLabels, 1,
                          name == "auc" ? 0U : 1U, output_,       part_.target};
    const auto has_class = [&](bool is_positive) {
      const std::vector<double>& labels = targets_.labels;
      size_t row = 0;
      while (row < labels.size() && ((labels[row] > 0) != is_positive || targets_.weight(row) == 0))
        ++row;
      return collective_.any(row < labels.size());
    };
    if (!has_class(true) || (!has_class(false) && name == "auc"))
      alert("metric={} is undefined on a set whose labels are all of one class", name);
    return {name, true,
            [=, otherwise = undefined(), rows = rows_, &collective = collective_](
                ScoreSource& scores, double) {
              return [=, sums = scores.sum_ranked_terms(rule, {}, rows, collective)] {
                const double share = ranked_share(sums(), rule);
                return std::isnan(share) ? otherwise : share;
              };
            }};
  }

  // The mean AUC of all pairs of the classes that occur, each along the direction that its costs
  // give.
  Metric auc_mu() const {
    check("auc_mu", LabelRange::kClass);
    const size_t classes = link_.outputs;
    std::vector<double> costs = settings_.class_costs;
    if (costs.empty()) costs.resize(classes * classes, 1);
    if (costs.size() != classes * classes)
      fail(ErrorKind::kArgument, "auc_mu_weights must have {} values", classes * classes);
    for (size_t k = 0; k < classes; ++k) costs[k * classes + k] = 0;
    return {"auc_mu", true,
            [=, weight_scale = integer_scale(weight_), rows = rows_, &collective = collective_](
                ScoreSource& scores, double) {
              double sum = 0;
              double pairs = 0;
              std::vector<double> direction(classes);
              for (size_t i = 0; i < classes; ++i) {
                for (size_t j = i + 1; j < classes; ++j) {
                  const double sense = -(costs[j * classes + i] + costs[i * classes + j]);
                  for (size_t k = 0; k < classes; ++k)
                    direction[k] = sense * (costs[i * classes + k] - costs[j * classes + k]);
                  const RankedRule rule{weight_scale,
                                        static_cast<i32>(i),
                                        static_cast<i32>(j),
                                        static_cast<u32>(classes),
                                        0,
                                        0,
                                        0};
                  const double share = ranked_share(
                      scores.sum_ranked_terms(rule, direction, rows, collective)(), rule);
                  if (std::isnan(share)) continue;
                  sum += share;
                  ++pairs;
                }
              }
              return [mean = pairs > 0 ? sum / pairs : std::nan("")] { return mean; };
            }};
  }

  Metric query_metric(const std::string& name, int cut) const {
    require_suited(name, objective_.parts() == 1);
    check(name, LabelRange::kAny);
    const Targets& targets = rows_.targets();
    const QueryRule rule{static_cast<u32>(cut), name == "map" ? 1U : 0U,
                         settings_.follows_lightgbm ? 1U : 0U};
    const std::vector<double> gains =
        rule.wants_precision != 0 ? std::vector<double>() : settings_.label_gains;
    check_queries(targets, gains.size(), "metric=" + name);
    const auto scales =
        std::make_shared<const std::vector<QueryScale>>(query_scales(rule, targets, gains));
    const double weight = sum_over_rows(scales->size(), [&](size_t query) {
                            return (*scales)[query].weight;
                          }).total(collective_);
    return {fmt::format("{}@{}", name, cut), true,
            [=, &collective = collective_](ScoreSource& scores, double) {
              return [=, sum = scores.sum_query_quality(rule, gains, *scales), &collective] {
                return sum().total(collective) / weight;
              };
            }};
  }

  const MetricSettings& settings_;
  const Objective& objective_;
  Link link_;
  u32 output_;
  ObjectivePart part_;
  const RowSet& rows_;
  const Targets& targets_;
  Collective& collective_;
  double weight_;
};

std::vector<Metric> metrics_of_part(const MetricSettings& settings, const Objective& objective,
                                    u32 part, const RowSet& rows, Collective& collective) {
  const bool is_whole = objective.label_width() == 1;
  const Targets own = is_whole ? Targets() : rows.targets().of_target(objective.part(part).target);
  const Targets& labelled = is_whole ? rows.targets() : own;
  const MetricMaker maker(settings, objective, part, rows, labelled, collective);
  std::vector<Metric> metrics;
  for (const std::string& name : settings.names) maker.add(name, metrics);
  if (objective.traits().labels == LabelRange::kBinary)
    check_labels(labelled, LabelRange::kBinary, 2, "objective=binary");
  return metrics;
}

Later<double> evaluate_mean(std::span<const Metric> parts, ScoreSource& scores, double scale) {
  std::vector<Later<double>> results;
  for (const Metric& part : parts) results.push_back(part.evaluate(scores, scale));
  return [results] {
    std::vector<double> values(results.size());
    std::ranges::transform(results, values.begin(), [](const auto& result) { return result(); });
    return mean_of_defined(values);
  };
}

}  // namespace

MetricSettings::MetricSettings(const Config& config, const Objective& objective)
    : cuts(config.eval_at),
      alpha(config.alpha[0]),
      fair_c(config.fair_c),
      tweedie_power(config.tweedie_variance_power),
      noise(noise_of(config)),
      noise_scale(config.aft_loss_distribution_scale),
      top_k(config.multi_error_top_k),
      class_costs(config.auc_mu_weights),
      label_gains(ramet::label_gains(config)),
      follows_lightgbm(config.follows_lightgbm) {
  for (const std::string& name : config.metric) {
    if (std::ranges::find(names, name) == names.end()) names.push_back(name);
  }
  if (names.empty()) names.emplace_back(objective.traits().default_metric);
}

std::vector<Metric> make_metrics(const MetricSettings& settings, const Objective& objective,
                                 const RowSet& rows, Collective& collective) {
  if (rows.size() > 0 && rows.targets().label_width != objective.label_width()) {
    fail(ErrorKind::kData,
         "the rows to be judged have labels for {} targets, but the training rows for {}",
         rows.targets().label_width, objective.label_width());
  }
  if (objective.is_custom() && objective.label_width() > 1 &&
      settings.names != std::vector<std::string>{"none"})
    fail(ErrorKind::kArgument, "a custom objective for several targets takes only custom metrics");
  std::vector<Metric> metrics = metrics_of_part(settings, objective, 0, rows, collective);
  for (u32 part = 0; objective.parts() > 1 && part < objective.parts(); ++part) {
    std::vector<Metric> own = metrics_of_part(settings, objective, part, rows, collective);
    for (size_t i = 0; i < metrics.size(); ++i) {
      own[i].name += fmt::format("[{}]", objective.part(part).name);
      metrics[i].parts.push_back(std::move(own[i]));
    }
  }
  for (Metric& metric : metrics) {
    if (metric.parts.empty()) continue;
    metric.evaluate = [parts = metric.parts](ScoreSource& scores, double scale) {
      return evaluate_mean(parts, scores, scale);
    };
  }
  return metrics;
}

double mean_of_defined(std::span<const double> values) {
  double sum = 0;
  double count = 0;
  for (const double value : values) {
    sum += std::isnan(value) ? 0 : value;
    count += std::isnan(value) ? 0 : 1;
  }
  return count > 0 ? sum / count : std::nan("");
}

}  // namespace ramet
