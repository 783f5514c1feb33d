#include "objective/objective.h"

#include <algorithm>
#include <numeric>

#include "common/error.h"
#include "common/log.h"
#include "common/parallel.h"
#include "common/text.h"
#include "math/split_gain.h"
#include "model/model.h"
#include "network/exact_sum.h"
#include "objective/percentile.h"

namespace ramet {
namespace {

struct ObjectiveEntry {
  std::string_view name;
  u32 kind;
  LabelRange labels;
  std::string_view metric;
  bool flat;  // the hessian is the row's weight
};

constexpr ObjectiveEntry kObjectives[] = {
    {"regression", kSquaredObjective, LabelRange::kAny, "l2", true},
    {"regression_l1", kAbsoluteObjective, LabelRange::kAny, "l1", true},
    {"huber", kHuberObjective, LabelRange::kAny, "huber", true},
    {"fair", kFairObjective, LabelRange::kAny, "fair", false},
    {"quantile", kQuantileObjective, LabelRange::kAny, "quantile", true},
    {"mape", kPercentageObjective, LabelRange::kAny, "mape", true},
    {"poisson", kPoissonObjective, LabelRange::kNotNegative, "poisson", false},
    {"gamma", kGammaObjective, LabelRange::kPositive, "gamma", false},
    {"tweedie", kTweedieObjective, LabelRange::kNotNegative, "tweedie", false},
    {"multiclassova", kOneVersusAllObjective, LabelRange::kClass, "multi_logloss", false},
    {"cross_entropy", kCrossEntropyObjective, LabelRange::kProbability, "cross_entropy", false},
    {"cross_entropy_lambda", kIntensityObjective, LabelRange::kProbability, "cross_entropy_lambda",
     false},
    {"lambdarank", kLambdarankObjective, LabelRange::kAny, "ndcg", false},
    {"rank_xendcg", kXendcgObjective, LabelRange::kAny, "ndcg", false},
    {"custom", kCustomObjective, LabelRange::kAny, "none", false},
    {"binary", kBinaryObjective, LabelRange::kBinary, "binary_logloss", false},
    {"multiclass", kSoftmaxObjective, LabelRange::kClass, "multi_logloss", false},
};

size_t count_numbered_classes(const Targets& targets, const Config& config,
                              Collective& collective) {
  check_labels(
      targets, LabelRange::kClass, kMostClasses,
      fmt::format("objective={}, whose limit is {} classes,", config.objective, kMostClasses));
  const double highest = targets.labels.empty() ? 0 : std::ranges::max(targets.labels);
  return collective.largest(static_cast<size_t>(highest) + 1);
}

size_t count_outputs(const Config& config, const ObjectiveEntry& entry, const Dataset& data,
                     Collective& collective) {
  const InputSchema& schema = data.binning->schema;
  const size_t named = schema.classes.size();
  const bool by_class = entry.labels == LabelRange::kClass;
  size_t outputs = config.num_class;
  if (by_class && !config.is_given("num_class"))
    outputs = named > 0 ? named : count_numbered_classes(data.targets, config, collective);
  if (by_class && outputs < 2) {
    fail(ErrorKind::kArgument, "objective={} needs num_class of at least 2", entry.name);
  }
  if (!by_class && outputs != 1 && entry.kind != kCustomObjective) {
    fail(ErrorKind::kArgument, "num_class={}: must be 1 for objective={}", outputs, entry.name);
  }
  const size_t takes = entry.kind == kBinaryObjective ? 2 : by_class ? outputs : 0;
  if (named > 0 && named != takes) {
    const std::span first_few(schema.classes.data(), std::min<size_t>(named, 6));
    fail(ErrorKind::kData, "the labels name {} classes ({}{}), but objective={} takes {}", named,
         join(first_few, ", "), named > first_few.size() ? ", ..." : "", entry.name,
         takes == 0 ? "numbers" : std::to_string(takes));
  }
  return outputs;
}

std::string describe(const Config& config, const ObjectiveEntry& entry, size_t outputs) {
  if (entry.kind == kCustomObjective) return {};
  std::string text(entry.name);
  if (config.reg_sqrt) {
    if (entry.kind > kPercentageObjective || entry.kind == kHuberObjective) {
      fail(ErrorKind::kArgument, "reg_sqrt does not suit objective={}", entry.name);
    }
    text += " sqrt";
  }
  if (entry.labels == LabelRange::kClass) text += fmt::format(" num_class:{}", outputs);
  if (entry.kind == kBinaryObjective || entry.kind == kOneVersusAllObjective)
    text += fmt::format(" sigmoid:{}", config.sigmoid);
  return text;
}

double parameter_of(const Config& config, u32 kind) {
  if (kind == kQuantileObjective && config.alpha >= 1)
    fail(ErrorKind::kArgument, "alpha={}: a quantile must be below 1", config.alpha);
  switch (kind) {
    case kFairObjective: return config.fair_c;
    case kPoissonObjective: return portable_exp(config.poisson_max_delta_step);
    case kTweedieObjective: return config.tweedie_variance_power;
    default: return config.alpha;
  }
}

// Such as -999. It may be a true label too, unless it lies outside all the others.
void refuse_missing_labels(const Dataset& data, Collective& collective) {
  const std::vector<double>& labels = data.targets.labels;
  const double mark = data.binning->schema.preparation.missing.value_or(0);
  if (mark == 0) return;
  const bool has_lower =
      collective.any(std::ranges::any_of(labels, [&](double y) { return y < mark; }));
  const bool has_higher =
      collective.any(std::ranges::any_of(labels, [&](double y) { return y > mark; }));
  const auto found = std::ranges::find(labels, mark);
  if (found == labels.end() || (has_lower && has_higher)) return;
  fail(ErrorKind::kData, "{}: the label is missing, since missing={}",
       data.targets.locate_label(found - labels.begin()), mark);
}

double log_odds(double p) {
  const double bounded = clamped(p, RAMET_EPSILON, 1 - RAMET_EPSILON);
  return portable_log(bounded / (1 - bounded));
}

}  // namespace

double total_weight(const Dataset& data, Collective& collective) {
  const std::vector<float>& weights = data.targets.weights;
  if (!collective.any(!weights.empty())) return static_cast<double>(collective.total(data.rows));
  const double total =
      sum_over_rows(data.rows, [&](size_t row) { return weights[row]; }).total(collective);
  if (total == 0) fail(ErrorKind::kData, "all weights are zero");
  return total;
}

Objective::Objective(const Config& config, const Dataset& data, Collective& collective)
    : data_(data), collective_(collective) {
  const ObjectiveEntry& entry =
      *std::ranges::find(kObjectives, config.objective, &ObjectiveEntry::name);
  Model shape;
  shape.outputs = count_outputs(config, entry, data, collective);
  shape.objective = description_ = describe(config, entry, shape.outputs);
  rule_ = {shape.link(), parameter_of(config, entry.kind), 0, entry.kind, 0};
  label_range_ = entry.labels;
  default_metric_ = entry.metric;
  check_labels(data.targets, entry.labels, outputs(), "objective=" + config.objective);
  total_weight(data, collective);
  if (entry.kind <= kTweedieObjective) refuse_missing_labels(data, collective);
  weigh_classes(config);
  if (entry.kind == kHuberObjective || entry.kind == kFairObjective) {
    // Up to here, the usual steps get far enough in a hundred rounds.
    const double spread = label_spread();
    if (spread > 2 * rule_.parameter) rule_.label_spread = spread;
  }
  has_unit_hessians_ =
      entry.flat && data.targets.weights.empty() && !uses_goss(config) && rule_.label_spread == 0;
  if (entry.kind == kLambdarankObjective || entry.kind == kXendcgObjective) {
    ranking_.emplace(config, data, entry.kind == kLambdarankObjective, collective);
  }
  if (rule_.link.kind == kExpLink && best_constants()[0] <= -700) {
    fail(ErrorKind::kData, "objective={} needs a label above zero", config.objective);
  }
}

double Objective::label_spread() const {
  const Targets& targets = data_.targets;
  WeightedValues values;
  for (size_t row = 0; row < data_.rows; ++row)
    values.push_back({regression_target(rule_, targets.labels[row]), targets.weight(row)});
  const auto median = [&] { return percentiles({values}, 0.5, true, collective_)[0]; };
  const double middle = median();
  for (WeightedValue& item : values) item.value = fabs(item.value - middle);
  if (const double spread = median(); spread > 0) return spread;
  return sum_over_rows(data_.rows,
                       [&](size_t row) { return values[row].value * values[row].weight; })
             .total(collective_) /
         total_weight(data_, collective_);
}

bool Objective::fits_percentiles() const {
  return rule_.kind == kAbsoluteObjective || rule_.kind == kQuantileObjective ||
         rule_.kind == kPercentageObjective;
}

std::vector<double> Objective::best_steps(std::span<const std::vector<u32>> lists,
                                          std::span<const double> scores) const {
  const Targets& targets = data_.targets;
  const bool is_relative = rule_.kind == kPercentageObjective;
  std::vector<WeightedValues> residuals(lists.size());
  parallel_for(lists.size(), [&](size_t i) {
    residuals[i].reserve(lists[i].size());
    for (const u32 row : lists[i]) {
      const double target = regression_target(rule_, targets.labels[row]);
      residuals[i].push_back({scores.empty() ? target : target - scores[row],
                              targets.weight(row) * (is_relative ? percentage_weight(target) : 1)});
    }
  });
  return percentiles(std::move(residuals), rule_.kind == kQuantileObjective ? rule_.parameter : 0.5,
                     is_relative || collective_.any(!targets.weights.empty()), collective_);
}

std::vector<double> Objective::positive_totals(bool counting) const {
  const Targets& targets = data_.targets;
  const auto class_of = [&](double label) {
    return rule_.kind == kBinaryObjective ? static_cast<size_t>(label <= 0)
                                          : static_cast<size_t>(label);
  };
  std::vector<ExactSum> sums(outputs() + 1);
  if (counting || targets.weights.empty()) {
    PerWorker counts(std::vector<u32>(sums.size() + 16));  // padded past a cache line
    parallel_ranges(data_.rows, 1 << 16, [&](size_t begin, size_t end) {
      u32* local = counts.local().data();
      for (size_t row = begin; row < end; ++row)
        local[class_of(targets.labels[row])] += targets.weight(row) > 0 ? 1 : 0;
    });
    counts.for_each([&](const std::vector<u32>& part) {
      for (size_t k = 0; k < sums.size(); ++k) sums[k].add(part[k]);
    });
  } else {
    for (size_t row = 0; row < data_.rows; ++row)
      sums[class_of(targets.labels[row])].add(targets.weights[row]);
  }
  std::vector<double> totals;
  for (size_t k = 0; k < outputs(); ++k) totals.push_back(sums[k].total(collective_));
  return totals;
}

void Objective::weigh_classes(const Config& config) {
  if (rule_.kind != kBinaryObjective && rule_.kind != kOneVersusAllObjective) return;
  if (config.is_unbalance && config.scale_pos_weight != 1) {
    fail(ErrorKind::kArgument, "is_unbalance and scale_pos_weight exclude each other");
  }
  const auto rows = static_cast<double>(
      collective_.total(data_.rows - std::ranges::count(data_.targets.weights, 0)));
  for (const double positives : positive_totals(true)) {
    const double negatives = rows - positives;
    const bool has_both = positives > 0 && negatives > 0;
    if (!has_both && outputs() == 1)
      log(LogLevel::kWarning, "all training labels are of one class");
    const bool balances = config.is_unbalance && has_both;
    class_weights_.push_back(balances ? larger(1, positives / negatives) : 1);
    class_weights_.push_back(balances ? larger(1, negatives / positives) : config.scale_pos_weight);
  }
}

std::vector<double> Objective::best_constants() const {
  const Targets& targets = data_.targets;
  if (rule_.kind >= kLambdarankObjective) return std::vector<double>(outputs());
  if (fits_percentiles()) {
    std::vector<u32> rows(data_.rows);
    std::iota(rows.begin(), rows.end(), 0);
    return best_steps({&rows, 1}, {});
  }
  const double weight = total_weight(data_, collective_);
  if (rule_.kind == kBinaryObjective || rule_.kind == kOneVersusAllObjective ||
      rule_.kind == kSoftmaxObjective) {
    std::vector<double> scores = positive_totals(false);
    for (double& score : scores) {
      score = rule_.kind == kSoftmaxObjective ? portable_log(larger(score / weight, RAMET_EPSILON))
                                              : log_odds(score / weight) / rule_.link.slope;
    }
    return scores;
  }
  const ExactSum sum = sum_over_rows(data_.rows, [&](size_t row) {
    return regression_target(rule_, targets.labels[row]) * targets.weight(row);
  });
  const double mean = sum.total(collective_) / weight;
  switch (rule_.link.kind) {
    case kExpLink: return {portable_log(larger(mean, 0x1p-1022))};
    case kLogisticLink: return {log_odds(mean)};
    case kSoftplusLink: return {portable_log(larger(portable_exp(mean) - 1, RAMET_EPSILON))};
    default: return {mean};
  }
}

}  // namespace ramet
