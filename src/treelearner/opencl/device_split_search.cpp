#include "treelearner/opencl/device_split_search.h"

#include <algorithm>
#include <bit>

#include "common/tune.h"

namespace ramet {
namespace {

std::string defines_for(const SplitSettings& settings) {
  return fmt::format("-DPLAIN={:d} -DAHEAD={} {}", settings.is_plain, TUNE(AHEAD, 4),
                     TUNE(REGS, 0) > 0 ? fmt::format("-cl-nv-maxrregcount={}", TUNE(REGS, 0)) : "");
}

// Sorts the features so that each work-group's have the same number of segments.
std::vector<ScanGroup> group_features(std::vector<FeatureTraits>& features, size_t group_size) {
  // With few features, shorter segments keep more of the device busy.
  const size_t bins_per_segment = TUNE(SEGMENT, features.size() < 256 ? 8 : 16);
  const auto segments_of = [&](const FeatureTraits& feature) {
    return static_cast<u32>(
        std::min(group_size, std::bit_ceil(ceil_div(feature.bins, bins_per_segment))));
  };
  std::ranges::sort(features, {}, [&](const FeatureTraits& feature) {
    return std::pair(~segments_of(feature), feature.first_entry);
  });
  std::vector<ScanGroup> groups;
  for (u32 i = 0; i < features.size(); ++i) {
    const u32 segments = segments_of(features[i]);
    if (groups.empty() || groups.back().segments != segments ||
        size_t{groups.back().features} * segments == group_size) {
      groups.push_back({i, 0, segments, 0});
    }
    ++groups.back().features;
  }
  return groups;
}

}  // namespace

DeviceSplitSearch::DeviceSplitSearch(ocl::Queue& queue, const Layout& layout,
                                     const HistogramShape& shape, const SplitSettings& settings)
    : queue_(queue),
      rules_(settings.rules),
      entries_(shape.entries),
      scan_features_(queue.kernel("search.cl", "scan_features", defines_for(settings))),
      pick_best_(queue.kernel("search.cl", "pick_best", defines_for(settings))) {
  std::vector<FeatureTraits> features = settings.features;
  std::vector<FeatureTraits> sorted;
  for (FeatureTraits& feature : features) {
    const auto [first, stride] = shape.columns[layout.column_or_end(feature.feature)];
    feature.first_entry = first + layout.places[feature.feature].first_value * stride;
    feature.entry_stride = stride;
    if (feature.style != kSortedCategories) continue;
    sorted.push_back(feature);
    list_size_ = std::max(list_size_, most_listed(&rules_, feature.bins));
  }
  const std::vector<ScanGroup> groups = group_features(features, scan_features_.group_size);
  group_count_ = groups.size();
  list_count_ = 2 * sorted.size();
  groups_ = queue.upload(groups);
  features_ = queue.upload(features);
  sorted_features_ = queue.upload(sorted);
  if (!sorted.empty()) scan_categories_ = queue.kernel("category_search.cl", "scan_categories", "");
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
  if (host_picks() || results_.bytes >= jobs * result_bytes) return;
  const size_t room = std::max<size_t>(64, 2 * jobs);
  results_ = queue_.allocate(room * result_bytes);
  lists_ = queue_.allocate(room * list_count_ * list_size_ * sizeof(u16));
}

void DeviceSplitSearch::launch(const ocl::Mailbox& mail, const ocl::Buffer& pool) {
  const auto scan = [&](const ocl::Kernel& kernel, size_t groups, const ocl::Buffer& features,
                        const auto&... more) {
    queue_.run(kernel, groups * job_count_, mail.buffer(), jobs_at_, words_at_, numbers_at_, rules_,
               features, pool, entries_, host_picks() ? mail.buffer() : results_,
               host_picks() ? best_at_ : 0, results_per_job(), more...);
  };
  scan(scan_features_, group_count_, features_, groups_, job_count_);
  if (scan_categories_)
    scan(*scan_categories_, list_count_, sorted_features_, lists_, list_count_, list_size_);
  if (host_picks()) return;
  queue_.run(pick_best_, job_count_, mail.buffer(), best_at_, best_lists_at_, results_,
             results_per_job(), lists_, list_count_, list_size_);
}

void DeviceSplitSearch::read_results(const ocl::Mailbox& mail, std::span<FoundSplit> found) const {
  const SplitCandidate* results = mail.at<SplitCandidate>(best_at_);
  const u16* list = mail.at<u16>(best_lists_at_);
  const size_t count = host_picks() ? results_per_job() : 1;
  for (FoundSplit& split : found) {
    split.candidate = *std::min_element(results, results + count, is_better);
    if (split.candidate.kind >= kLowestCategories)
      split.sorted_bins.assign(list, list + split.candidate.threshold);
    results += count;
    list += list_size_;
  }
}

}  // namespace ramet
