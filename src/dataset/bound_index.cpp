#include "dataset/bound_index.h"

#include <array>

#include "common/host_buffer.h"
#include "common/parallel.h"

namespace ramet {
namespace {

constexpr size_t kValuesAtOnce = 256;

RAMET_VECTORIZED void search(ValueGrid grid, const u16* firsts, const double* bounds, u32 span,
                             std::span<const double> values, u16 of_nan, u16* counts) {
  std::array<double, kValuesAtOnce> keys;
  std::array<u32, kValuesAtOnce> found;
  const size_t size = values.size();
  for (size_t i = 0; i < size; ++i) {
    keys[i] = fabs(values[i]) > RAMET_ZERO ? values[i] : 0.0;
    found[i] = grid.cell_of(keys[i]);
  }
#pragma GCC unroll 4
  for (size_t i = 0; i < size; ++i) found[i] = firsts[found[i]];
  for (; span > 1; span -= span / 2) {
    const u32 half = span / 2;
    const double* middle = bounds + (half - 1);
#pragma GCC unroll 4
    for (size_t i = 0; i < size; ++i)
      found[i] += half & (0 - static_cast<u32>(middle[found[i]] < keys[i]));
  }
  for (size_t i = 0; i < size; ++i) counts[i] = std::isnan(values[i]) ? of_nan : found[i];
}

}  // namespace

BoundIndex::BoundIndex(std::span<const double> bounds, size_t uses) : bounds_(bounds) {
  const std::span finite = bounds.first(bounds.size() - 1);
  double smallest = 1e300;
  double largest = 0;
  for (const double bound : finite) {
    if (flush_tiny(bound) != 0) smallest = smaller(smallest, fabs(bound));
    if (std::isfinite(bound)) largest = larger(largest, fabs(bound));
  }
  grid_ = ValueGrid(smallest, largest, std::min({4 * bounds.size(), uses / 2, size_t{4096}}) + 1);

  std::vector<u32> counts(grid_.cells());
  // Adding 0 turns -0 into the 0 that values become.
  for (const double bound : finite)
    span_ = std::max(span_, ++counts[grid_.cell_of(bound + 0.0)] + 1);
  size_t before = 0;
  for (const u32 count : counts) {
    firsts_.push_back(std::min(before, bounds.size() - span_));
    before += count;
  }
}

void BoundIndex::count_below(std::span<const double> values, u16 of_nan, u16* counts) const {
  for (size_t done = 0; done < values.size(); done += kValuesAtOnce) {
    search(grid_, firsts_.data(), bounds_.data(), span_,
           values.subspan(done, std::min(kValuesAtOnce, values.size() - done)), of_nan,
           counts + done);
  }
}

void BoundIndex::prefetch() const {
  for (const auto bytes : {std::as_bytes(std::span(firsts_)), std::as_bytes(bounds_)}) {
    for (size_t at = 0; at < bytes.size(); at += kCacheLine) __builtin_prefetch(&bytes[at]);
  }
}

}  // namespace ramet
