#include "objective/survival_objectives.h"

#include "common/error.h"
#include "math/split_gain.h"
#include "network/exact_sum.h"

namespace ramet {
namespace {

const RowSet& with_some_event(const RowSet& rows, const ObjectiveTraits& traits,
                              Collective& collective) {
  require_events(rows, fmt::format("objective={}", traits.name));
  const Targets& targets = rows.targets();
  size_t rank = 0;
  while (rank < rows.size() && targets.event(rank) * targets.weight(rank) == 0) ++rank;
  if (!collective.any(rank < rows.size())) {
    fail(ErrorKind::kData,
         "no training row has an observed event, so objective={} has nothing to learn; 1 marks "
         "one, and 0 a censored time",
         traits.name);
  }
  return rows;
}

}  // namespace

void require_events(const RowSet& rows, std::string_view user) {
  if (rows.targets().events.size() == rows.size()) return;
  fail(ErrorKind::kData,
       "{} must know which times are those of observed events; give event_column, or the "
       "dataset's event field",
       user);
}

CoxObjective::CoxObjective(const ObjectiveTraits& traits, const ObjectiveSettings& /*settings*/,
                           const RowSet& rows, Collective& collective)
    : Objective(traits, rows, collective, 1, ""),
      risk_sets_(with_some_event(rows, traits, collective), collective) {}

FailureTimeObjective::FailureTimeObjective(const ObjectiveTraits& traits,
                                           const ObjectiveSettings& settings, const RowSet& rows,
                                           Collective& collective)
    : Objective(traits, rows, collective, 1, "") {
  with_some_event(rows, traits, collective);
  rule_.noise = settings.noise;
  rule_.parameter = settings.noise_scale;
}

// Newton's steps from the mean logarithm of the times, none longer than the noise's scale.
std::vector<double> FailureTimeObjective::best_constants() const {
  constexpr int kMostSteps = 30;
  const Targets& targets = rows().targets();
  const auto total = [&](const auto& term) {
    return sum_over_rows(rows().size(),
                         [&](size_t rank) { return targets.weight(rank) * term(rank); })
        .total(collective());
  };
  double score =
      total([&](size_t rank) { return portable_log(targets.labels[rank]); }) / total_weight();
  const double scale = rule_.parameter;
  std::vector<LossTerms> terms(rows().size());
  for (int done = 0; done < kMostSteps; ++done) {
    const double slope = total([&](size_t rank) {
      terms[rank] = failure_time_terms(rule_.noise, scale, score, targets.labels[rank],
                                       targets.event(rank) != 0);
      return terms[rank].slope;
    });
    const double curvature = total([&](size_t rank) { return terms[rank].curvature; });
    const double step = clamped(-slope / (curvature + RAMET_EPSILON), -scale, scale);
    score += step;
    if (std::abs(step) < 1e-4 * scale) break;
  }
  return {score};
}

}  // namespace ramet
