// Zero has a bin of its own. The negative and the positive values share the other bins in
// proportion to their counts, and each side is cut into bins of about equal counts.
#include "io/bin_edges.h"

#include <algorithm>
#include <limits>

#include "common/radix_sort.h"
#include "math/ordered_key.h"

namespace ramet {
namespace {

using Tally = EdgeFinder::Tally;
using Tallies = std::span<const Tally>;
using Bounds = std::vector<double>;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

double next_up(double x) { return std::nextafter(x, kInfinity); }

size_t total_count(Tallies tallies) {
  size_t total = 0;
  for (const Tally& tally : tallies) total += tally.count;
  return total;
}

// Adds a bound between tallies[i] and its successor. Returns false if it repeats the last bound.
bool cut_after(Tallies tallies, size_t i, Bounds& bounds) {
  const double bound = next_up((tallies[i].value + tallies[i + 1].value) / 2);
  if (!bounds.empty() && bound <= next_up(bounds.back())) return false;
  bounds.push_back(bound);
  return true;
}

void cut_few_values(Tallies tallies, size_t min_data_in_bin, Bounds& bounds) {
  size_t gathered = 0;
  for (size_t i = 0; i + 1 < tallies.size(); ++i) {
    gathered += tallies[i].count;
    if (gathered >= min_data_in_bin && cut_after(tallies, i, bounds)) gathered = 0;
  }
}

// A value that would fill a bin by itself is heavy and gets one. The light values share the rest,
// and their target size is worked out again after each cut.
void cut_equal_counts(Tallies tallies, size_t rows, size_t bins, Bounds& bounds) {
  const double even_size = static_cast<double>(rows) / static_cast<double>(bins);
  const auto is_heavy = [&](size_t i) {
    return static_cast<double>(tallies[i].count) >= even_size;
  };
  auto light_rows = static_cast<double>(rows);
  auto light_bins = static_cast<double>(bins);
  for (size_t i = 0; i < tallies.size(); ++i) {
    if (!is_heavy(i)) continue;
    light_rows -= static_cast<double>(tallies[i].count);
    light_bins -= 1;
  }
  double target = light_rows / light_bins;
  double gathered = 0;
  for (size_t i = 0, cuts = 0; i + 1 < tallies.size() && cuts + 1 < bins; ++i) {
    const auto count = static_cast<double>(tallies[i].count);
    gathered += count;
    if (!is_heavy(i)) light_rows -= count;
    const bool full = is_heavy(i) || gathered >= target;
    if (!full && !(is_heavy(i + 1) && gathered >= std::max(1.0, target / 2))) continue;
    cut_after(tallies, i, bounds);
    ++cuts;
    gathered = 0;
    if (!is_heavy(i)) target = light_rows / --light_bins;
  }
}

// Adds at most bins - 1 bounds among the values.
void cut(Tallies tallies, size_t bins, const EdgeRules& rules, Bounds& bounds) {
  if (tallies.size() <= bins) return cut_few_values(tallies, rules.min_data_in_bin, bounds);
  const size_t rows = total_count(tallies);
  cut_equal_counts(tallies, rows, std::clamp<size_t>(rows / rules.min_data_in_bin, 1, bins),
                   bounds);
}

size_t count_up_to(Tallies tallies, double bound) {
  return std::ranges::upper_bound(tallies, bound, {}, &Tally::value) - tallies.begin();
}

Bounds bounds_around_zero(Tallies tallies, size_t bins, const EdgeRules& rules) {
  const Tallies negatives = tallies.first(count_up_to(tallies, 0));
  const Tallies positives = tallies.subspan(negatives.size());
  Bounds bounds;
  if (!negatives.empty() && bins > 1) {
    const double share =
        static_cast<double>(total_count(negatives)) / static_cast<double>(total_count(tallies));
    cut(negatives, std::max<size_t>(1, static_cast<size_t>(share * static_cast<double>(bins - 1))),
        rules, bounds);
    bounds.push_back(-RAMET_ZERO);
  }
  if (!positives.empty() && bounds.size() + 1 < bins) {
    const size_t left = bins - 1 - bounds.size();
    bounds.push_back(RAMET_ZERO);
    cut(positives, left, rules, bounds);
  }
  return bounds;
}

// The bounds of the zero bin and the forced ones come first. The stretches between them share the
// remaining bins by count.
Bounds bounds_with_forced(Tallies tallies, size_t bins, const EdgeRules& rules) {
  Bounds fixed;
  if (!tallies.empty() && tallies.front().value < 0) fixed.push_back(-RAMET_ZERO);
  if (!tallies.empty() && tallies.back().value > 0) fixed.push_back(RAMET_ZERO);
  for (const double bound : rules.forced_bounds) {
    if (flush_tiny(bound) != 0 && std::ranges::find(fixed, bound) == fixed.end()) {
      fixed.push_back(bound);
    }
  }
  fixed.resize(std::min(fixed.size(), bins - 1));
  std::ranges::sort(fixed);
  size_t spare_bins = bins - 1 - fixed.size();
  size_t rows_left = total_count(tallies);
  fixed.push_back(kInfinity);
  Bounds bounds;
  for (const double bound : fixed) {
    const Tallies stretch = tallies.first(count_up_to(tallies, bound));
    tallies = tallies.subspan(stretch.size());
    const size_t rows = total_count(stretch);
    const size_t before = bounds.size();
    if (rows > 0) cut(stretch, 1 + (spare_bins * rows + rows_left / 2) / rows_left, rules, bounds);
    spare_bins -= bounds.size() - before;
    rows_left -= rows;
    if (bounds.empty() || bounds.back() < bound) bounds.push_back(bound);
  }
  bounds.pop_back();
  return bounds;
}

}  // namespace

size_t EdgeFinder::tally(std::span<const double> sample) {
  // Midpoints of values up to this do not overflow, and infinities land in the outer bins.
  constexpr double kLargest = 1e300;
  size_t nans = 0;
  keys_.resize(sample.size());
  size_t kept = 0;
  for (const double value : sample) {
    nans += std::isnan(value) ? 1 : 0;
    keys_[kept] = ordered_key(clamped(value, -kLargest, kLargest));
    kept += fabs(value) > RAMET_ZERO ? 1 : 0;
  }
  keys_.resize(kept);
  radix_sort(keys_, scratch_, [](u64 key) { return key; });
  tallies_.clear();
  for (size_t i = 0; i < keys_.size(); ++i) {
    const double value = value_of_key(keys_[i]);
    // Neighbouring doubles have no bound between them, so they count as the larger one.
    if (i > 0 && keys_[i] - keys_[i - 1] <= 1) {
      tallies_.back() = {value, tallies_.back().count + 1};
    } else {
      tallies_.push_back({value, 1});
    }
  }
  return nans;
}

BinMapper EdgeFinder::find(std::span<const double> sample, size_t sample_rows,
                           const EdgeRules& rules) {
  const size_t nans = tally(sample);
  MissingType missing = MissingType::kNone;
  if (rules.use_missing && rules.zero_as_missing) {
    missing = MissingType::kZero;
  } else if (rules.use_missing && nans > 0) {
    missing = MissingType::kNaN;
  }
  const size_t bins = rules.max_bin - (missing == MissingType::kNaN ? 1 : 0);
  Bounds bounds = rules.forced_bounds.empty() ? bounds_around_zero(tallies_, bins, rules)
                                              : bounds_with_forced(tallies_, bins, rules);
  bounds.push_back(kInfinity);
  if (missing == MissingType::kZero && bounds.size() <= 2) missing = MissingType::kNone;
  if (nans == sample_rows) missing = MissingType::kNone;  // nothing to tell the NaNs from

  double lowest = tallies_.empty() ? 0 : tallies_.front().value;
  double highest = tallies_.empty() ? 0 : tallies_.back().value;
  if (keys_.size() + (missing == MissingType::kNaN ? nans : 0) < sample_rows) {
    lowest = std::min(lowest, 0.0);
    highest = std::max(highest, 0.0);
  }
  return BinMapper::numeric(std::move(bounds), missing, lowest, highest);
}

}  // namespace ramet
