#pragma once

#include <span>

#include "math/split_filter.h"
#include "ocl/mailbox.h"
#include "treelearner/opencl/device_histograms.h"
#include "treelearner/serial_tree_learner.h"

namespace ramet {

// Searches the device's histograms where they are. Only split records come back.
class DeviceSplitSearch {
 public:
  DeviceSplitSearch(ocl::Queue& queue, const Layout& layout, const HistogramShape& shape);

  // Tells the device each tree's rules and features, and where its histograms hold them. Under
  // FeatureScreening, `screened_ranks` is the number of ranks, and the results are bounds; else it
  // is 0.
  void start_trees(std::span<const RoundMember> members, std::span<const TreeTask> trees,
                   const DeviceHistograms& histograms, size_t screened_ranks);

  // The searches of some batches go through these in order. `words_at` has each batch's words.
  void put_tasks(std::span<Batch* const> batches, std::span<const u32> words_at,
                 ocl::Mailbox& mail);
  void reserve_results(ocl::Mailbox& mail);
  void launch(const ocl::Mailbox& mail, const ocl::Buffer& pool);
  void read_results(const ocl::Mailbox& mail, std::span<Batch* const> batches) const;

  // Once the batches' results have been read.
  void sum_sides(std::span<Batch* const> batches, const DeviceHistograms& histograms,
                 const ocl::Buffer& pool, ocl::Mailbox& mail) const;

 private:
  // How many work-items share the search of a feature.
  u32 segments_of(u32 feature) const;
  TreeFeatures put_features(const SplitSettings& settings, const BitSet& built,
                            std::span<const HistogramShape::ColumnEntries> columns);
  u32 results_per_job() const {
    return is_screening_ ? layout_.places.size() : group_count_ + list_count_;
  }
  size_t result_bytes() const { return is_screening_ ? sizeof(float) : sizeof(SplitCandidate); }
  // If a leaf has few results, the host picks the best sooner than another launch could.
  bool host_picks() const { return is_screening_ || (list_count_ == 0 && group_count_ <= 16); }

  ocl::Queue& queue_;
  const Layout& layout_;
  u32 entries_;
  std::vector<u32> scan_order_;  // the features, those with the same number of segments together
  ocl::Buffer results_;
  ocl::Buffer lists_;

  // Of the current trees.
  bool is_screening_ = false;
  ocl::Kernel scan_features_;
  ocl::Kernel pick_best_;
  ocl::Kernel scan_categories_;
  ocl::Mailbox feature_mail_;
  std::vector<TreeFeatures> tree_features_;
  std::vector<SplitFilter> filters_;
  u32 group_count_ = 0;  // of the tree that has most
  u32 list_count_ = 0;   // two for each feature with sorted categories
  u32 list_size_ = 0;

  // Of the current batches.
  u32 job_count_ = 0;
  u32 tasks_at_ = 0;
  u32 best_at_ = 0;
  u32 best_lists_at_ = 0;
};

}  // namespace ramet
