#include "treelearner/cpu/host_scoreboard.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "common/parallel.h"
#include "metric/ranked_sums.h"
#include "objective/objective.h"
#include "objective/ranking_objective.h"
#include "treelearner/cpu/tree_walk.h"

namespace ramet {
namespace {

constexpr size_t kRowsPerTask = 4096;

template <typename Result>
Later<Result> ready(Result result) {
  return [result] { return result; };
}

}  // namespace

HostScoreboard::HostScoreboard(std::shared_ptr<const Dataset> data, size_t outputs)
    : data_(std::move(data)), scores_(data_->rows * outputs) {
  if (const std::vector<double>& initial = data_->targets.initial_scores; !initial.empty()) {
    for (size_t first = 0; first < scores_.size(); first += initial.size())
      std::ranges::copy(initial, &scores_[first]);
    return;
  }
  parallel_ranges(scores_.size(), 1 << 18, [&](size_t begin, size_t end) {
    std::fill(&scores_[begin], scores_.data() + end, 0);
  });
}

void HostScoreboard::add_trees(std::span<const TreeUpdate> updates) {
  const RoutedForest forest(*data_, updates);
  parallel_ranges(data_->rows, kRowsPerTask, [&](size_t begin, size_t end) {
    const RowSpan rows{nullptr, static_cast<u32>(begin), static_cast<u32>(end - begin)};
    for (const RoutedTree& tree : forest.trees)
      add_tree_to_rows(forest, tree, tree.root, *data_, data_->bin_rows(), rows, scores_.data());
  });
}

void HostScoreboard::read(std::span<double> scores) { std::ranges::copy(scores_, scores.begin()); }

void HostScoreboard::write(std::span<const double> scores) {
  std::ranges::copy(scores, scores_.begin());
}

Later<ExactSum> HostScoreboard::sum_losses(const LossRule& rule, const RowSet& rows) {
  const Targets& targets = rows.targets();
  return ready(sum_over_rows(rows.size(), [&](size_t rank) {
    return row_loss(rule, scores_of(rows[rank]), outcome_at(targets, rank, rule.target));
  }));
}

Later<ExactSum> HostScoreboard::sum_query_quality(const QueryRule& rule,
                                                  std::span<const double> gains,
                                                  std::span<const QueryScale> scales) {
  const Targets& targets = data_->targets;
  PerWorker<std::vector<u32>> orders;
  constexpr size_t kQueriesPerTask = 64;
  return ready(sum_over_rows(
      targets.queries(),
      [&](size_t query) {
        const u32 first = targets.query_starts[query];
        const u32 rows = targets.query_size(query);
        std::vector<u32>& order = orders.local();
        order_by_value({&scores_[first], rows}, rule.cut, order);
        return weighted_quality(rule, {&scores_[first], &targets.labels[first], order.data(), rows},
                                gains.data(), scales[query]);
      },
      kQueriesPerTask));
}

std::vector<u32> HostScoreboard::rows_of_pair(const RankedRule& rule, const RowSet& rows) {
  if (classed_rows_ != rows) {
    classed_rows_ = rows;
    rows_by_class_.assign(rule.outputs, {});
    for (size_t rank = 0; rank < rows.size(); ++rank)
      rows_by_class_[static_cast<size_t>(rows.targets().labels[rank])].push_back(rows[rank]);
  }
  std::vector<u32> both = rows_by_class_[rule.positive_class];
  const std::vector<u32>& negatives = rows_by_class_[rule.negative_class];
  both.insert(both.end(), negatives.begin(), negatives.end());
  return both;
}

Later<RankedSums> HostScoreboard::sum_ranked_terms(const RankedRule& rule,
                                                   std::span<const double> direction,
                                                   const RowSet& rows, Collective& collective) {
  const Targets& targets = data_->targets;
  // A pair of classes needs only its own rows.
  const bool is_binary = rule.positive_class == kBinaryLabels;
  const std::vector<u32> of_pair = is_binary ? std::vector<u32>() : rows_of_pair(rule, rows);
  std::vector<RankedRow> ranked(is_binary ? rows.size() : of_pair.size());
  parallel_ranges(ranked.size(), kRowsPerTask, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) {
      const size_t row = is_binary ? rows[i] : of_pair[i];
      ranked[i] = ranked_row(rule, direction.data(), scores_of(row),
                             targets.label(row, rule.target), targets.weight(row));
    }
  });
  return ready(sum_ranked_rows(std::move(ranked), rule, collective));
}

}  // namespace ramet
