// LightGBM's Python package splits a frame's categorical columns by their positions in lists, which
// it stores as a model's last line: one list for each such column, with no name.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "common/function_ref.h"
#include "model/model.h"

namespace ramet {

// That line's JSON. With it, LightGBM codes a frame as Ramet does.
std::string write_pandas_lists(const Model& model);

// The lists of a model that LightGBM has written.
class PandasLists {
 public:
  // What a table has for a feature.
  enum class Given { kNumbers, kText, kFrameCategories };
  // The list that each feature goes through.
  using Assignment = std::map<size_t, size_t>;

  explicit PandasLists(const Model& model);

  // For a table with names. One without has the positions themselves.
  Assignment assign(FunctionRef<Given(size_t feature)> given) const;
  // The model's schema, with those lists as dictionaries.
  InputSchema schema_with(const Assignment& assignment) const;

 private:
  const Model& model_;
  std::vector<Dictionary> lists_;
};

}  // namespace ramet
