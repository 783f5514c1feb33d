#include "presets/label_view.h"

#include "network/exact_sum.h"

namespace ramet {
namespace {

constexpr size_t kMostResponses = 6;

void standardize(std::vector<WeightedValue>& responses, size_t rows, Collective& collective) {
  const auto total = [&](const auto& term) {
    return sum_over_rows(responses.size(),
                         [&](size_t row) {
                           return responses[row].weight > 0
                                      ? responses[row].weight * term(responses[row].value)
                                      : 0;
                         })
        .total(collective);
  };
  const double weight = total([](double) { return 1; });
  if (weight == 0) return void(std::ranges::fill(responses, WeightedValue{0, 0}));
  const double mean = total(std::identity()) / weight;
  const double spread =
      std::sqrt(total([&](double x) { return (x - mean) * (x - mean); }) / weight);
  for (WeightedValue& response : responses) {
    const bool varies = response.weight > 0 && spread > 0 && std::isfinite(spread);
    response = {varies ? (response.value - mean) / spread : 0,
                response.weight * (static_cast<double>(rows) / weight)};
  }
}

// A number for each row. Rows that stay together in folds have the same one, since what is known of
// one of them must not help with another.
std::vector<u64> units_of(const Dataset& data, Collective& collective) {
  const Targets& targets = data.targets;
  std::vector<u64> units(data.rows);
  for (size_t row = 0; row < data.rows; ++row) units[row] = data.first_row + row;
  for (size_t query = 0; query < targets.queries(); ++query) {
    const u32 start = targets.query_starts[query];
    std::fill_n(&units[start], targets.query_size(query), data.first_row + start);
  }
  return collective.any(!targets.fold_groups.empty()) ? targets.fold_groups : units;
}

}  // namespace

LabelView::LabelView(const RowSet& training, const Objective& objective, u64 key,
                     Collective& collective)
    : fit_of(training.data()->rows, kParts), training_rows(collective.total(training.size())) {
  const Dataset& data = *training.data();
  const std::vector<u64> units = units_of(data, collective);
  for (size_t rank = 0; rank < training.size(); ++rank)
    fit_of[training[rank]] = mix(key, units[training[rank]]) % kParts;

  std::vector<size_t> outputs = outputs_by_frequency(objective);
  outputs.resize(std::min(outputs.size(), kMostResponses));
  for (const size_t output : outputs) {
    std::vector<WeightedValue>& own =
        responses.emplace_back(responses_of(data, objective, output, collective));
    for (size_t row = 0; row < data.rows; ++row) {
      if (!is_training(row)) own[row] = {0, 0};
    }
    standardize(own, training_rows, collective);
  }
}

}  // namespace ramet
