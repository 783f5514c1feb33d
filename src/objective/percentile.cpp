#include "objective/percentile.h"

#include <algorithm>

#include "network/exact_sum.h"

namespace ramet {

double percentile(std::vector<WeightedValue> values, double alpha, bool is_weighted) {
  if (values.empty()) return 0;
  if (!is_weighted) {
    const double place = alpha * static_cast<double>(values.size() - 1);
    const auto below = values.begin() + static_cast<std::ptrdiff_t>(place);
    std::ranges::nth_element(values, below, {}, &WeightedValue::value);
    if (below + 1 == values.end()) return below->value;
    const double above =
        std::ranges::min_element(below + 1, values.end(), {}, &WeightedValue::value)->value;
    return below->value + (above - below->value) * (place - std::floor(place));
  }
  // A selection by halves. `excess` is the weight below the range, less the weight wanted.
  ExactSum total;
  for (const WeightedValue& item : values) total.add(item.weight);
  ExactSum excess;
  excess.add(-alpha * total.value());
  auto first = values.begin();
  for (auto last = values.end(); last - first > 1;) {
    const auto middle = first + (last - first) / 2;
    std::ranges::nth_element(first, middle, last, {}, &WeightedValue::value);
    ExactSum with_lower_half = excess;
    for (auto item = first; item != middle; ++item) with_lower_half.add(item->weight);
    if (with_lower_half.value() > 0) {
      last = middle;
    } else {
      first = middle;
      excess = with_lower_half;
    }
  }
  return first->value;
}

}  // namespace ramet
