#include "dataset/bin_mapper.h"

#include <algorithm>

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

u16 BinMapper::bin_of(double value) const {
  if (is_categorical()) return category_bin(value);
  if (std::isnan(value)) return missing_ == MissingType::kNaN ? bounds_.size() : bin_of(0);
  return std::ranges::lower_bound(bounds_, flush_tiny(value)) - bounds_.begin();
}

void BinMapper::map(const BoundIndex& index, std::span<const double> values, u16* bins) const {
  if (!is_categorical()) return index.count_below(values, bin_of(std::nan("")), bins);
  for (const double value : values) *bins++ = category_bin(value);
}

}  // namespace ramet
