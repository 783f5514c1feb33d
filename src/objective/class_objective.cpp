#include "objective/class_objective.h"

#include <algorithm>
#include <numeric>

#include "common/error.h"
#include "common/log.h"
#include "common/parallel.h"
#include "math/split_gain.h"
#include "network/exact_sum.h"

namespace ramet {

size_t count_classes(const ObjectiveSettings& settings, const RowSet& rows,
                     Collective& collective) {
  if (settings.classes) return *settings.classes;
  if (const size_t named = rows.data()->binning->schema.classes.size(); named > 0) return named;
  const std::vector<double>& labels = rows.targets().labels;
  check_labels(
      rows.targets(), LabelRange::kClass, kMostClasses,
      fmt::format("objective={}, whose limit is {} classes,", settings.name, kMostClasses));
  return collective.largest(static_cast<size_t>(labels.empty() ? 0 : std::ranges::max(labels)) + 1);
}

namespace {

size_t count_outputs(const ObjectiveTraits& traits, const ObjectiveSettings& settings,
                     const RowSet& rows, Collective& collective) {
  if (traits.labels == LabelRange::kBinary) return 1;
  const size_t classes = count_classes(settings, rows, collective);
  if (classes < 2)
    fail(ErrorKind::kArgument, "objective={} needs num_class of at least 2", traits.name);
  return classes;
}

std::string options_of(const ObjectiveTraits& traits, const ObjectiveSettings& settings,
                       size_t outputs) {
  std::string text = outputs > 1 ? fmt::format(" num_class:{}", outputs) : "";
  return traits.kind == kSoftmaxObjective ? text
                                          : text + fmt::format(" sigmoid:{}", settings.sigmoid);
}

}  // namespace

ClassObjective::ClassObjective(const ObjectiveTraits& traits, const ObjectiveSettings& settings,
                               const RowSet& rows, Collective& collective)
    : ClassObjective(traits, settings, rows, collective,
                     count_outputs(traits, settings, rows, collective)) {}

ClassObjective::ClassObjective(const ObjectiveTraits& traits, const ObjectiveSettings& settings,
                               const RowSet& rows, Collective& collective, size_t outputs)
    : Objective(traits, rows, collective, outputs, options_of(traits, settings, outputs)),
      counts_(count_rows()) {
  if (traits.kind != kSoftmaxObjective) weigh_classes(settings);
}

size_t ClassObjective::output_of(double label) const {
  return outputs() == 1 ? static_cast<size_t>(label <= 0) : static_cast<size_t>(label);
}

std::vector<i64> ClassObjective::count_rows() const {
  const Targets& targets = rows().targets();
  std::vector<i64> counts(outputs() + 1);
  PerWorker parts(std::vector<u32>(counts.size() + 16));  // padded past a cache line
  parallel_ranges(rows().size(), 1 << 16, [&](size_t begin, size_t end) {
    u32* part = parts.local().data();
    for (size_t rank = begin; rank < end; ++rank)
      part[output_of(targets.labels[rank])] += targets.weight(rank) > 0 ? 1 : 0;
  });
  parts.for_each([&](const std::vector<u32>& part) {
    for (size_t output = 0; output < counts.size(); ++output) counts[output] += part[output];
  });
  collective().sum(counts);
  return counts;
}

void ClassObjective::weigh_classes(const ObjectiveSettings& settings) {
  if (settings.balances_classes && settings.positive_weight != 1)
    fail(ErrorKind::kArgument, "is_unbalance and scale_pos_weight exclude each other");
  const auto all = static_cast<double>(std::accumulate(counts_.begin(), counts_.end(), i64{0}));
  for (size_t output = 0; output < outputs(); ++output) {
    const auto positives = static_cast<double>(counts_[output]);
    const double negatives = all - positives;
    const bool has_both = positives > 0 && negatives > 0;
    if (!has_both && outputs() == 1)
      log(LogLevel::kWarning, "all training labels are of one class");
    const bool balances = settings.balances_classes && has_both;
    class_weights_.push_back(balances ? larger(1, positives / negatives) : 1);
    class_weights_.push_back(balances ? larger(1, negatives / positives)
                                      : settings.positive_weight);
  }
}

std::vector<double> ClassObjective::best_constants() const {
  const Targets& targets = rows().targets();
  const bool is_weighted = collective().any(!targets.weights.empty());
  std::vector<ExactSum> weights(is_weighted ? counts_.size() : 0);
  for (size_t rank = 0; rank < targets.weights.size(); ++rank)
    weights[output_of(targets.labels[rank])].add(targets.weights[rank]);
  std::vector<double> scores;
  for (size_t output = 0; output < outputs(); ++output) {
    const double share =
        (is_weighted ? weights[output].total(collective()) : static_cast<double>(counts_[output])) /
        total_weight();
    scores.push_back(rule_.kind == kSoftmaxObjective ? portable_log(larger(share, RAMET_EPSILON))
                                                     : log_odds(share) / link().slope);
  }
  return scores;
}

}  // namespace ramet
