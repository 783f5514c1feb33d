#pragma once

#include <span>
#include <vector>

#include "math/link.h"

namespace ramet {

// Copies a member's scores, which lie output after output, to a caller's array: row after row, or
// in the same order. With `is_linked` they become predictions.
inline void export_scores(std::span<const double> scores, const Link& link, bool is_linked,
                          bool is_by_row, double* target) {
  const size_t outputs = link.outputs;
  const size_t rows = scores.size() / outputs;
  std::vector<double> own(outputs);
  for (size_t row = 0; row < rows; ++row) {
    for (size_t output = 0; output < outputs; ++output) own[output] = scores[output * rows + row];
    if (is_linked) link_row(link, own.data());
    for (size_t output = 0; output < outputs; ++output)
      target[is_by_row ? row * outputs + output : output * rows + row] = own[output];
  }
}

}  // namespace ramet
