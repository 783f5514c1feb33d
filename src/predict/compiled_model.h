#pragma once

#include <optional>

#include "features/category_coder.h"
#include "predict/flat_forest.h"
#include "predict/shap_paths.h"

namespace ramet {

// All that the CPU and the devices need to answer a request.
struct CompiledModel {
  explicit CompiledModel(Request asked)
      : request(std::move(asked)),
        coder(request.model.schema),
        plan(request.trees),
        forest(request.trees, plan) {
    if (request.explains()) shap.emplace(request, plan);
  }

  Request request;
  CategoryCoder coder;
  CellPlan plan;
  FlatForest forest;
  std::optional<ShapPaths> shap;
};

}  // namespace ramet
