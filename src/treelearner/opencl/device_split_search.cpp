#include "treelearner/opencl/device_split_search.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace ramet {

DeviceSplitSearch::DeviceSplitSearch(ocl::Queue& queue, const Layout& layout,
                                     const HistogramShape& shape, const SplitSettings& settings)
    : queue_(queue),
      layout_(layout),
      rules_(settings.rules),
      entries_(shape.entries),
      features_(settings.features),
      feature_mail_(queue) {
  const std::string defines = settings.is_plain ? "-DPLAIN=1" : "-DPLAIN=0";
  scan_features_ = queue.kernel("search.cl", "scan_features", defines);
  pick_best_ = queue.kernel("search.cl", "pick_best", defines);
  std::ranges::stable_sort(features_, {}, [&](const FeatureTraits& feature) {
    return std::pair(~segments_of(feature), layout.column_or_end(feature.feature));
  });
  for (const FeatureTraits& feature : features_) {
    if (feature.style != kSortedCategories) continue;
    list_count_ += 2;
    list_size_ = std::max(list_size_, most_listed(&rules_, feature.bins));
  }
  if (list_count_ > 0) scan_categories_ = queue.kernel("category_search.cl", "scan_categories", "");
}

u32 DeviceSplitSearch::segments_of(const FeatureTraits& feature) const {
  // With few features, shorter segments keep more of the device busy.
  const size_t bins_per_segment = features_.size() < 256 ? 8 : 16;
  return std::min(scan_features_.group_size,
                  std::bit_ceil(ceil_div(feature.bins, bins_per_segment)));
}

TreeFeatures DeviceSplitSearch::put_features(
    const BitSet& built, std::span<const HistogramShape::ColumnEntries> columns) {
  std::vector<FeatureTraits> scanned;
  std::vector<FeatureTraits> sorted;
  std::vector<ScanGroup> groups;
  for (FeatureTraits feature : features_) {
    const auto [first, stride] = columns[layout_.column_or_end(feature.feature)];
    feature.first_entry = first + layout_.places[feature.feature].first_value * stride;
    feature.entry_stride = stride;
    if (feature.style == kSortedCategories) sorted.push_back(feature);
    if (!built.words.empty() && !built.contains(feature.feature)) continue;
    const u32 segments = segments_of(feature);
    if (groups.empty() || groups.back().segments != segments ||
        size_t{groups.back().features} * segments == scan_features_.group_size) {
      groups.push_back({static_cast<u32>(scanned.size()), 0, segments, 0});
    }
    ++groups.back().features;
    scanned.push_back(feature);
  }
  return {feature_mail_.put(scanned), feature_mail_.put(groups), static_cast<u32>(groups.size()),
          feature_mail_.put(sorted)};
}

void DeviceSplitSearch::start_trees(std::span<const TreeTask> trees,
                                    const DeviceHistograms& histograms) {
  const bool wants_all = trees[0].features.words.empty();
  if (std::exchange(has_all_features_, wants_all) && wants_all) return;
  feature_mail_.clear();
  std::vector<TreeFeatures> places;
  for (size_t tree = 0; tree < trees.size(); ++tree) {
    places.push_back(wants_all && tree > 0
                         ? places[0]
                         : put_features(trees[tree].features, histograms.columns_of(tree)));
  }
  group_count_ = std::ranges::max(places, {}, &TreeFeatures::group_count).group_count;
  trees_at_ = feature_mail_.put(places);
  feature_mail_.send();
}

void DeviceSplitSearch::put_jobs(const Batch& batch, u32 words, ocl::Mailbox& mail) {
  job_count_ = batch.searches.size();
  jobs_at_ = mail.put(batch.searches);
  numbers_at_ = mail.put(batch.numbers);
  words_at_ = words;
}

void DeviceSplitSearch::reserve_results(ocl::Mailbox& mail) {
  const size_t jobs = job_count_;
  best_at_ =
      mail.reserve_output(jobs * (host_picks() ? results_per_job() : 1) * sizeof(SplitCandidate));
  best_lists_at_ = mail.reserve_output(jobs * list_size_ * sizeof(u16));
  const size_t result_bytes = results_per_job() * sizeof(SplitCandidate);
  const size_t list_bytes = size_t{list_count_} * list_size_ * sizeof(u16);
  if (host_picks() || (results_.bytes >= jobs * result_bytes && lists_.bytes >= jobs * list_bytes))
    return;
  const size_t room = std::max<size_t>(64, 2 * jobs);
  results_ = queue_.allocate(room * result_bytes);
  lists_ = queue_.allocate(room * list_bytes);
}

void DeviceSplitSearch::launch(const ocl::Mailbox& mail, const ocl::Buffer& pool) {
  const auto scan = [&](const ocl::Kernel& kernel, size_t groups, const auto&... more) {
    queue_.run(kernel, groups * job_count_, mail.buffer(), jobs_at_, words_at_, numbers_at_, rules_,
               feature_mail_.buffer(), trees_at_, pool, entries_,
               host_picks() ? mail.buffer() : results_, host_picks() ? best_at_ : 0,
               results_per_job(), more...);
  };
  scan(scan_features_, group_count_, job_count_);
  if (scan_categories_) scan(*scan_categories_, list_count_, lists_, list_count_, list_size_);
  if (host_picks()) return;
  queue_.run(pick_best_, job_count_, mail.buffer(), best_at_, best_lists_at_, results_,
             results_per_job(), lists_, list_count_, list_size_);
}

void DeviceSplitSearch::read_results(const ocl::Mailbox& mail, std::span<FoundSplit> found) const {
  const SplitCandidate* results = mail.at<SplitCandidate>(best_at_);
  const u16* list = mail.at<u16>(best_lists_at_);
  const size_t count = host_picks() ? results_per_job() : 1;
  for (FoundSplit& split : found) {
    split.candidate = *std::min_element(
        results, results + count, [](const auto& a, const auto& b) { return is_better(a, b); });
    if (split.candidate.kind >= kLowestCategories)
      split.sorted_bins.assign(list, list + split.candidate.threshold);
    results += count;
    list += list_size_;
  }
}

}  // namespace ramet
