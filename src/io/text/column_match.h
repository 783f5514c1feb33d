#pragma once

#include <vector>

#include "io/feature_match.h"
#include "io/text/text_file.h"

namespace ramet {

// Where a file holds the label and the features of a schema: by name if both sides have names, and
// else by position.
ColumnMatch match_columns(const TextFile& file, const InputSchema& schema, const Config& config,
                          bool needs_label);

// How to parse each column of the file, so that it means what it did in the schema's table. Also
// settles the file's decimal mark.
std::vector<CellType> prepare_to_read(TextFile& file, const InputSchema& schema,
                                      const ColumnMatch& match, const Config& config);

}  // namespace ramet
