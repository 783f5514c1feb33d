#include "treelearner/cpu/cpu_tree_learner.h"

#include <fmt/core.h>

#include <algorithm>

#include "treelearner/cpu/host_gradients.h"
#include "treelearner/cpu/host_leaf_sums.h"
#include "treelearner/cpu/tree_walk.h"

namespace ramet {
namespace {

size_t count_slots(const TreeGrower& grower, size_t histogram_bytes) {
  constexpr size_t kSmallPoolBytes = size_t{64} << 20;
  constexpr size_t kLargestPoolBytes = size_t{8} << 30;
  // At most half the leaves are still to be split at any time.
  const size_t per_tree = grower.settings().most_leaves / 2 + 2;
  const size_t all = per_tree * grower.channels();
  const size_t slots = std::clamp(kSmallPoolBytes / histogram_bytes,
                                  grower.has_vector_leaves() ? all : per_tree, all);
  return std::min(slots, kLargestPoolBytes / histogram_bytes);
}

}  // namespace

CpuTreeLearner::CpuTreeLearner(const LearnerContext& context)
    : SerialTreeLearner(context),
      rows_(context.seats[0].grower->rows()),
      pairs_(data().rows * outputs()),
      order_(rows_, channels()),
      histograms_(data().layout),
      builder_(data(), histograms_) {
  boards_.emplace_back(rows_.data(), outputs());
  for (const auto& other : context.seats[0].other_data) boards_.emplace_back(other, outputs());
}

size_t CpuTreeLearner::needed_bytes(const SeatRequest& request) {
  const TreeGrower& grower = *request.grower;
  const size_t histogram_bytes = HostHistograms(grower.data().layout).bytes() + 1;
  size_t bytes = grower.data().rows * (sizeof(double) + sizeof(GradientPair) + 3 * sizeof(u32));
  for (const auto& other : request.other_data) bytes += other->rows * sizeof(double);
  return bytes * grower.outputs() + count_slots(grower, histogram_bytes) * histogram_bytes;
}

std::string CpuTreeLearner::device_name() const {
  return fmt::format("the CPU, {} thread{}", thread_count(), thread_count() == 1 ? "" : "s");
}

GrowthPlan CpuTreeLearner::growth_plan() const {
  // Wide batches only save barriers here, which outweigh a wasted split only if many threads share
  // little work, or if each is a sum over ranks.
  const bool is_light =
      thread_count() > 4 && data().records.size() + data().sparse_values.size() < size_t{32} << 20;
  const size_t bytes = histograms_.bytes() + 1;
  return grower().make_plan(bytes, count_slots(grower(), bytes),
                            is_light || collective().is_shared() ? 1 : 6);
}

void CpuTreeLearner::compute_gradients() {
  compute_host_gradients(*grower().objective(), data(), members()[0].round, boards_[0].scores(),
                         pairs_);
  compute_host_residuals(*grower().objective(), data(), boards_[0].scores(), residuals_);
}

std::vector<i64> CpuTreeLearner::count_magnitudes(size_t /*member*/) {
  PerWorker parts{std::vector<i64>(kMagnitudeBuckets)};
  parallel_ranges(rows_.size(), 16384, [&, rows = order_.all_rows()](size_t begin, size_t end) {
    std::vector<i64>& counts = parts.local();
    for (size_t rank = begin; rank < end; ++rank)
      ++counts[magnitude_bucket(&pairs_[rows[rank]], data().rows, outputs())];
  });
  std::vector<i64> counts(kMagnitudeBuckets);
  parts.for_each([&](const std::vector<i64>& part) {
    std::ranges::transform(counts, part, counts.begin(), std::plus());
  });
  return counts;
}

void CpuTreeLearner::change_samples(std::span<const SampleChange> changes) {
  const std::optional<SampleRule>& rule = changes[0].rule;
  if (!rule) return order_.take_all_rows();
  const Targets& targets = data().targets;
  order_.sample([&, first_rank = rows_.first_rank()](u32 row, u32 rank) {
    // The rows of a query are drawn together, by the first of them.
    if (rule->kind == kByQuery) rank = *(std::ranges::upper_bound(targets.query_starts, row) - 1);
    return sample_row(*rule, first_rank + rank, targets.labels[row],
                      static_cast<float>(targets.weight(row)), &pairs_[row], data().rows);
  });
}

std::vector<GradientCensus> CpuTreeLearner::census_of(std::span<const GradientPair> pairs,
                                                      size_t lists) const {
  std::vector<GradientCensus> census(lists);
  for (size_t list = 0; list < lists; ++list)
    census[list] = take_host_census(pairs.data() + list * data().rows, order_.all_rows());
  return census;
}

std::vector<GradientCensus> CpuTreeLearner::fill_channels(std::span<const ChannelTerm> terms) {
  const size_t rows = data().rows;
  if (mixed_pairs_.empty()) mixed_pairs_ = HostBuffer<GradientPair>(rows * channels());
  parallel_ranges(rows, 2048, [&](size_t begin, size_t end) {
    for (u32 channel = 0; channel < channels(); ++channel) {
      for (size_t row = begin; row < end; ++row)
        mixed_pairs_[channel * rows + row] =
            channel_pair(terms.data(), outputs(), channel, channels(), &pairs_[row], rows);
    }
  });
  return census_of(pairs_, outputs());
}

std::vector<GradientCensus> CpuTreeLearner::take_census() {
  return census_of(channel_pairs(), channels());
}

void CpuTreeLearner::round_gradients(std::span<const RoundingRule> rules) {
  if (rounded_pairs_.empty()) rounded_pairs_ = HostBuffer<GradientPair>(channel_pairs().size());
  parallel_ranges(
      rows_.size(), 8192,
      [&, rows = order_.all_rows(), first_rank = rows_.first_rank()](size_t begin, size_t end) {
        const GradientPair* exact = channel_pairs().data();
        for (size_t channel = 0; channel < channels(); ++channel) {
          for (size_t rank = begin; rank < end; ++rank) {
            const size_t at = channel * data().rows + rows[rank];
            rounded_pairs_[at] = round_pair(rules[channel], first_rank + rank, exact[at]);
          }
        }
      });
}

std::vector<GrowthPlan> CpuTreeLearner::start_trees(std::span<TreeTask> tasks) {
  order_.start_trees(tasks.size());
  histograms_.start_trees(grower().split_settings());
  columns_.clear();
  for (TreeTask& task : tasks) {
    if (grower().skips_unlabelled_rows()) {
      const double* labels = data().targets.labels.data() +
                             grower().objective()->part(task.channel).target * data().rows;
      order_.narrow_root(task.channel, [&](u32 row) { return !std::isnan(labels[row]); });
    }
    task.total =
        sum_host_gradients(pairs_of(task.channel), order_.rows_of(task.channel), task.scale);
    columns_.push_back(columns_holding(data().layout, task.features));
  }
  return {growth_plan()};
}

std::vector<Sums> CpuTreeLearner::sum_by_position(size_t /*member*/, size_t positions,
                                                  FixedScale scale) {
  std::vector<Sums> totals(positions);
  for (size_t row = 0; row < data().rows; ++row) {
    Sums& total = totals[data().targets.positions[row]];
    total = add_sums(total, quantize(pairs_[row], scale));
  }
  return totals;
}

std::unique_ptr<LeafSums> CpuTreeLearner::make_leaf_sums(size_t /*member*/, size_t output,
                                                         GrownTree tree) {
  LeafRows leaves(tree.regions_by_leaf.size());
  parallel_for(leaves.size(), [&, bins = order_.by_column()](size_t leaf) {
    for (const RowRegion& region : tree.regions_by_leaf[leaf]) {
      const RowSpan rows = order_.rows_of(region.node);
      for (size_t i = 0; i < rows.size; ++i) {
        const i32 reached = find_leaf(tree.routed.nodes.data(), tree.routed.bitsets.data(),
                                      region.entry, bins, rows[i]);
        if (reached == static_cast<i32>(leaf)) leaves[leaf].push_back(rows[i]);
      }
    }
  });
  const size_t first = output * data().rows;
  return std::make_unique<HostLeafSums>(
      std::move(leaves), std::span(residuals_).subspan(std::min(first, residuals_.size())),
      std::span(pairs_).subspan(first),
      [this](size_t feature) { return data().raw_column(feature); });
}

void CpuTreeLearner::submit(std::span<Batch* const> batches) {
  const Batch& batch = *batches[0];
  order_.partition(batch);
  histograms_.reserve(batch);
  std::vector<HistogramRequest> requests;
  for (const HistogramJob& job : batch.histograms) {
    const TreeTask& task = tasks()[job.tree];
    requests.push_back({order_.rows_of(job.node), pairs_of(task.channel), task.scale,
                        histograms_.slot(job.slot).data(), &columns_[job.tree]});
  }
  builder_.build(requests);
}

void CpuTreeLearner::collect_splits(std::span<Batch* const> batches) {
  histograms_.find_best_splits(*batches[0], tasks(), collective());
}

void CpuTreeLearner::add_grown_trees(std::span<const std::vector<TreeUpdate>> updates) {
  if (updates[0].empty()) return;
  const RoutedForest forest(data(), updates[0]);
  const BinRows bins = order_.by_column();
  // Each task takes a stretch of rows out of every region, so its scores stay in its own cache.
  const size_t stretch = std::clamp<size_t>(ceil_div(data().rows, thread_count()), 4096, 65536);
  parallel_ranges(data().rows, stretch, [&](size_t begin, size_t end) {
    const auto add = [&](const RoutedTree& tree, i32 entry, RowSpan all_rows) {
      add_tree_to_rows(forest, tree, entry, data(), bins, all_rows.within(begin, end),
                       boards_[0].scores().data());
    };
    for (const RowRegion& region :
         has_vector_leaves() ? std::span<const RowRegion>() : grower().grown_regions())
      add(forest.trees[region.tree], region.entry, order_.rows_of(region.node));
    for (const RoutedTree& tree : forest.trees) {
      if (has_vector_leaves()) {
        for (const RowRegion& region : grower().grown_regions())
          add(tree, region.entry, order_.rows_of(region.node));
      } else {
        add(tree, tree.root, order_.left_out_of(tree.output));
      }
      add(tree, tree.root, order_.unsampled_rows());
      add(tree, tree.root, order_.other_rows());
    }
  });
}

}  // namespace ramet
