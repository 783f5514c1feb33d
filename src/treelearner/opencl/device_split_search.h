#pragma once

#include <optional>
#include <span>

#include "ocl/mailbox.h"
#include "treelearner/batch.h"
#include "treelearner/opencl/device_histograms.h"
#include "treelearner/split_settings.h"

namespace ramet {

// Searches the device's histograms where they are. Only split records come back.
class DeviceSplitSearch {
 public:
  DeviceSplitSearch(ocl::Queue& queue, const Layout& layout, const HistogramShape& shape,
                    const SplitSettings& settings);

  // Tells the device which features each tree has, and where its histograms hold them.
  void start_trees(std::span<const TreeTask> trees, const DeviceHistograms& histograms);

  // A batch's searches go through these in order.
  void put_jobs(const Batch& batch, u32 words, ocl::Mailbox& mail);
  void reserve_results(ocl::Mailbox& mail);
  void launch(const ocl::Mailbox& mail, const ocl::Buffer& pool);
  void read_results(const ocl::Mailbox& mail, std::span<FoundSplit> found) const;

 private:
  u32 segments_of(const FeatureTraits& feature) const;
  TreeFeatures put_features(const BitSet& built,
                            std::span<const HistogramShape::ColumnEntries> columns);
  u32 results_per_job() const { return group_count_ + list_count_; }
  // If a leaf has few results, the host picks the best sooner than another launch could.
  bool host_picks() const { return list_count_ == 0 && group_count_ <= 16; }

  ocl::Queue& queue_;
  const Layout& layout_;
  SplitRules rules_;
  u32 entries_;
  ocl::Kernel scan_features_;
  ocl::Kernel pick_best_;
  std::optional<ocl::Kernel> scan_categories_;
  std::vector<FeatureTraits> features_;  // those with the same number of segments together
  u32 list_count_ = 0;                   // two for each feature with sorted categories
  u32 list_size_ = 0;
  ocl::Buffer results_;
  ocl::Buffer lists_;

  // Of the current trees.
  ocl::Mailbox feature_mail_;
  bool has_all_features_ = false;
  u32 trees_at_ = 0;
  u32 group_count_ = 0;  // of the tree that has most

  // Of the current batch.
  u32 job_count_ = 0;
  u32 jobs_at_ = 0;
  u32 words_at_ = 0;
  u32 numbers_at_ = 0;
  u32 best_at_ = 0;
  u32 best_lists_at_ = 0;
};

}  // namespace ramet
