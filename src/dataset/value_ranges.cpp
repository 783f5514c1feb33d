#include "dataset/value_ranges.h"

#include "math/real.h"

namespace ramet {
namespace {

// NaN loses every comparison, and so is passed over.
RAMET_VECTORIZED void extend(std::span<const double> values, double& low, double& high) {
  double lowest = low;
  double highest = high;
#pragma omp simd reduction(min : lowest) reduction(max : highest)
  for (size_t i = 0; i < values.size(); ++i) {
    lowest = values[i] < lowest ? values[i] : lowest;
    highest = values[i] > highest ? values[i] : highest;
  }
  low = lowest;
  high = highest;
}

}  // namespace

ValueRanges::ValueRanges(size_t features, const Targets& targets, bool is_wanted)
    : features_(is_wanted ? features : 0) {
  if (is_wanted && targets.has_weightless_rows()) weights_ = targets.weights;
}

void ValueRanges::note(size_t feature, size_t first_row, std::span<const double> values) {
  if (features_ == 0) return;
  ranges_.local().resize(features_);
  Range& range = ranges_.local()[feature];
  if (weights_.empty()) return extend(values, range.lowest, range.highest);
  for (size_t i = 0; i < values.size(); ++i) {
    if (weights_[first_row + i] != 0) extend(values.subspan(i, 1), range.lowest, range.highest);
  }
}

void ValueRanges::widen(Binning& binning, Collective& collective) {
  constexpr double kLargest = 1e300;  // as the sample has infinity
  // Ranks can only take the maximum of integers, so these are keys of -lowest and of highest.
  const auto key_of = [](double value) {
    return static_cast<i64>(ordered_key(value) ^ RAMET_SIGN_BIT);
  };
  const auto value_of = [&](i64 key) {
    return flush_tiny(smaller(value_of_key(key ^ RAMET_SIGN_BIT), kLargest));
  };
  std::vector<i64> keys(2 * features_, key_of(-HUGE_VAL));
  ranges_.for_each([&](const std::vector<Range>& part) {
    for (size_t i = 0; i < part.size(); ++i) {
      keys[2 * i] = std::max(keys[2 * i], key_of(-part[i].lowest));
      keys[2 * i + 1] = std::max(keys[2 * i + 1], key_of(part[i].highest));
    }
  });
  collective.maximum(keys);
  for (size_t i = 0; i < features_; ++i) {
    BinMapper& mapper = binning.features[i].mapper;
    if (!mapper.is_categorical())
      mapper.widen_range(0 - value_of(keys[2 * i]), value_of(keys[2 * i + 1]));
  }
}

}  // namespace ramet
