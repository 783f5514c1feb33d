#include "objective/regression_objectives.h"

#include <algorithm>

#include "common/error.h"
#include "common/parallel.h"
#include "math/split_gain.h"
#include "network/exact_sum.h"

namespace ramet {
namespace {

double parameter_of(const ObjectiveSettings& settings, u32 kind) {
  switch (kind) {
    case kFairObjective: return settings.fair_c;
    case kPoissonObjective: return portable_exp(settings.poisson_max_delta_step);
    case kTweedieObjective: return settings.tweedie_power;
    default: return settings.alphas[0];
  }
}

// Such as -999. It may be a true label too, unless it lies outside all the others.
void refuse_missing_labels(const RowSet& rows, Collective& collective) {
  const std::vector<double>& labels = rows.targets().labels;
  const double mark = rows.data()->binning->schema.preparation.missing.value_or(0);
  if (mark == 0) return;
  const bool has_lower =
      collective.any(std::ranges::any_of(labels, [&](double y) { return y < mark; }));
  const bool has_higher =
      collective.any(std::ranges::any_of(labels, [&](double y) { return y > mark; }));
  const auto found = std::ranges::find(labels, mark);
  if (found == labels.end() || (has_lower && has_higher)) return;
  fail(ErrorKind::kData, "{}: the label is missing, since missing={}",
       rows.targets().locate_label(found - labels.begin(), 0), mark);
}

}  // namespace

RegressionObjective::RegressionObjective(const ObjectiveTraits& traits,
                                         const ObjectiveSettings& settings, const RowSet& rows,
                                         Collective& collective)
    : Objective(traits, rows, collective, 1, settings.fits_square_root ? " sqrt" : "") {
  rule_.parameter = parameter_of(settings, traits.kind);
  if (traits.labels != LabelRange::kProbability) refuse_missing_labels(rows, collective);
}

MeanObjective::MeanObjective(const ObjectiveTraits& traits, const ObjectiveSettings& settings,
                             const RowSet& rows, Collective& collective)
    : RegressionObjective(traits, settings, rows, collective) {
  if (traits.kind == kHuberObjective || traits.kind == kFairObjective) {
    // With less spread than this, the usual steps get far enough in a hundred rounds.
    const double spread = label_spread();
    if (spread > 2 * rule_.parameter) rule_.label_spread = spread;
  }
  if (link().kind == kExpLink && MeanObjective::best_constants()[0] <= -700)
    fail(ErrorKind::kData, "objective={} needs a label above zero", traits.name);
}

bool MeanObjective::has_unit_hessians() const {
  const bool is_flat = rule_.kind == kSquaredObjective || rule_.kind == kHuberObjective;
  return is_flat && rule_.label_spread == 0 && is_unweighted();
}

double MeanObjective::label_spread() const {
  const Targets& targets = rows().targets();
  const auto target = [&](size_t rank) { return regression_target(rule_, targets.labels[rank]); };
  const auto weight = [&](size_t rank) { return targets.weight(rank); };
  const auto median_of = [&](FunctionRef<double(size_t)> value) {
    return percentile_of({0.5, true, total_weight()}, rows().size(), value, weight, collective());
  };
  const double middle = median_of(target);
  const auto distance = [&](size_t rank) { return fabs(target(rank) - middle); };
  if (const double spread = median_of(distance); spread > 0) return spread;
  const ExactSum distances =
      sum_over_rows(rows().size(), [&](size_t rank) { return distance(rank) * weight(rank); });
  return distances.total(collective()) / total_weight();
}

std::vector<double> MeanObjective::best_constants() const {
  const Targets& targets = rows().targets();
  const ExactSum sum = sum_over_rows(rows().size(), [&](size_t rank) {
    return regression_target(rule_, targets.labels[rank]) * targets.weight(rank);
  });
  const double mean = sum.total(collective()) / total_weight();
  switch (link().kind) {
    case kExpLink: return {portable_log(larger(mean, 0x1p-1022))};
    case kLogisticLink: return {log_odds(mean)};
    case kSoftplusLink: return {portable_log(larger(portable_exp(mean) - 1, RAMET_EPSILON))};
    default: return {mean};
  }
}

PercentileObjective::PercentileObjective(const ObjectiveTraits& traits,
                                         const ObjectiveSettings& settings, const RowSet& rows,
                                         Collective& collective)
    : RegressionObjective(traits, settings, rows, collective), percentile_(choose_percentile()) {
  if (traits.kind == kQuantileObjective && rule_.parameter >= 1)
    fail(ErrorKind::kArgument, "alpha={}: a quantile must be below 1", rule_.parameter);
}

double PercentileObjective::weight_of(size_t rank) const {
  const Targets& targets = rows().targets();
  return residual_of(rule_, 0, targets.labels[rank], static_cast<float>(targets.weight(rank)))
      .weight;
}

PercentileRule PercentileObjective::choose_percentile() const {
  const double alpha = rule_.kind == kQuantileObjective ? rule_.parameter : 0.5;
  if (rule_.kind != kPercentageObjective)
    return {alpha, collective().any(!is_unweighted()), total_weight()};
  const ExactSum total = sum_over_rows(rows().size(), [&](size_t rank) { return weight_of(rank); });
  return {alpha, true, total.total(collective())};
}

std::vector<double> PercentileObjective::best_constants() const {
  const Targets& targets = rows().targets();
  return {percentile_of(
      percentile_, rows().size(),
      [&](size_t rank) { return regression_target(rule_, targets.labels[rank]); },
      [&](size_t rank) { return weight_of(rank); }, collective())};
}

}  // namespace ramet
