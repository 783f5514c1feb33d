#include "treelearner/cpu/cpu_tree_learner.h"

#include <fmt/core.h>

#include <algorithm>

#include "treelearner/cpu/host_gradients.h"

namespace ramet {

CpuTreeLearner::CpuTreeLearner(const LearnerContext& context)
    : SerialTreeLearner(context),
      data_(context.data),
      outputs_(context.objective.outputs()),
      scores_(data_, outputs_),
      pairs_(data_.rows * outputs_),
      order_(data_, outputs_),
      histograms_(data_.layout, split_settings()),
      builder_(data_, histograms_) {}

std::string CpuTreeLearner::device_name() const {
  return fmt::format("the CPU, {} thread{}", thread_count(), thread_count() == 1 ? "" : "s");
}

std::unique_ptr<Scoreboard> CpuTreeLearner::make_scoreboard(const Dataset& data) {
  return std::make_unique<HostScoreboard>(data, outputs_);
}

GrowthPlan CpuTreeLearner::growth_plan() const {
  constexpr size_t kSmallPoolBytes = size_t{64} << 20;
  constexpr size_t kLargestPoolBytes = size_t{8} << 30;
  // Batches only save barriers here, which outweigh a wasted split only if many threads share
  // little work.
  const bool is_light =
      thread_count() > 4 && data_.records.size() + data_.sparse_values.size() < size_t{32} << 20;
  const size_t bytes = histograms_.entries() * sizeof(Sums) + 1;
  // At most half the leaves are still to be split at any time.
  const size_t per_tree = context().config.num_leaves / 2 + 2;
  const size_t slots = std::clamp(kSmallPoolBytes / bytes, per_tree, per_tree * outputs_);
  return make_plan(bytes, std::min(slots, kLargestPoolBytes / bytes), is_light ? 1 : 6);
}

void CpuTreeLearner::compute_gradients(size_t round) {
  compute_host_gradients(context().objective, data_, round, scores_.scores(), pairs_);
}

std::vector<i64> CpuTreeLearner::count_magnitudes() {
  PerWorker parts{std::vector<i64>(kMagnitudeBuckets)};
  parallel_ranges(data_.rows, 16384, [&](size_t begin, size_t end) {
    std::vector<i64>& counts = parts.local();
    for (size_t row = begin; row < end; ++row)
      ++counts[magnitude_bucket(&pairs_[row], data_.rows, outputs_)];
  });
  std::vector<i64> counts(kMagnitudeBuckets);
  parts.for_each([&](const std::vector<i64>& part) {
    std::ranges::transform(counts, part, counts.begin(), std::plus());
  });
  return counts;
}

void CpuTreeLearner::sample_rows(const SampleRule& rule) {
  const Targets& targets = data_.targets;
  order_.sample([&](u32 row) {
    const u32 number =
        rule.kind == kByQuery ? *(std::ranges::upper_bound(targets.query_starts, row) - 1) : row;
    return sample_row(rule, data_.first_row + number, targets.labels[row] > 0,
                      static_cast<float>(targets.weight(row)), &pairs_[row], data_.rows);
  });
}

std::vector<GradientCensus> CpuTreeLearner::take_census() {
  std::vector<GradientCensus> census;
  for (size_t output = 0; output < outputs_; ++output)
    census.push_back(take_host_census({&pairs_[output * data_.rows], data_.rows}));
  return census;
}

void CpuTreeLearner::round_gradients(std::span<const RoundingRule> rules) {
  if (rounded_pairs_.empty()) rounded_pairs_ = HostBuffer<GradientPair>(pairs_.size());
  parallel_ranges(data_.rows, 8192, [&](size_t begin, size_t end) {
    for (size_t output = 0; output < outputs_; ++output) {
      const size_t first = output * data_.rows;
      for (size_t row = begin; row < end; ++row) {
        rounded_pairs_[first + row] =
            round_pair(rules[output], data_.first_row + row, pairs_[first + row]);
      }
    }
  });
}

std::vector<u32> CpuTreeLearner::read_rows(size_t node) {
  const RowSpan rows = order_.rows_of(node);
  std::vector<u32> list(rows.size);
  for (size_t i = 0; i < list.size(); ++i) list[i] = rows[i];
  return list;
}

void CpuTreeLearner::start_trees(std::span<TreeTask> tasks) {
  order_.start_trees(tasks.size());
  columns_.clear();
  for (TreeTask& task : tasks) {
    task.total = sum_host_gradients(pairs_of(task.output), order_.rows_of(0), task.scale);
    columns_.push_back(columns_holding(data_.layout, task.features));
  }
}

void CpuTreeLearner::partition_rows(const Batch& batch) { order_.partition(batch); }

void CpuTreeLearner::build_histograms(const Batch& batch) {
  histograms_.reserve(batch);
  std::vector<HistogramRequest> requests;
  for (const HistogramJob& job : batch.histograms) {
    const TreeTask& task = tasks()[job.tree];
    requests.push_back({order_.rows_of(job.node), pairs_of(task.output).data(), task.scale,
                        histograms_.slot(job.slot).data(), &columns_[job.tree]});
  }
  builder_.build(requests);
}

void CpuTreeLearner::find_best_splits(const Batch& batch, std::span<FoundSplit> found) {
  histograms_.find_best_splits(batch, tasks(), context().collective, found);
}

void CpuTreeLearner::add_grown_trees(std::span<const TreeUpdate> updates) {
  const RoutedForest forest(data_, updates);
  const BinRows bins = order_.by_column();
  // Each task takes a stretch of rows out of every region, so its scores stay in its own cache.
  const size_t stretch = std::clamp<size_t>(ceil_div(data_.rows, thread_count()), 4096, 65536);
  parallel_ranges(data_.rows, stretch, [&](size_t begin, size_t end) {
    const auto add = [&](const RoutedTree& tree, i32 entry, RowSpan all_rows) {
      const RoutingNode* nodes = forest.nodes.data() + tree.first_node;
      const double* values = &forest.values[tree.first_value];
      double* scores = &scores_.scores()[tree.output * data_.rows];
      const RowSpan rows = all_rows.within(begin, end);
      for (size_t i = 0; i < rows.size; ++i)
        scores[rows[i]] += values[find_leaf(nodes, forest.bitsets.data(), entry, bins, rows[i])];
    };
    for (const RowRegion& region : grown_regions())
      add(forest.trees[region.tree], region.entry, order_.rows_of(region.node));
    for (const RoutedTree& tree : forest.trees) add(tree, tree.root, order_.unsampled_rows());
  });
}

}  // namespace ramet
