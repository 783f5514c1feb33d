#pragma once

#include <span>
#include <vector>

#include "io/text/text_file.h"

namespace ramet {

// Where a file holds the features of a model or of a training table.
struct ColumnMatch {
  size_t label = kNoColumn;
  std::vector<size_t> columns;  // for each feature; kNoColumn if it is not needed
  std::vector<CellType> types;  // for each column of the file
};

// Goes by name if both sides have names, and else by position. A needed feature that the file lacks
// is an error.
ColumnMatch match_columns(const TextFile& file, const InputSchema& schema,
                          const std::vector<bool>& is_needed, const Config& config);

}  // namespace ramet
