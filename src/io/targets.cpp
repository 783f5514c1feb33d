#include "io/targets.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>

#include "common/error.h"

namespace ramet {
namespace {

template <typename Value, typename IsValid>
void check_values(const std::vector<Value>& values, size_t rows, bool per_output,
                  std::string_view what, std::string_view allowed, const IsValid& is_valid) {
  if (values.empty()) return;
  if (rows == 0 || values.size() % rows != 0 || (values.size() > rows && !per_output)) {
    fail(ErrorKind::kData, "there are {} {}s for {} rows", values.size(), what, rows);
  }
  const auto bad = std::ranges::find_if_not(values, is_valid);
  if (bad == values.end()) return;
  fail(ErrorKind::kData, "row {}: the {} is {}, but must be {}", (bad - values.begin()) % rows,
       what, *bad, allowed);
}

}  // namespace

std::vector<double> Targets::initial_scores_for(size_t rows, size_t outputs) const {
  if (initial_scores.size() != rows) return initial_scores;
  std::vector<double> scores;
  for (size_t output = 0; output < outputs; ++output)
    scores.insert(scores.end(), initial_scores.begin(), initial_scores.end());
  return scores;
}

void Targets::add_earlier_scores(std::span<const double> scores, size_t outputs) {
  initial_scores = initial_scores_for(scores.size() / outputs, outputs);
  initial_scores.resize(scores.size());
  earlier_scores.resize(scores.size());
  for (size_t i = 0; i < scores.size(); ++i) {
    const size_t at = i % outputs * (scores.size() / outputs) + i / outputs;
    initial_scores[at] += scores[i];
    earlier_scores[at] += scores[i];
  }
}

Targets Targets::of_target(size_t target) const {
  Targets own;
  const auto kept = std::make_shared<std::vector<u32>>();
  for (u32 row = 0; row < labelled_rows(); ++row) {
    if (std::isnan(label(row, target))) continue;
    kept->push_back(row);
    own.labels.push_back(label(row, target));
    if (!weights.empty()) own.weights.push_back(weights[row]);
  }
  own.locate_label = [locate = locate_label, kept, target](size_t row, size_t) {
    return locate((*kept)[row], target);
  };
  return own;
}

void check_targets(const Targets& targets, size_t rows) {
  const auto is_finite = [](double value) { return std::isfinite(value); };
  const bool has_several = targets.label_width > 1;
  if (targets.label_width > kMostTargets)
    fail(ErrorKind::kData, "there are {} targets, but the limit is {}", targets.label_width,
         kMostTargets);
  check_values(targets.labels, rows, has_several, "label", "finite, and within 3.4e38",
               [&](double label) {
                 return std::abs(label) <= std::numeric_limits<float>::max() ||
                        (has_several && std::isnan(label));
               });
  check_values(targets.events, rows, false, "event", "1 if it was observed, or 0 if not",
               [](float event) { return event == 0 || event == 1; });
  check_values(targets.initial_scores, rows, true, "initial score", "finite", is_finite);
  check_values(targets.weights, rows, false, "weight", "finite and not negative",
               [](float weight) { return std::isfinite(weight) && weight >= 0; });
  check_values(targets.positions, rows, false, "position", "from 0 to 1048575",
               [](i32 position) { return position >> 20 == 0; });
  const std::vector<u32>& starts = targets.query_starts;
  if (!starts.empty() &&
      (starts[0] != 0 || starts.back() != rows ||
       std::ranges::adjacent_find(starts, std::greater_equal()) != starts.end())) {
    fail(ErrorKind::kData, "the queries must cover the {} rows, and none may be empty", rows);
  }
}

}  // namespace ramet
