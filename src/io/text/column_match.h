#pragma once

#include <vector>

#include "io/feature_match.h"
#include "io/text/text_file.h"

namespace ramet {

// Where a file holds the label and the features of a schema: by name if both sides have names, and
// else by position.
ColumnMatch match_columns(const TextLayout& layout, const std::string& path,
                          const InputSchema& schema, const Config& config, bool needs_label);
// The same for the labels and the needed features alone. Throws if one is not there.
ColumnMatch match_labelled_columns(const TextLayout& layout, const std::string& path,
                                   const InputSchema& schema, const Needs& needs,
                                   const Config& config);
// For matching the columns of another kind of file by the same rules.
TextLayout layout_of_header(std::vector<std::string> names);

// How to parse each column of the file, so that it means what it did in the schema's table. Also
// settles the file's decimal mark.
std::vector<CellType> prepare_to_read(TextFile& file, const InputSchema& schema,
                                      const ColumnMatch& match, const Config& config);

}  // namespace ramet
