#include "dataset/ranked_sample.h"

#include <functional>
#include <utility>

#include "common/parallel.h"
#include "math/real.h"

namespace ramet {
namespace {

// Midpoints of values up to this do not overflow, and infinities land in the outer bins.
constexpr double kLargest = 1e300;

struct Survey {
  size_t nans;
  size_t ordinary;  // neither zero, nor NaN, nor too large
  double smallest;
  double largest;
};

RAMET_VECTORIZED Survey survey(std::span<const double> sample) {
  size_t nans = 0;
  size_t ordinary = 0;
  double smallest = kLargest;
  double largest = 0;
#pragma omp simd reduction(+ : nans, ordinary) reduction(min : smallest) reduction(max : largest)
  for (size_t i = 0; i < sample.size(); ++i) {
    const double size = fabs(sample[i]);
    const double nonzero = size > RAMET_ZERO ? size : kLargest;
    const double finite = size <= kLargest ? size : 0;
    nans += std::isnan(size) ? 1 : 0;
    ordinary += finite > RAMET_ZERO ? 1 : 0;
    smallest = smaller(smallest, nonzero);
    largest = larger(largest, finite);
  }
  return {nans, ordinary, smallest, largest};
}

RAMET_VECTORIZED void find_cells(ValueGrid grid, std::span<const double> values, u32* cells) {
  for (size_t i = 0; i < values.size(); ++i) cells[i] = grid.cell_of(values[i]);
}

}  // namespace

void RankedSample::assign(std::span<const double> sample) {
  const Survey found = survey(sample);
  nans_ = found.nans;
  if (kept_.size() < sample.size()) {
    kept_.resize(sample.size());
    cells_.resize(sample.size());
    values_.resize(sample.size());
  }
  if (found.ordinary < sample.size()) {
    size_t kept = 0;
    for (const double value : sample) {
      kept_[kept] = smaller(larger(value, -kLargest), kLargest);
      kept += fabs(value) > RAMET_ZERO ? 1 : 0;
    }
    sample = {kept_.data(), kept};
  }
  size_ = sample.size();
  grid_ = ValueGrid(found.smallest, found.largest, size_ / 8 + 1);
  find_cells(grid_, sample, cells_.data());

  // A counting sort, which moves each start from the bucket after it to its own.
  starts_.assign(grid_.cells() + 1, 0);
  u32* next = starts_.data() + 1;
  for (size_t i = 0; i < size_; ++i) ++next[cells_[i]];
  u32 total = 0;
  for (u32& start : starts_) total += std::exchange(start, total);
  for (size_t i = 0; i < size_; ++i) values_[next[cells_[i]]++] = sample[i];
  is_sorted_.assign(grid_.cells(), false);
}

void RankedSample::assign_sorted(std::span<const double> sample) {
  const auto first_of = [&](const auto& is_past) {
    return std::ranges::partition_point(sample, std::not_fn(is_past));
  };
  const auto zeros = first_of([](double x) { return !(x < -RAMET_ZERO); });
  const auto positives = first_of([](double x) { return !(x <= RAMET_ZERO); });
  const auto nans = first_of([](double x) { return std::isnan(x); });
  nans_ = sample.end() - nans;
  values_.resize(std::max(values_.size(), sample.size()));
  size_ = std::copy(positives, nans, std::copy(sample.begin(), zeros, values_.begin())) -
          values_.begin();
  for (size_t i = 0; i < size_ && values_[i] < -kLargest; ++i) values_[i] = -kLargest;
  for (size_t i = size_; i > 0 && values_[i - 1] > kLargest; --i) values_[i - 1] = kLargest;
  // This grid has one bucket for each sign.
  grid_ = ValueGrid();
  starts_ = {0, static_cast<u32>(zeros - sample.begin()), static_cast<u32>(size_)};
  is_sorted_.assign(grid_.cells(), true);
}

std::span<const double> RankedSample::sorted_bucket(size_t rank) {
  const u32 cell = grid_.cell_of(values_[rank]);
  const std::span bucket(values_.data() + starts_[cell], values_.data() + starts_[cell + 1]);
  if (!is_sorted_[cell] && !std::ranges::is_sorted(bucket)) std::ranges::sort(bucket);
  is_sorted_[cell] = true;
  return bucket;
}

bool RankedSample::joins_previous(size_t rank) {
  if (rank == 0 || rank == size_) return false;
  sorted_bucket(rank - 1);
  sorted_bucket(rank);
  return ordered_key(values_[rank]) - ordered_key(values_[rank - 1]) <= 1;
}

size_t RankedSample::run_begin(size_t rank) {
  for (;; --rank) {
    const auto bucket = sorted_bucket(rank);
    rank = std::lower_bound(bucket.data(), &std::as_const(values_)[rank], values_[rank]) -
           values_.data();
    if (!joins_previous(rank)) return rank;
  }
}

size_t RankedSample::run_end(size_t rank) {
  do {
    const auto bucket = sorted_bucket(rank);
    rank = std::upper_bound(bucket.data(), bucket.data() + bucket.size(), values_[rank]) -
           values_.data();
  } while (joins_previous(rank));
  return rank;
}

size_t RankedSample::count_up_to(double bound) {
  size_t low = 0;
  for (size_t high = size_; low < high;) {
    const size_t middle = (low + high) / 2;
    if (value_at(middle) <= bound) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

}  // namespace ramet
