#include "treelearner/cpu/host_histograms.h"

#include <algorithm>

#include "common/parallel.h"
#include "common/phase_times.h"
#include "treelearner/cpu/feature_search.h"
#include "treelearner/routing.h"

namespace ramet {

HostHistograms::HostHistograms(const Layout& layout) : layout_(layout) {
  for (const u32 values : layout.column_values) {
    first_entries_.push_back(entries_);
    entries_ += values;
  }
  first_entries_.push_back(entries_);
  entries_ += layout.sparse_values;
}

void HostHistograms::start_trees(const SplitSettings& settings) {
  rules_ = settings.rules;
  features_ = settings.features;
  task_starts_.clear();

  const size_t bins_per_task = std::max<size_t>(1000, entries_ / (4 * thread_count()));
  size_t bins = bins_per_task;
  for (FeatureTraits& feature : features_) {
    const size_t column = layout_.column_or_end(feature.feature);
    feature.first_entry = first_entries_[column] + layout_.places[feature.feature].first_value;
    if (bins >= bins_per_task) {
      task_starts_.push_back(feature.feature);
      bins = 0;
    }
    bins += feature.bins;
  }
  task_starts_.push_back(features_.size());
}

void HostHistograms::reserve(const Batch& batch) {
  for (const HistogramJob& job : batch.histograms) {
    while (slots_.size() <= job.slot) slots_.emplace_back(entries_);
  }
}

// One message for the whole batch, with only the columns that each tree uses.
void HostHistograms::add_other_ranks(const Batch& batch, std::span<const TreeTask> trees,
                                     Collective& collective) {
  struct Run {
    std::span<Sums> entries;
    Packing packing;
    size_t first_word;
  };
  std::vector<Run> runs;
  size_t words = 0;
  for (const HistogramJob& job : batch.histograms) {
    const std::vector<bool> held = columns_holding(layout_, trees[job.tree].features);
    const Packing packing = packing_for(job, trees);
    for (size_t begin = 0, end = 0; begin < held.size(); begin = end + 1) {
      end = begin;
      while (end < held.size() && held[end]) ++end;
      const size_t last = end < held.size() ? first_entries_[end] : entries_;
      if (end == begin) continue;
      const size_t count = last - first_entries_[begin];
      runs.push_back({slot(job.slot).subspan(first_entries_[begin], count), packing, words});
      words += count * words_per_entry(packing);
    }
  }
  if (message_.size() < words) message_ = HostBuffer<i64>(2 * words);
  parallel_for(runs.size(), [&](size_t index) {
    const auto [entries, packing, first_word] = runs[index];
    for (size_t i = 0; i < entries.size(); ++i)
      pack_entry(packing, entries[i], message_.data() + first_word, i);
  });
  measure_phase("sum over ranks", [&] { sum_in_pieces({message_.data(), words}, collective); });
  parallel_for(runs.size(), [&](size_t index) {
    const auto [entries, packing, first_word] = runs[index];
    for (size_t i = 0; i < entries.size(); ++i)
      entries[i] = unpack_entry(packing, message_.data() + first_word, i);
  });
}

void HostHistograms::sum_sides(Batch& batch) {
  batch.side_sums.resize(batch.sides.size());
  parallel_ranges(batch.sides.size(), 64, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) {
      const SideJob& job = batch.sides[i];
      const FeatureTraits& feature = features_[job.feature];
      const Sums* stored = &slot(job.slot)[feature.first_entry];
      Sums sum = no_sums();
      for (u32 bin = 0; bin < feature.bins; ++bin) {
        if (goes_left(job.rule, batch.words.data(), bin) == job.is_left)
          sum = add_sums(sum, stored[stored_index(feature.implied_bin, bin)]);
      }
      batch.side_sums[i] = sum;
    }
  });
}

// A long run of features soon has a good split, against which the rest are quickly dismissed.
size_t HostHistograms::count_runs(size_t searches) const {
  return std::min(task_starts_.size() - 1, ceil_div(2 * thread_count(), searches));
}

std::span<const FeatureTraits> HostHistograms::features_of_run(size_t run, size_t runs) const {
  const auto start_of = [&](size_t at) {
    return task_starts_[at * (task_starts_.size() - 1) / runs];
  };
  return {&features_[start_of(run)], start_of(run + 1) - start_of(run)};
}

void HostHistograms::bound_gains(Batch& batch, size_t ranks) {
  const size_t searches = batch.searches.size();
  const size_t runs = count_runs(searches);
  batch.bounds.assign(searches * features_.size(), 0);
  parallel_for(runs * searches, [&](size_t task) {
    const size_t search = task % searches;
    SearchJob job = batch.searches[search];
    job.leaf.total = batch.own_totals[search];
    bound_features(make_filter(&rules_, job.leaf.unit, ranks), job.leaf, batch.lists(),
                   features_of_run(task / searches, runs), slot(job.slot).data(), sibling_of(job),
                   &batch.bounds[search * features_.size()]);
  });
}

std::span<const i64> HostHistograms::pack_features(std::span<const FeatureJob> jobs, size_t words) {
  if (message_.size() < words) message_ = HostBuffer<i64>(2 * words);
  parallel_ranges(jobs.size(), 32, [&](size_t begin, size_t end) {
    for (const FeatureJob& job : jobs.subspan(begin, end - begin)) {
      const FeatureTraits& feature = features_[job.feature];
      const Sums* stored = &slot(job.slot)[feature.first_entry];
      for (u32 i = 0; i < stored_bins(&feature); ++i)
        pack_entry(job.packing, stored[i], message_.data() + job.first_word, i);
    }
  });
  return {message_.data(), words};
}

void HostHistograms::find_best_splits(Batch& batch, std::span<const TreeTask> trees,
                                      Collective& collective) {
  std::vector<FoundSplit>& found = batch.found;
  if (collective.is_shared()) add_other_ranks(batch, trees, collective);
  const size_t runs = count_runs(found.size());
  std::vector<FoundSplit> partial(runs * found.size());
  parallel_for(partial.size(), [&](size_t task) {
    const SearchJob& job = batch.searches[task % found.size()];
    partial[task] =
        search_features(rules_, job.leaf, batch.lists(), features_of_run(task / found.size(), runs),
                        slot(job.slot).data(), sibling_of(job));
  });
  for (size_t task = 0; task < partial.size(); ++task) {
    FoundSplit& best = found[task % found.size()];
    if (is_better(partial[task].candidate, best.candidate)) best = std::move(partial[task]);
  }
}

}  // namespace ramet
