// Zero has a bin of its own. The negative and the positive values share the other bins in
// proportion to their counts, and each side is cut into bins of about equal counts.
#include "dataset/bin_edges.h"

#include <algorithm>
#include <limits>

namespace ramet {
namespace {

// Ranks of a sample, in whole runs.
struct Stretch {
  size_t size() const { return end - begin; }

  size_t begin;
  size_t end;
};
using Bounds = std::vector<double>;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

double next_up(double x) { return std::nextafter(x, kInfinity); }

// Adds a bound below a run. Returns false if it repeats the last bound.
bool cut_before(RankedSample& sample, size_t rank, Bounds& bounds) {
  const double bound = next_up((sample.value_at(rank - 1) + sample.value_at(rank)) / 2);
  if (!bounds.empty() && bound <= next_up(bounds.back())) return false;
  bounds.push_back(bound);
  return true;
}

void cut_few_values(RankedSample& sample, Stretch all, size_t min_data_in_bin, Bounds& bounds) {
  for (size_t start = all.begin, at = sample.run_end(start); at < all.end;
       at = sample.run_end(at)) {
    if (at - start >= min_data_in_bin && cut_before(sample, at, bounds)) start = at;
  }
}

std::vector<Stretch> heavy_runs(RankedSample& sample, Stretch all, double least_size) {
  std::vector<Stretch> heavy;
  const auto step = static_cast<size_t>(least_size);
  for (size_t probe = all.begin + step - 1; probe < all.end;) {
    const Stretch run{sample.run_begin(probe), sample.run_end(probe)};
    if (static_cast<double>(run.size()) >= least_size) heavy.push_back(run);
    probe = run.end + step - 1;
  }
  return heavy;
}

// A value that would fill a bin by itself is heavy and gets one. The light values share the rest,
// and their target size is worked out again after each cut.
void cut_equal_counts(RankedSample& sample, Stretch all, size_t bins, Bounds& bounds) {
  auto light_rows = static_cast<double>(all.size());
  std::vector<Stretch> heavy = heavy_runs(sample, all, light_rows / static_cast<double>(bins));
  for (const Stretch& run : heavy) light_rows -= static_cast<double>(run.size());
  auto light_bins = static_cast<double>(bins - heavy.size());
  heavy.push_back({all.end, all.end});

  double target = light_rows / light_bins;
  const Stretch* next_heavy = heavy.data();
  for (size_t start = all.begin, cuts = 0; cuts + 1 < bins; ++cuts) {
    const auto light = static_cast<double>(next_heavy->begin - start);
    size_t end = next_heavy->end;
    if (light > 0 && light >= target) {
      end = sample.run_end(start + static_cast<size_t>(std::max(1.0, std::ceil(target))) - 1);
    } else if (light >= std::max(1.0, target / 2)) {
      end = next_heavy->begin;
    }
    if (end == all.end) return;
    cut_before(sample, end, bounds);
    light_rows -= static_cast<double>(std::min(end, next_heavy->begin) - start);
    if (end == next_heavy->end) {
      ++next_heavy;
    } else {
      target = light_rows / --light_bins;
    }
    start = end;
  }
}

// Adds at most bins - 1 bounds among the values.
void cut(RankedSample& sample, Stretch all, size_t bins, const EdgeRules& rules, Bounds& bounds) {
  size_t reached = all.begin;
  for (size_t runs = 0; runs < bins && reached < all.end; ++runs) reached = sample.run_end(reached);
  if (reached == all.end) return cut_few_values(sample, all, rules.min_data_in_bin, bounds);
  cut_equal_counts(sample, all, std::clamp<size_t>(all.size() / rules.min_data_in_bin, 1, bins),
                   bounds);
}

Bounds bounds_around_zero(RankedSample& sample, size_t bins, const EdgeRules& rules) {
  const size_t negatives = sample.count_up_to(0);
  Bounds bounds;
  if (negatives > 0 && bins > 1) {
    const double share = static_cast<double>(negatives) / static_cast<double>(sample.size());
    cut(sample, {0, negatives},
        std::max<size_t>(1, static_cast<size_t>(share * static_cast<double>(bins - 1))), rules,
        bounds);
    bounds.push_back(-RAMET_ZERO);
  }
  if (negatives < sample.size() && bounds.size() + 1 < bins) {
    const size_t left = bins - 1 - bounds.size();
    bounds.push_back(RAMET_ZERO);
    cut(sample, {negatives, sample.size()}, left, rules, bounds);
  }
  return bounds;
}

// The bounds of the zero bin and the forced ones come first. The stretches between them share the
// remaining bins by count.
Bounds bounds_with_forced(RankedSample& sample, size_t bins, const EdgeRules& rules) {
  const size_t negatives = sample.count_up_to(0);
  Bounds fixed;
  if (negatives > 0) fixed.push_back(-RAMET_ZERO);
  if (negatives < sample.size()) fixed.push_back(RAMET_ZERO);
  for (const double bound : rules.forced_bounds) {
    if (flush_tiny(bound) != 0 && std::ranges::find(fixed, bound) == fixed.end()) {
      fixed.push_back(bound);
    }
  }
  fixed.resize(std::min(fixed.size(), bins - 1));
  std::ranges::sort(fixed);
  size_t spare_bins = bins - 1 - fixed.size();
  fixed.push_back(kInfinity);

  Bounds bounds;
  Stretch stretch{0, 0};
  for (const double bound : fixed) {
    stretch = {stretch.end, sample.count_up_to(bound)};
    const size_t rows_left = sample.size() - stretch.begin;
    const size_t before = bounds.size();
    if (stretch.size() > 0) {
      cut(sample, stretch, 1 + (spare_bins * stretch.size() + rows_left / 2) / rows_left, rules,
          bounds);
    }
    spare_bins -= bounds.size() - before;
    if (bounds.empty() || bounds.back() < bound) bounds.push_back(bound);
  }
  bounds.pop_back();
  return bounds;
}

}  // namespace

BinMapper EdgeFinder::find(std::span<const double> sample, size_t sample_rows,
                           const EdgeRules& rules, bool is_sorted) {
  is_sorted ? ranked_.assign_sorted(sample) : ranked_.assign(sample);
  const size_t nans = ranked_.nans();
  MissingType missing = MissingType::kNone;
  if (rules.use_missing && rules.zero_as_missing) {
    missing = MissingType::kZero;
  } else if (rules.use_missing && nans > 0) {
    missing = MissingType::kNaN;
  }
  const size_t bins = rules.max_bin - (missing == MissingType::kNaN ? 1 : 0);
  Bounds bounds = rules.forced_bounds.empty() ? bounds_around_zero(ranked_, bins, rules)
                                              : bounds_with_forced(ranked_, bins, rules);
  bounds.push_back(kInfinity);
  if (missing == MissingType::kZero && bounds.size() <= 2) missing = MissingType::kNone;
  if (nans == sample_rows) missing = MissingType::kNone;  // nothing to tell the NaNs from

  double lowest = ranked_.size() == 0 ? 0 : ranked_.value_at(0);
  double highest = ranked_.size() == 0 ? 0 : ranked_.value_at(ranked_.size() - 1);
  if (ranked_.size() + (missing == MissingType::kNaN ? nans : 0) < sample_rows) {
    lowest = std::min(lowest, 0.0);
    highest = std::max(highest, 0.0);
  }
  return BinMapper::numeric(std::move(bounds), missing, lowest, highest);
}

}  // namespace ramet
