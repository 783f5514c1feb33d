#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "common/integers.h"

namespace ramet {

inline constexpr size_t kMostTargets = 10000;

// All that is known of the rows besides their features. Each list may be empty.
struct Targets {
  size_t labelled_rows() const { return labels.size() / label_width; }
  double label(size_t row, size_t target) const { return labels[target * labelled_rows() + row]; }
  float event(size_t row) const { return events.empty() ? 1 : events[row]; }
  double weight(size_t row) const { return weights.empty() ? 1.0 : weights[row]; }

  size_t queries() const { return query_starts.empty() ? 0 : query_starts.size() - 1; }
  u32 query_size(size_t query) const { return query_starts[query + 1] - query_starts[query]; }

  // Whether the rows start from scores of their own, and not only from an earlier model's.
  bool has_offsets() const { return !initial_scores.empty() && initial_scores != earlier_scores; }
  bool has_weightless_rows() const { return std::ranges::find(weights, 0) != weights.end(); }

  // With a row's single offset repeated for each output.
  std::vector<double> initial_scores_for(size_t rows, size_t outputs) const;
  // Adds a model's raw scores, which lie row by row, to the initial ones.
  void add_earlier_scores(std::span<const double> scores, size_t outputs);

  // The labels and weights of the rows that have a label for that target.
  Targets of_target(size_t target) const;

  // All rows of the first target, then of the second... With several, NaN marks a missing label.
  std::vector<double> labels;
  size_t label_width = 1;     // the number of targets
  std::vector<float> events;  // 1 where the label is the time of an event, 0 where it is censored
  std::vector<float> weights;
  // All rows of the first output, then of the second... Or one offset a row, for all outputs.
  std::vector<double> initial_scores;
  std::vector<double> earlier_scores;  // the part of those that an earlier model has predicted
  std::vector<u32> query_starts;       // and the number of rows at the end
  std::vector<i32> positions;
  std::vector<u64> fold_groups;  // hashes of the values of `cv_group_column`

  // Where a label came from, for messages.
  std::function<std::string(size_t row, size_t target)> locate_label = [](size_t row, size_t) {
    return "row " + std::to_string(row);
  };
};

// Throws unless every list has its right length, and values that training can use.
void check_targets(const Targets& targets, size_t rows);

}  // namespace ramet
