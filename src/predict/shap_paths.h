#pragma once

#include "math/shap.h"
#include "predict/cell_plan.h"
#include "predict/request.h"

namespace ramet {

// The paths to all leaves, in the form of math/shap.h.
//
// Each output's paths are cut into segments, which a GPU takes side by side. The cuts depend on the
// model alone, and every device adds the segments in order.
struct ShapPaths {
  ShapPaths(const Request& request, const CellPlan& plan);

  size_t segments() const { return segment_starts.size() - 1; }

  bool has_pairs;
  size_t shares;  // that a segment sums for each row
  std::vector<ShapPath> paths;
  std::vector<ShapFactor> factors;
  std::vector<ShapStep> steps;
  std::vector<ShapPoint> points;
  std::vector<double> gains;  // for pairs, which would otherwise divide for each anew
  std::vector<u32> segment_starts{0};
  size_t segments_per_output = 1;
  std::vector<double> expected;  // score of each output, over the training rows
};

}  // namespace ramet
