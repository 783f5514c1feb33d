#include "treelearner/opencl/device_split_search.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "ocl/kernels/rule_tasks.h"

namespace ramet {

DeviceSplitSearch::DeviceSplitSearch(ocl::Queue& queue, const Layout& layout,
                                     const HistogramShape& shape)
    : queue_(queue),
      layout_(layout),
      entries_(shape.entries),
      scan_order_(layout.places.size()),
      feature_mail_(queue) {
  std::iota(scan_order_.begin(), scan_order_.end(), 0);
  std::ranges::stable_sort(scan_order_, {}, [&](u32 feature) {
    return std::pair(~segments_of(feature), layout.column_or_end(feature));
  });
}

u32 DeviceSplitSearch::segments_of(u32 feature) const {
  // With few features, shorter segments keep more of the device busy.
  const size_t bins_per_segment =
      queue_.device().tuning.segment_bins * (layout_.places.size() < 256 ? size_t{1} : 2);
  return std::min(ocl::Queue::kGroupSize,
                  std::bit_ceil(ceil_div(layout_.places[feature].bins, bins_per_segment)));
}

TreeFeatures DeviceSplitSearch::put_features(
    const SplitSettings& settings, const BitSet& built,
    std::span<const HistogramShape::ColumnEntries> columns) {
  std::vector<FeatureTraits> scanned;
  std::vector<FeatureTraits> sorted;
  std::vector<ScanGroup> groups;
  scanned.reserve(scan_order_.size());
  for (const u32 number : scan_order_) {
    FeatureTraits feature = settings.features[number];
    const auto [first, stride] = columns[layout_.column_or_end(number)];
    feature.first_entry = first + layout_.places[number].first_value * stride;
    feature.entry_stride = stride;
    if (feature.style == kSortedCategories) {
      sorted.push_back(feature);
      list_size_ = std::max(list_size_, most_listed(&settings.rules, feature.bins));
    }
    if (!built.words.empty() && !built.contains(number)) continue;
    const u32 segments = segments_of(number);
    if (groups.empty() || groups.back().segments != segments ||
        size_t{groups.back().features} * segments == ocl::Queue::kGroupSize) {
      groups.push_back({static_cast<u32>(scanned.size()), 0, segments, 0});
    }
    ++groups.back().features;
    scanned.push_back(feature);
  }
  return {feature_mail_.put(std::span(&settings.rules, 1)), feature_mail_.put(scanned),
          feature_mail_.put(groups), static_cast<u32>(groups.size()), feature_mail_.put(sorted)};
}

void DeviceSplitSearch::start_trees(std::span<const RoundMember> members,
                                    std::span<const TreeTask> trees,
                                    const DeviceHistograms& histograms, size_t screened_ranks) {
  is_screening_ = screened_ranks > 0;
  const bool is_plain = std::ranges::all_of(
      members, [](const RoundMember& member) { return member.grower->split_settings().is_plain; });
  const std::string defines = is_plain ? "-DPLAIN=1" : "-DPLAIN=0";
  scan_features_ =
      queue_.kernel("search.cl", is_screening_ ? "bound_features" : "scan_features", defines);
  pick_best_ = queue_.kernel("search.cl", "pick_best", defines);
  list_count_ = is_screening_ ? 0 : 2 * members[0].grower->split_settings().sorted_features;
  list_size_ = 0;
  if (list_count_ > 0) scan_categories_ = queue_.kernel("category_search.cl", "scan_categories");

  feature_mail_.clear();
  tree_features_.clear();
  filters_.clear();
  for (size_t tree = 0; tree < trees.size(); ++tree) {
    const TreeTask& task = trees[tree];
    const SplitSettings& settings =
        members[tree * members.size() / trees.size()].grower->split_settings();
    // A member's trees that have all features are searched alike.
    tree_features_.push_back(
        task.channel > 0 && task.features.words.empty()
            ? tree_features_.back()
            : put_features(settings, task.features, histograms.columns_of(tree)));
    filters_.push_back(
        make_filter(&settings.rules, task.unit, std::max<size_t>(1, screened_ranks)));
  }
  group_count_ = std::ranges::max(tree_features_, {}, &TreeFeatures::group_count).group_count;
  feature_mail_.send_if_changed();
}

void DeviceSplitSearch::put_tasks(std::span<Batch* const> batches, std::span<const u32> words_at,
                                  ocl::Mailbox& mail) {
  std::vector<u32> numbers_at;
  job_count_ = 0;
  for (const Batch* batch : batches) {
    numbers_at.push_back(mail.put(batch->numbers));
    job_count_ += batch->searches.size();
  }
  std::vector<SearchTask> tasks;
  tasks.reserve(job_count_);
  for (size_t i = 0; i < batches.size(); ++i) {
    for (SearchJob job : batches[i]->searches) {
      const size_t tree = batches[i]->first_tree + job.leaf.tree;
      if (is_screening_) job.leaf.total = batches[i]->own_totals[tasks.size()];
      job.slot += batches[i]->first_slot;
      if (job.sibling_slot != kNone) job.sibling_slot += static_cast<i32>(batches[i]->first_slot);
      tasks.push_back({job, filters_[tree], tree_features_[tree], words_at[i], numbers_at[i],
                       float_bits(filter_bar(filters_[tree], job.leaf.gain_floor))});
    }
  }
  tasks_at_ = mail.put(tasks);
}

void DeviceSplitSearch::reserve_results(ocl::Mailbox& mail) {
  const size_t jobs = job_count_;
  best_at_ = mail.reserve_output(jobs * (host_picks() ? results_per_job() : 1) * result_bytes());
  best_lists_at_ = mail.reserve_output(jobs * list_size_ * sizeof(u16));
  const size_t job_bytes = results_per_job() * result_bytes();
  const size_t list_bytes = size_t{list_count_} * list_size_ * sizeof(u16);
  if (host_picks() || (results_.bytes >= jobs * job_bytes && lists_.bytes >= jobs * list_bytes))
    return;
  const size_t room = std::max<size_t>(64, 2 * jobs);
  queue_.reserve(results_, room * job_bytes);
  queue_.reserve(lists_, room * list_bytes);
}

void DeviceSplitSearch::launch(const ocl::Mailbox& mail, const ocl::Buffer& pool) {
  const auto scan = [&](const ocl::Kernel& kernel, size_t groups, const auto&... more) {
    queue_.run(kernel, groups * job_count_, mail.buffer(), tasks_at_, feature_mail_.buffer(), pool,
               entries_, host_picks() ? mail.buffer() : results_, host_picks() ? best_at_ : 0,
               results_per_job(), more...);
  };
  scan(scan_features_, group_count_, job_count_);
  if (list_count_ > 0) scan(scan_categories_, list_count_, lists_, list_count_, list_size_);
  if (host_picks()) return;
  queue_.run(pick_best_, job_count_, mail.buffer(), best_at_, best_lists_at_, results_,
             results_per_job(), lists_, list_count_, list_size_);
}

void DeviceSplitSearch::sum_sides(std::span<Batch* const> batches,
                                  const DeviceHistograms& histograms, const ocl::Buffer& pool,
                                  ocl::Mailbox& mail) const {
  mail.clear();
  std::vector<SideTask> tasks;
  for (const Batch* batch : batches) {
    const u32 words_at = mail.put(batch->words);
    for (const SideJob& job : batch->sides) {
      const auto [first, stride] =
          histograms.columns_of(batch->first_tree + job.tree)[layout_.column_or_end(job.feature)];
      tasks.push_back({job.rule, u32{job.is_left}, words_at, batch->first_slot + job.slot,
                       first + job.rule.place.first_value * stride, stride});
    }
  }
  if (tasks.empty()) return;
  const u32 tasks_at = mail.put(tasks);
  const u32 sums_at = mail.put_zeros(tasks.size() * sizeof(Sums));
  mail.send();
  const ocl::Kernel kernel = queue_.kernel("channels.cl", "sum_sides");
  queue_.run(kernel, ceil_div(tasks.size() * kItemsPerSide, kernel.group_size), mail.buffer(),
             tasks_at, static_cast<u32>(tasks.size()), sums_at, pool, entries_);
  mail.receive(sums_at);
  const Sums* sums = mail.at<Sums>(sums_at);
  for (Batch* batch : batches) {
    batch->side_sums.assign(sums, sums + batch->sides.size());
    sums += batch->sides.size();
  }
}

void DeviceSplitSearch::read_results(const ocl::Mailbox& mail,
                                     std::span<Batch* const> batches) const {
  if (is_screening_) {
    const float* bounds = mail.at<float>(best_at_);
    return batches[0]->bounds.assign(bounds, bounds + size_t{job_count_} * results_per_job());
  }
  const SplitCandidate* results = mail.at<SplitCandidate>(best_at_);
  const u16* list = mail.at<u16>(best_lists_at_);
  const size_t count = host_picks() ? results_per_job() : 1;
  for (Batch* batch : batches) {
    for (FoundSplit& split : batch->found) {
      split.candidate = *std::min_element(
          results, results + count, [](const auto& a, const auto& b) { return is_better(a, b); });
      if (split.candidate.kind >= kLowestCategories)
        split.sorted_bins.assign(list, list + split.candidate.threshold);
      results += count;
      list += list_size_;
    }
  }
}

}  // namespace ramet
