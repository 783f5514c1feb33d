#include "treelearner/cpu/host_scoreboard.h"

#include <algorithm>

#include "common/parallel.h"
#include "metric/ranked_sums.h"
#include "objective/ranking_objective.h"

namespace ramet {
namespace {

constexpr size_t kRowsPerTask = 4096;

}  // namespace

HostScoreboard::HostScoreboard(const Dataset& data, size_t outputs)
    : data_(data), scores_(data.rows * outputs) {
  if (!data.targets.initial_scores.empty()) {
    write(data.targets.initial_scores);
    return;
  }
  parallel_ranges(scores_.size(), 1 << 18, [&](size_t begin, size_t end) {
    std::fill(&scores_[begin], scores_.data() + end, 0);
  });
}

void HostScoreboard::add_trees(std::span<const TreeUpdate> updates) {
  const RoutedForest forest(data_, updates);
  const BinRows bins = data_.bin_rows();
  parallel_ranges(data_.rows, kRowsPerTask, [&](size_t begin, size_t end) {
    for (const RoutedTree& tree : forest.trees) {
      double* scores = &scores_[tree.output * data_.rows];
      const RoutingNode* nodes = forest.nodes.data() + tree.first_node;
      for (size_t row = begin; row < end; ++row) {
        scores[row] += forest.values[tree.first_value +
                                     find_leaf(nodes, forest.bitsets.data(), tree.root, bins, row)];
      }
    }
  });
}

void HostScoreboard::read(std::span<double> scores) { std::ranges::copy(scores_, scores.begin()); }

void HostScoreboard::write(std::span<const double> scores) {
  std::ranges::copy(scores, scores_.begin());
}

ExactSum HostScoreboard::sum_losses(const LossRule& rule) {
  const Targets& targets = data_.targets;
  return sum_over_rows(data_.rows, [&](size_t row) {
    return row_loss(rule, scores_of(row), targets.labels[row], targets.weight(row));
  });
}

ExactSum HostScoreboard::sum_query_quality(const QueryRule& rule, std::span<const double> gains) {
  const Targets& targets = data_.targets;
  return sum_over_rows(targets.queries(), [&](size_t query) {
    const u32 first = targets.query_starts[query];
    return query_quality(rule, &scores_[first], &targets.labels[first], targets.query_size(query),
                         gains.data()) *
           weight_of_query(targets, query);
  });
}

RankedSums HostScoreboard::sum_ranked_terms(const RankedRule& rule,
                                            std::span<const double> direction,
                                            Collective& collective) {
  const Targets& targets = data_.targets;
  std::vector<RankedRow> rows(data_.rows);
  parallel_ranges(data_.rows, kRowsPerTask, [&](size_t begin, size_t end) {
    for (size_t row = begin; row < end; ++row) {
      rows[row] = ranked_row(rule, direction.data(), scores_of(row), targets.labels[row],
                             targets.weight(row));
    }
  });
  return sum_ranked_rows(std::move(rows), rule, collective);
}

}  // namespace ramet
