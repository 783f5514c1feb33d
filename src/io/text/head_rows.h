#pragma once

#include <span>
#include <string>
#include <vector>

#include "config/config.h"
#include "io/input_schema.h"
#include "io/text/cells.h"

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

// How many of a column's cells are numbers of some sort, and how many are words.
struct Census {
  void count(CellKind kind) {
    if (kind != CellKind::kMissing) ++(kind == CellKind::kWord ? words : numbers);
  }
  bool is_text() const { return words > numbers; }

  size_t numbers = 0;
  size_t words = 0;
};

// Leaves out blank rows.
HeadRows read_head_rows(std::string_view text, char delimiter, char newline);
// The commonest number of cells in a row.
size_t usual_width(std::span<const HeadRow> rows);
Census census_of(std::span<const HeadRow> rows, size_t column, NumberStyle style);

size_t count_title_rows(std::span<const HeadRow> rows, NumberStyle style);
// Throws if it cannot be told.
bool starts_with_header(std::span<const HeadRow> rows, NumberStyle style, const std::string& place,
                        const Config& config, const InputSchema* known);

}  // namespace ramet
