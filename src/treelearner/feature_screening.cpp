#include "treelearner/feature_screening.h"

#include <algorithm>

#include "common/parallel.h"
#include "common/phase_times.h"
#include "math/split_filter.h"
#include "treelearner/cpu/feature_search.h"
#include "treelearner/tree_builder.h"

namespace ramet {
namespace {

// With smaller histograms, the further round trips cost more than screening saves.
constexpr size_t kFewestEntries = 16384;
// The bounds are loose if ranks have unlike rows, as in a sorted file, or many ranks have few.
constexpr size_t kPauseAfterLoss = 31;
constexpr size_t kMostPackedWords = size_t{3} << 19;  // fits any device's buffers

// How many more features a search takes, once it has summed so many. Each packing is a round trip
// to the device, so the second takes nearly all that are left. Each sum raises the bar for the
// next.
size_t features_to_pack(size_t summed) { return 24 + 32 * summed; }
size_t features_to_sum(size_t summed) { return 3 + 2 * summed; }

}  // namespace

bool FeatureScreening::is_worthwhile() {
  size_t entries = 0;
  for (const FeatureTraits& feature : settings_->features) entries += stored_bins(&feature);
  // Features with few bins take hardly more room than their bounds.
  if (entries < std::max(kFewestEntries, 2 * collective_.ranks() * settings_->features.size()))
    return false;
  if (words_sent_ > words_unscreened_) paused_rounds_ = kPauseAfterLoss;
  words_sent_ = words_unscreened_ = 0;
  if (paused_rounds_ == 0) return true;
  --paused_rounds_;
  return false;
}

bool FeatureScreening::start_round(const SplitSettings& settings, std::string_view mode) {
  settings_ = &settings;
  // Factors and costs would put the features in another order than their bounds do.
  if (!collective_.is_shared() || settings.rules.weighs_features != 0) return false;
  return !collective_.any(mode == "never" || (mode == "auto" && !is_worthwhile()));
}

void FeatureScreening::start_trees(std::span<const TreeTask> trees) {
  trees_ = trees;
  totals_.clear();
  entries_.clear();
  for (const TreeTask& tree : trees) {
    totals_.push_back(tree.total);
    size_t& entries = entries_.emplace_back();
    for (const FeatureTraits& feature : settings_->features) {
      if (tree.features.words.empty() || tree.features.contains(feature.feature))
        entries += stored_bins(&feature);
    }
  }
}

void FeatureScreening::prepare(Batch& batch) {
  totals_.resize(batch.nodes);
  lefts_.resize(batch.nodes);
  for (const PartitionJob& job : batch.partitions) {
    totals_[job.left_child] = lefts_[job.node];
    totals_[job.left_child + 1] = subtract_sums(totals_[job.node], lefts_[job.node]);
  }
  for (const u32 node : batch.searched_nodes) batch.own_totals.push_back(totals_[node]);
  for (const HistogramJob& job : batch.histograms)
    words_unscreened_ += entries_[job.tree] * words_per_entry(packing_for(job, trees_));
}

double FeatureScreening::bar_of(const Batch& batch, size_t search) const {
  const LeafSearch& leaf = batch.searches[search].leaf;
  const SplitCandidate& best = batch.found[search].candidate;
  return filter_bar(make_filter(&settings_->rules, leaf.unit, 1),
                    best.feature == kNone ? leaf.gain_floor : best.children_gain);
}

void FeatureScreening::start_races(const Batch& batch) {
  measure_phase("gather bounds", [&] {
    collective_.gather_alike(std::as_bytes(std::span(batch.bounds)), message_);
  });
  words_sent_ += message_.size();
  const size_t words_of_rank = message_.size() / collective_.ranks();
  const size_t features = settings_->features.size();
  const auto bound_of = [&](size_t index) {
    double sum = 0;
    for (size_t first = 0; first < message_.size(); first += words_of_rank) {
      float bound = 0;
      std::memcpy(&bound, reinterpret_cast<const float*>(&message_[first]) + index, sizeof bound);
      sum += bound;
    }
    return sum;
  };
  races_.resize(batch.searches.size());
  for (size_t search = 0; search < races_.size(); ++search) {
    Race& race = races_[search];
    race.waiting.clear();
    race.summed = 0;
    for (u32 feature = 0; feature < features; ++feature) {
      if (has_feature(batch.lists(), batch.searches[search].leaf.allowed, feature))
        race.waiting.push_back({bound_of(search * features + feature), feature});
    }
  }
}

size_t FeatureScreening::choose_jobs(const Batch& batch) {
  // A total order, so that all ranks agree on it.
  const auto is_more_hopeful = [](Candidate a, Candidate b) {
    return a.bound != b.bound ? a.bound > b.bound : a.feature < b.feature;
  };
  jobs_.clear();
  job_bounds_.clear();
  u32 words = 0;
  for (size_t search = 0; search < races_.size(); ++search) {
    const auto& [slot, sibling, leaf] = batch.searches[search];
    const Packing packing = packing_for(leaf.total.count, trees_[leaf.tree].largest_step);
    auto& [waiting, next, end, summed] = races_[search];
    std::erase_if(waiting,
                  [bar = bar_of(batch, search)](Candidate one) { return one.bound < bar; });
    const size_t count = std::min(features_to_pack(summed), waiting.size());
    std::partial_sort(waiting.rbegin(), waiting.rbegin() + static_cast<std::ptrdiff_t>(count),
                      waiting.rend(), is_more_hopeful);
    for (next = end = jobs_.size(); end - next < count && words < kMostPackedWords; ++end) {
      const auto [bound, feature] = waiting.back();
      waiting.pop_back();
      jobs_.push_back({leaf.tree, slot, feature, words, packing});
      job_bounds_.push_back(bound);
      words += entries_of(feature) * words_per_entry(packing);
    }
  }
  return words;
}

bool FeatureScreening::take_step(Batch& batch, std::span<const i64> own) {
  std::vector<Step> steps;
  size_t entries = 0;
  message_.clear();
  for (size_t search = 0; search < races_.size(); ++search) {
    Race& race = races_[search];
    const double bar = bar_of(batch, search);
    const size_t first = race.next;
    size_t count = 0;
    while (race.next < std::min(race.end, first + features_to_sum(race.summed)) &&
           job_bounds_[race.next] >= bar)
      count += entries_of(jobs_[race.next++].feature);
    if (race.next == first) continue;
    race.summed += race.next - first;
    steps.push_back(
        {search, std::span(jobs_).subspan(first, race.next - first), message_.size(), entries});
    entries += count;
    const auto words =
        own.subspan(jobs_[first].first_word, count * words_per_entry(jobs_[first].packing));
    message_.insert(message_.end(), words.begin(), words.end());
  }
  if (steps.empty()) return false;
  measure_phase("sum over ranks", [&] { sum_in_pieces(message_, collective_); });
  words_sent_ += message_.size();
  if (summed_.size() < entries) summed_.resize(entries);
  // Waking the other threads costs as much as a search of this many entries.
  constexpr size_t kFewestShared = 32768;
  measure_phase("search summed features", [&] {
    parallel_ranges(steps.size(), entries < kFewestShared ? steps.size() : 1,
                    [&](size_t begin, size_t end) {
                      for (size_t i = begin; i < end; ++i) search(batch, steps[i], own.data());
                    });
  });
  return true;
}

Sums FeatureScreening::own_left(const FoundSplit& split, const FeatureJob& job, const i64* own,
                                Sums total) const {
  std::vector<u32> words;
  const SplitRule rule = rule_of_split(data_, split, words);
  const i32 implied_bin = rule.place.implied_bin;
  // The side without the implied bin can be summed.
  const bool is_left = implied_bin == kNoBin || !goes_left(rule, words.data(), implied_bin);
  Sums side = no_sums();
  for (u32 bin = 0; bin < rule.place.bins; ++bin) {
    if (goes_left(rule, words.data(), bin) == is_left)
      side = add_sums(
          side, unpack_entry(job.packing, own + job.first_word, stored_index(implied_bin, bin)));
  }
  return is_left ? side : subtract_sums(total, side);
}

void FeatureScreening::search(Batch& batch, const Step& step, const i64* own) {
  std::vector<FeatureTraits> features;
  size_t entries = 0;
  for (const FeatureJob& job : step.jobs) {
    features.push_back(settings_->features[job.feature]);
    features.back().first_entry = std::exchange(entries, entries + entries_of(job.feature));
  }
  Sums* histogram = summed_.data() + step.first_entry;
  const Packing packing = step.jobs[0].packing;
  for (size_t entry = 0; entry < entries; ++entry)
    histogram[entry] = unpack_entry(packing, message_.data() + step.first_word, entry);
  FoundSplit found = search_features(settings_->rules, batch.searches[step.search].leaf,
                                     batch.lists(), features, histogram, nullptr);
  if (!is_better(found.candidate, batch.found[step.search].candidate)) return;
  const auto job = std::ranges::find(step.jobs, found.candidate.feature, &FeatureJob::feature);
  lefts_[batch.searched_nodes[step.search]] =
      own_left(found, *job, own, batch.own_totals[step.search]);
  batch.found[step.search] = std::move(found);
}

void FeatureScreening::find_splits(Batch& batch, PackFeatures pack) {
  start_races(batch);
  for (size_t words = choose_jobs(batch); !jobs_.empty(); words = choose_jobs(batch)) {
    const std::span<const i64> own = pack(jobs_, words);
    while (take_step(batch, own)) {
    }
  }
}

}  // namespace ramet
