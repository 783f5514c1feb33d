#include "treelearner/cpu/host_gradients.h"

#include <algorithm>

#include "common/parallel.h"
#include "objective/risk_sets.h"

namespace ramet {
namespace {

constexpr size_t kRowsPerTask = 8192;
constexpr size_t kRowsAtOnce = 256;

// A few rows. Loops over them vectorise, and a vector lane rounds just as a scalar does.
struct RowRun {
  const double* scores;
  const double* labels;
  const float* weights;
  const float* events;
  GradientPair* pairs;
  size_t stride;
  size_t rows;
};

RAMET_VECTORIZED void run_squared(GradientRule rule, RowRun run) {
  rule.kind = kSquaredObjective;
  rule.link.kind = kIdentityLink;
#pragma omp simd
  for (size_t i = 0; i < run.rows; ++i) {
    run.pairs[i] =
        weighted_pair(scalar_gradients(rule, run.scores[i], run.labels[i]), run.weights[i]);
  }
}

RAMET_VECTORIZED void run_binary(float slope, float negative_weight, float positive_weight,
                                 RowRun run) {
  for (size_t i = 0; i < run.rows; ++i) {
    const bool is_label = run.labels[i] > 0;
    const GradientPair pair = logistic_gradients(slope, run.scores[i], is_label, run.weights[i],
                                                 is_label ? positive_weight : negative_weight);
    run.pairs[i].gradient = pair.gradient;
    run.pairs[i].hessian = pair.hessian;
  }
}

// softmax_row_gradients, turned inside out. `odds` has room for all classes.
RAMET_VECTORIZED void run_softmax(u32 classes, RowRun run, float* __restrict odds) {
  float highest[kRowsAtOnce];
  u32 likeliest[kRowsAtOnce] = {};
  float others[kRowsAtOnce] = {};
  for (size_t i = 0; i < run.rows; ++i) highest[i] = storable(run.scores[i]);
  for (u32 k = 1; k < classes; ++k) {
    for (size_t i = 0; i < run.rows; ++i) {
      const float score = storable(run.scores[k * run.stride + i]);
      likeliest[i] = score > highest[i] ? k : likeliest[i];
      highest[i] = score > highest[i] ? score : highest[i];
    }
  }
  for (u32 k = 0; k < classes; ++k) {
    for (size_t i = 0; i < run.rows; ++i) {
      const float own = softmax_odds(run.scores[k * run.stride + i], highest[i]);
      odds[k * kRowsAtOnce + i] = own;
      others[i] += k == likeliest[i] ? 0.0F : own;
    }
  }
  const float redundancy = softmax_redundancy(classes);
  for (size_t k = 0; k < classes; ++k) {
    const auto label = static_cast<double>(k);
    for (size_t i = 0; i < run.rows; ++i) {
      const GradientPair pair = softmax_gradients(redundancy, odds[k * kRowsAtOnce + i], others[i],
                                                  run.labels[i] == label, run.weights[i]);
      run.pairs[k * run.stride + i].gradient = pair.gradient;
      run.pairs[k * run.stride + i].hessian = pair.hessian;
    }
  }
}

void run_any(const ObjectivePart& part, const RowRun& run, std::vector<float>& scratch) {
  const GradientRule& rule = part.rule;
  const double* class_weights = part.class_weights.data();
  if (rule.kind == kSquaredObjective && rule.link.kind == kIdentityLink)
    return run_squared(rule, run);
  if (rule.kind == kBinaryObjective)
    return run_binary(storable(rule.link.slope), storable(class_weights[0]),
                      storable(class_weights[1]), run);
  if (rule.kind == kSoftmaxObjective) {
    scratch.resize(rule.link.outputs * kRowsAtOnce);
    return run_softmax(rule.link.outputs, run, scratch.data());
  }
  for (size_t i = 0; i < run.rows; ++i) {
    row_gradients(rule, class_weights, {run.scores + i, run.stride},
                  outcome_of(run.labels[i], run.weights[i], run.events[i]), run.pairs + i);
  }
}

}  // namespace

void compute_host_gradients(const Objective& objective, const Dataset& data, size_t round,
                            std::span<const double> scores, std::span<GradientPair> pairs) {
  if (objective.ranking() != nullptr)
    return compute_host_ranking(*objective.ranking(), data, round, scores, pairs);
  if (objective.risk_sets() != nullptr)
    return objective.risk_sets()->compute_gradients(scores, pairs);
  const Targets& targets = data.targets;
  const std::vector<float> ones(kRowsAtOnce, 1);
  const auto or_ones = [&](const std::vector<float>& values, size_t row) {
    return values.empty() ? ones.data() : &values[row];
  };
  parallel_ranges(data.rows, kRowsPerTask / 4, [&](size_t begin, size_t end) {
    std::vector<float> scratch;
    for (size_t number = 0; number < objective.parts(); ++number) {
      const ObjectivePart part = objective.part(number);
      for (size_t row = begin; row < end; row += kRowsAtOnce) {
        const size_t at = number * data.rows + row;
        const RowRun run{&scores[at],
                         &targets.labels[part.target * data.rows + row],
                         or_ones(targets.weights, row),
                         or_ones(targets.events, row),
                         &pairs[at],
                         data.rows,
                         std::min(kRowsAtOnce, end - row)};
        run_any(part, run, scratch);
        // The vectorised loops know nothing of missing labels.
        for (size_t i = 0; targets.label_width > 1 && i < run.rows; ++i) {
          if (std::isnan(run.labels[i])) run.pairs[i] = {0, 0};
        }
      }
    }
  });
}

void compute_host_residuals(const Objective& objective, const Dataset& data,
                            std::span<const double> scores, std::vector<Residual>& residuals) {
  if (objective.percentile() == nullptr) return;
  residuals.resize(scores.size());
  parallel_ranges(data.rows, kRowsPerTask, [&](size_t begin, size_t end) {
    for (size_t output = 0; output < objective.outputs(); ++output) {
      const ObjectivePart part = objective.part(output);
      const double* labels = &data.targets.labels[part.target * data.rows];
      for (size_t row = begin; row < end; ++row) {
        const Outcome outcome =
            outcome_of(labels[row], static_cast<float>(data.targets.weight(row)), 1);
        const size_t at = output * data.rows + row;
        residuals[at] = residual_of(part.rule, scores[at], outcome.label, outcome.weight);
      }
    }
  });
}

GradientCensus take_host_census(const GradientPair* pairs, RowSpan rows) {
  // Most rows share a few exponents; taking turns among copies keeps the increments independent.
  constexpr size_t kCopies = 4;
  using Counts = std::array<std::array<u32, kExponentBuckets + 1>, 2 * kCopies>;
  PerWorker<Counts> parts;
  PerWorker<std::array<u32, 2>> peaks;
  parallel_ranges(rows.size, kRowsPerTask, [&](size_t begin, size_t end) {
    Counts& counts = parts.local();
    auto [gradient_peak, hessian_peak] = peaks.local();
    for (size_t i = begin; i < end; ++i) {
      const GradientPair pair = pairs[rows[i]];
      gradient_peak = std::max(gradient_peak, size_bits(pair.gradient));
      hessian_peak = std::max(hessian_peak, size_bits(pair.hessian));
      ++counts[i % kCopies][exponent_bucket(pair.gradient)];
      ++counts[kCopies + i % kCopies][exponent_bucket(pair.hessian)];
    }
    peaks.local() = {gradient_peak, hessian_peak};
  });
  GradientCensus census;
  peaks.for_each([&](const auto& part) {
    for (const int i : {0, 1}) census.peaks[i] = std::max<i64>(census.peaks[i], part[i]);
  });
  parts.for_each([&](const Counts& counts) {
    for (size_t copy = 0; copy < kCopies; ++copy) {
      for (size_t bucket = 0; bucket < kExponentBuckets; ++bucket) {
        census.gradients[bucket] += counts[copy][bucket];
        census.hessians[bucket] += counts[kCopies + copy][bucket];
      }
    }
  });
  return census;
}

Sums sum_host_gradients(const GradientPair* pairs, RowSpan rows, FixedScale scale) {
  PerWorker<Sums> parts;
  parallel_ranges(rows.size, kRowsPerTask, [&](size_t begin, size_t end) {
    Sums sum = parts.local();
    for (size_t i = begin; i < end; ++i) sum = add_sums(sum, quantize(pairs[rows[i]], scale));
    parts.local() = sum;
  });
  Sums total = no_sums();
  parts.for_each([&](const Sums& part) { total = add_sums(total, part); });
  return total;
}

}  // namespace ramet
