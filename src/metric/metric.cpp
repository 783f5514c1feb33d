#include "metric/metric.h"

#include <algorithm>

#include "common/error.h"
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
    {"binary_logloss", kBinaryLogLoss, LabelRange::kBinary},
    {"binary_error", kBinaryError, LabelRange::kBinary},
    {"multi_logloss", kMultiLogLoss, LabelRange::kClass},
    {"multi_error", kMultiError, LabelRange::kClass},
};

class MetricMaker {
 public:
  MetricMaker(const Config& config, const Objective& objective, const Dataset& data,
              Collective& collective)
      : config_(config),
        link_(objective.rule().link),
        data_(data),
        collective_(collective),
        weight_(total_weight(data, collective)) {}

  Metric make(const std::string& name) const {
    if (name == "auc") return auc(name);
    return mean_loss(*std::ranges::find(kLosses, name, &LossEntry::name));
  }

 private:
  void check(std::string_view name, LabelRange labels) const {
    if ((labels == LabelRange::kClass) != (link_.outputs > 1)) {
      fail(ErrorKind::kArgument, "metric={} does not suit objective={}", name, config_.objective);
    }
    check_labels(data_.targets, labels, link_.outputs, fmt::format("metric={}", name));
  }

  Metric mean_loss(const LossEntry& entry) const {
    check(entry.name, entry.labels);
    const LossRule rule{link_, static_cast<double>(config_.multi_error_top_k), entry.kind, 0};
    std::string name(entry.name);
    if (entry.kind == kMultiError && config_.multi_error_top_k > 1) {
      name += fmt::format("@{}", config_.multi_error_top_k);
    }
    const bool takes_root = name == "rmse";
    return {name, false, [=, weight = weight_, &collective = collective_](ScoreSource& scores) {
              const double mean = scores.sum_losses(rule).total(collective) / weight;
              return takes_root ? std::sqrt(mean) : mean;
            }};
  }

  Metric auc(const std::string& name) const {
    check(name, LabelRange::kBinary);
    // All weights together stay under 2^61.
    const double scale = std::ldexp(1.0, 60 - std::ilogb(weight_));
    const RankedRule rule{scale, kBinaryLabels, kBinaryLabels, 1, 0};
    return {name, true, [=](ScoreSource& scores) {
              const auto [terms, weights] = scores.sum_ranked_terms(rule, {});
              const double pairs =
                  static_cast<double>(weights.positives) * static_cast<double>(weights.negatives);
              return pairs == 0 ? 1 : terms.value() / pairs;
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
  for (const std::string& name : metric_names(config, objective)) {
    if (name != "none") metrics.push_back(maker.make(name));
  }
  return metrics;
}

}  // namespace ramet
