#include "io/bin_mapper.h"

#include <algorithm>
#include <array>

namespace ramet {

BinMapper BinMapper::numeric(std::vector<double> bounds, MissingType missing, double lowest,
                             double highest) {
  BinMapper mapper;
  mapper.bounds_ = std::move(bounds);
  mapper.missing_ = missing;
  mapper.lowest_ = lowest;
  mapper.highest_ = highest;
  return mapper;
}

BinMapper BinMapper::categorical(std::vector<i32> categories) {
  BinMapper mapper;
  for (size_t i = 0; i < categories.size(); ++i) {
    mapper.sorted_categories_.emplace_back(categories[i], i + 1);
  }
  std::ranges::sort(mapper.sorted_categories_);
  mapper.categories_ = std::move(categories);
  return mapper;
}

u32 BinMapper::bins() const {
  if (is_categorical()) return categories_.size() + 1;
  return bounds_.size() + (missing_ == MissingType::kNaN ? 1 : 0);
}

i32 BinMapper::missing_bin() const {
  if (is_categorical() || missing_ == MissingType::kNone) return kNoBin;
  return missing_ == MissingType::kNaN ? static_cast<i32>(bounds_.size()) : bin_of(0);
}

u16 BinMapper::category_bin(double value) const {
  // Truncated, as a model reads it.
  if (!(value > -1 && value < 0x1p31)) return 0;
  const auto category = static_cast<i32>(value);
  const auto index = static_cast<size_t>(category);
  if (index < categories_.size() && categories_[index] == category) return index + 1;
  const auto found = std::ranges::lower_bound(sorted_categories_, std::pair<i32, u16>(category, 0));
  return found != sorted_categories_.end() && found->first == category ? found->second : 0;
}

// Binary searches without branches, several in step so that their loads overlap.
template <size_t kLanes>
void BinMapper::search(const double* values, u16* bins) const {
  const double* bounds = bounds_.data();
  std::array<double, kLanes> keys;
  std::array<size_t, kLanes> found{};
  for (size_t i = 0; i < kLanes; ++i) keys[i] = fabs(values[i]) > RAMET_ZERO ? values[i] : 0.0;
  for (size_t span = bounds_.size(); span > 1; span -= span / 2) {
    const size_t half = span / 2;
#pragma GCC unroll 8
    for (size_t i = 0; i < kLanes; ++i) {
      found[i] += half & -static_cast<size_t>(bounds[found[i] + half - 1] < keys[i]);
    }
  }
  const bool has_nan_bin = missing_ == MissingType::kNaN;
  for (size_t i = 0; i < kLanes; ++i) {
    bins[i] = has_nan_bin && std::isnan(values[i]) ? bounds_.size() : found[i];
  }
}

u16 BinMapper::bin_of(double value) const {
  u16 bin = 0;
  map({&value, 1}, &bin);
  return bin;
}

void BinMapper::map(std::span<const double> values, u16* bins) const {
  constexpr size_t kLanes = 8;
  if (is_categorical()) {
    for (const double value : values) *bins++ = category_bin(value);
    return;
  }
  size_t i = 0;
  for (; i + kLanes <= values.size(); i += kLanes) search<kLanes>(&values[i], bins + i);
  for (; i < values.size(); ++i) search<1>(&values[i], bins + i);
}

}  // namespace ramet
