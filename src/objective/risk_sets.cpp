#include "objective/risk_sets.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "common/parallel.h"
#include "math/elementary.h"
#include "network/exact_sum.h"

namespace ramet {
namespace {

constexpr size_t kRowsPerTask = 8192;

// Within these, the square of any sum of hazards is a normal double.
double bounded(double score) { return clamped(score, -150, 150); }

double event_weight(const Targets& targets, size_t rank) {
  return targets.weight(rank) * targets.event(rank);
}

void keep_distinct(std::vector<double>& times) {
  std::ranges::sort(times);
  times.erase(std::unique(times.begin(), times.end()), times.end());
}

}  // namespace

RiskSets::RiskSets(RowSet rows, Collective& collective)
    : rows_(std::move(rows)),
      collective_(collective),
      term_bits_(61 - static_cast<int>(std::bit_width(collective.total(rows_.size())))),
      sets_of_row_(rows_.size()) {
  const Targets& targets = rows_.targets();
  std::vector<double> times;
  std::vector<double> weights(rows_.size());
  for (size_t rank = 0; rank < rows_.size(); ++rank) {
    weights[rank] = event_weight(targets, rank);
    if (weights[rank] > 0) times.push_back(targets.labels[rank]);
  }
  keep_distinct(times);
  times = collective.gather_items(std::move(times));
  keep_distinct(times);
  for (size_t rank = 0; rank < rows_.size(); ++rank)
    sets_of_row_[rank] = std::ranges::upper_bound(times, targets.labels[rank]) - times.begin();
  event_weights_.resize(times.size());
  event_weights_ = sum_by_last_time(weights);
}

// In integers, so that the order of the rows does not matter. Each time has its own unit, since the
// last rows at risk may have far smaller hazards than the first.
std::vector<double> RiskSets::sum_by_last_time(std::span<const double> terms) const {
  constexpr int kBias = 1100;  // keeps the exponents above zero
  const auto for_each_term = [&](const auto& visit) {
    for (size_t rank = 0; rank < terms.size(); ++rank) {
      if (sets_of_row_[rank] > 0 && terms[rank] > 0) visit(sets_of_row_[rank] - 1, terms[rank]);
    }
  };
  std::vector<i64> exponents(event_weights_.size());
  for_each_term([&](size_t time, double term) {
    exponents[time] = std::max<i64>(exponents[time], std::ilogb(term) + kBias);
  });
  collective_.maximum(exponents);
  const auto shift = [&](size_t time) {
    return term_bits_ + kBias - static_cast<int>(exponents[time]);
  };
  std::vector<i64> wholes(exponents.size());
  for_each_term([&](size_t time, double term) {
    wholes[time] += std::llrint(std::ldexp(term, shift(time)));
  });
  collective_.sum(wholes);
  std::vector<double> sums(wholes.size());
  for (size_t time = 0; time < sums.size(); ++time)
    sums[time] = std::ldexp(static_cast<double>(wholes[time]), -shift(time));
  return sums;
}

std::vector<double> RiskSets::risks_of(std::span<const double> scores) const {
  std::vector<double> risks(rows_.size());
  parallel_ranges(risks.size(), kRowsPerTask, [&](size_t begin, size_t end) {
    for (size_t rank = begin; rank < end; ++rank)
      risks[rank] = rows_.targets().weight(rank) * portable_exp(bounded(scores[rows_[rank]]));
  });
  return risks;
}

std::vector<double> RiskSets::totals_of(std::span<const double> risks) const {
  std::vector<double> totals = sum_by_last_time(risks);
  std::partial_sum(totals.rbegin(), totals.rend(), totals.rbegin());
  return totals;
}

double RiskSets::loss(std::span<const double> scores) const {
  const std::vector<double> totals = totals_of(risks_of(scores));
  double sum = -sum_over_rows(rows_.size(), [&](size_t rank) {
                  return event_weight(rows_.targets(), rank) * bounded(scores[rows_[rank]]);
                }).total(collective_);
  for (size_t time = 0; time < totals.size(); ++time)
    sum += event_weights_[time] * portable_log(totals[time]);
  return sum / std::accumulate(event_weights_.begin(), event_weights_.end(), 0.0);
}

void RiskSets::compute_gradients(std::span<const double> scores,
                                 std::span<GradientPair> pairs) const {
  const std::vector<double> risks = risks_of(scores);
  const std::vector<double> totals = totals_of(risks);
  // Over the first so many risk sets: the events' weights over the totals, and over their squares.
  std::vector<double> hazards{0};
  std::vector<double> squares{0};
  for (size_t time = 0; time < totals.size(); ++time) {
    hazards.push_back(hazards.back() + event_weights_[time] / totals[time]);
    squares.push_back(squares.back() + event_weights_[time] / squared(totals[time]));
  }
  if (!rows_.is_whole()) std::ranges::fill(pairs, GradientPair{0, 0});
  parallel_ranges(risks.size(), kRowsPerTask, [&](size_t begin, size_t end) {
    for (size_t rank = begin; rank < end; ++rank) {
      const double expected = risks[rank] * hazards[sets_of_row_[rank]];
      pairs[rows_[rank]] =
          gradient_pair(expected - event_weight(rows_.targets(), rank),
                        larger(expected - squared(risks[rank]) * squares[sets_of_row_[rank]], 0));
    }
  });
}

}  // namespace ramet
