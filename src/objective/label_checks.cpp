#include "objective/label_checks.h"

#include <algorithm>
#include <cmath>

#include "common/error.h"
#include "common/parallel.h"

namespace ramet {

void check_labels(const Targets& targets, LabelRange range, size_t classes, std::string_view user) {
  const std::vector<double>& labels = targets.labels;
  const auto require = [&](std::string_view allowed, const auto& is_valid) {
    parallel_ranges(labels.size(), 1 << 16, [&](size_t begin, size_t end) {
      for (size_t row = begin; row < end; ++row) {
        if (is_valid(labels[row])) continue;
        fail(ErrorKind::kData, "{}: the label is {}, but {} takes {}", targets.locate_label(row, 0),
             labels[row], user, allowed);
      }
    });
  };
  switch (range) {
    case LabelRange::kAny: return;
    case LabelRange::kNotNegative:
      return require("no negative labels", [](double y) { return y >= 0; });
    case LabelRange::kPositive: return require("positive labels", [](double y) { return y > 0; });
    case LabelRange::kProbability:
      return require("labels from 0 to 1", [](double y) { return y >= 0 && y <= 1; });
    case LabelRange::kBinary: {
      const auto first_negative = std::ranges::find_if(labels, [](double y) { return y != 1; });
      const double negative = first_negative != labels.end() && *first_negative == -1 ? -1 : 0;
      return require("0 and 1, or -1 and 1",
                     [=](double y) { return (y - 1) * (y - negative) == 0; });
    }
    case LabelRange::kClass:
      return require(fmt::format("whole numbers from 0 to {}", classes - 1), [&](double y) {
        return y >= 0 && y < static_cast<double>(classes) &&
               y == static_cast<double>(static_cast<int>(y));
      });
  }
}

}  // namespace ramet
