#include "treelearner/cpu/host_scoreboard.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "common/parallel.h"
#include "metric/ranked_sums.h"
#include "objective/ranking_objective.h"

namespace ramet {
namespace {

constexpr size_t kRowsPerTask = 4096;

// Takes the rows from `first` on down one level at a time. Row by row, each step would wait for the
// last, and each way out would be mispredicted.
void find_leaves(const RoutingNode* nodes, const u32* bitsets, i32 root, BinRows bins, u32 first,
                 std::span<i32> places) {
  std::array<u16, kRowsPerTask> walking;
  std::iota(walking.begin(), walking.begin() + std::ssize(places), 0);
  std::ranges::fill(places, root);
  for (size_t count = root < 0 ? 0 : places.size(); count > 0;) {
    for (const u16 row : std::span(walking.data(), std::exchange(count, 0))) {
      const RoutingNode& node = nodes[places[row]];
      const i32 is_left =
          goes_left(node.rule, bitsets, read_bin(bins, node.rule.place, first + row)) ? 1 : 0;
      places[row] = node.right + is_left * (node.left - node.right);
      walking[count] = row;
      count += places[row] >= 0 ? 1 : 0;
    }
  }
}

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
      std::array<i32, kRowsPerTask> places;
      find_leaves(nodes, forest.bitsets.data(), tree.root, bins, begin,
                  {places.data(), end - begin});
      for (size_t row = begin; row < end; ++row)
        scores[row] += forest.values[tree.first_value + ~places[row - begin]];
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
  // A pair of classes needs only its own rows.
  std::vector<u32> chosen;
  if (rule.positive_class != kBinaryLabels) {
    if (rows_by_class_.empty()) {
      rows_by_class_.resize(rule.outputs);
      for (u32 row = 0; row < data_.rows; ++row)
        rows_by_class_[static_cast<size_t>(targets.labels[row])].push_back(row);
    }
    for (const i32 label : {rule.positive_class, rule.negative_class})
      chosen.insert(chosen.end(), rows_by_class_[label].begin(), rows_by_class_[label].end());
  }
  std::vector<RankedRow> rows(rule.positive_class == kBinaryLabels ? data_.rows : chosen.size());
  parallel_ranges(rows.size(), kRowsPerTask, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) {
      const size_t row = chosen.empty() ? i : chosen[i];
      rows[i] = ranked_row(rule, direction.data(), scores_of(row), targets.labels[row],
                           targets.weight(row));
    }
  });
  return sum_ranked_rows(std::move(rows), rule, collective);
}

}  // namespace ramet
