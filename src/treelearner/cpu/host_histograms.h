#pragma once

#include <span>
#include <vector>

#include "treelearner/histogram_message.h"
#include "treelearner/split_settings.h"

namespace ramet {

// Histograms in host memory, and the search for splits in them. A histogram has an entry for each
// stored value of each column in turn, and then one for each sparse value.
class HostHistograms {
 public:
  explicit HostHistograms(const Layout& layout);

  size_t entries() const { return entries_; }
  size_t bytes() const { return entries_ * sizeof(Sums); }
  // The column after the last one stands for the sparse values.
  size_t first_entry(size_t column) const { return first_entries_[column]; }

  // The searches that follow go by these settings.
  void start_trees(const SplitSettings& settings);
  // Makes room for the slots that a batch fills.
  void reserve(const Batch& batch);
  std::span<Sums> slot(size_t index) { return slots_[index]; }

  // Adds up the histograms that the batch built over all ranks, and then searches.
  void find_best_splits(Batch& batch, std::span<const TreeTask> trees, Collective& collective);

  void sum_sides(Batch& batch);

  // For FeatureScreening.
  void bound_gains(Batch& batch, size_t ranks);
  std::span<const i64> pack_features(std::span<const FeatureJob> jobs, size_t words);

 private:
  void add_other_ranks(const Batch& batch, std::span<const TreeTask> trees, Collective& collective);
  // Into how many runs of features each of so many searches is cut, to keep all threads busy.
  size_t count_runs(size_t searches) const;
  std::span<const FeatureTraits> features_of_run(size_t run, size_t runs) const;
  const Sums* sibling_of(const SearchJob& job) {
    return job.sibling_slot == kNone ? nullptr : slot(job.sibling_slot).data();
  }

  const Layout& layout_;
  SplitRules rules_{};
  std::vector<FeatureTraits> features_;
  std::vector<size_t> first_entries_;
  size_t entries_ = 0;
  std::vector<size_t> task_starts_;  // runs of features with about the same work
  std::vector<HostBuffer<Sums>> slots_;
  HostBuffer<i64> message_;
};

}  // namespace ramet
