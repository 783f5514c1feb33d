#pragma once

#include <span>
#include <vector>

#include "dataset/bound_index.h"
#include "math/bin_access.h"

namespace ramet {

// LightGBM's numbering.
enum class MissingType { kNone = 0, kZero = 1, kNaN = 2 };

inline constexpr size_t kMostBins = 65535;

// Turns one feature's values into bins.
class BinMapper {
 public:
  // A value's bin is the first whose bound is not below it. The last bound is infinite. Under
  // MissingType::kNaN one more bin follows, for NaN; otherwise NaN reads as 0.
  static BinMapper numeric(std::vector<double> bounds, MissingType missing, double lowest,
                           double highest);
  // Bin i + 1 holds categories[i], and bin 0 all else.
  static BinMapper categorical(std::vector<i32> categories);

  bool operator==(const BinMapper&) const = default;

  bool is_categorical() const { return bounds_.empty(); }
  u32 bins() const;
  MissingType missing_type() const { return missing_; }
  // The bin whose direction a numeric split learns, or kNoBin.
  i32 missing_bin() const;
  std::span<const double> bounds() const { return bounds_; }
  std::span<const i32> categories() const { return categories_; }
  double lowest() const { return lowest_; }
  double highest() const { return highest_; }

  // The range is only reported; it moves no bound.
  void widen_range(double lowest, double highest) {
    lowest_ = std::min(lowest_, lowest);
    highest_ = std::max(highest_, highest);
  }

  u16 bin_of(double value) const;
  // For map(). It must not outlive the mapper.
  BoundIndex index(size_t uses) const {
    return is_categorical() ? BoundIndex() : BoundIndex(bounds_, uses);
  }
  void map(const BoundIndex& index, std::span<const double> values, u16* bins) const;

 private:
  u16 category_bin(double value) const;

  std::vector<double> bounds_;
  MissingType missing_ = MissingType::kNaN;
  double lowest_ = 0;
  double highest_ = 0;
  std::vector<i32> categories_;
  std::vector<std::pair<i32, u16>> sorted_categories_;
};

}  // namespace ramet
