#pragma once

#include <span>
#include <string>
#include <vector>

#include "config/config.h"
#include "io/cell_census.h"
#include "io/input_schema.h"
#include "io/text/cell_splitter.h"

namespace ramet {

// One of the first rows of a delimited file, from which titles and the header are told from data.
struct HeadRow {
  std::vector<std::string> cells;
  bool faulty = false;
  size_t end = 0;  // in bytes
  size_t lines_before = 0;
  size_t lines_after = 0;
};

using HeadRows = std::vector<HeadRow>;

// Leaves out blank rows. Throws if a row has more cells than any table can.
HeadRows read_head_rows(std::string_view text, Dialect dialect, const std::string& path);

// The commonest number of cells in a row.
size_t usual_width(std::span<const HeadRow> rows);
// With the decimal mark still open.
CellCensus census_of(std::span<const HeadRow> rows, size_t column);
CellKind kind_of_cell(std::string_view text);

size_t count_title_rows(std::span<const HeadRow> rows);
// Throws if it cannot be told.
bool starts_with_header(std::span<const HeadRow> rows, const std::string& place,
                        const Config& config, const InputSchema* known);

}  // namespace ramet
