#pragma once

#include "io/text/column_match.h"
#include "predict/result_table.h"

namespace ramet {

// The columns of `data` that are copied into the results: those that `id_column` names, or else the
// model's.
struct IdColumns {
  IdColumns(const TextLayout& layout, const ColumnMatch& match, const InputSchema& known,
            const Config& config);

  // Has them parsed as they are written, unless the model needs them as something else.
  void add_to(const TextLayout& layout, std::vector<CellType>& types) const;

  std::vector<size_t> columns;
  std::vector<std::string> names;
};

ResultTable::Texts cells_of(const Table& table, std::span<const size_t> columns);

// The names and cells of those columns in the file that a model was trained on.
std::pair<std::vector<std::string>, ResultTable::Texts> read_ids(const InputSchema& schema,
                                                                 const Config& config);

}  // namespace ramet
