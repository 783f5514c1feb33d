#pragma once

#include <map>

#include "io/table.h"

namespace ramet {

// What derived features need of a table, and its bins do not tell. Both maps are by feature.
struct SourceColumns {
  // Of the prepared table's dates and free text, as the schema marks them.
  static SourceColumns of(const Table& table, const InputSchema& schema, bool is_on_disk);
  SourceColumns pick(std::span<const u32> rows) const;

  std::map<size_t, std::shared_ptr<const HostBuffer<double>>> dates;
  std::map<size_t, std::shared_ptr<const TokenLists>> texts;
};

}  // namespace ramet
