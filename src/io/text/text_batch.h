#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/row_batch.h"
#include "io/text/head_rows.h"

namespace ramet {

// Whole rows of a file.
struct TextBlock {
  std::string text;
  u64 first_line = 1;
};

// The line on which each row of a batch starts.
class RowLines {
 public:
  void push_back(u64 line) {
    if (jumps_.empty() || line != line_of(rows_)) jumps_.push_back({rows_, line});
    ++rows_;
  }
  size_t rows() const { return rows_; }
  u64 line_of(size_t row) const {
    auto jump = jumps_.rbegin();
    while (jump->row > row) ++jump;
    return jump->line + (row - jump->row);
  }

 private:
  struct Jump {
    size_t row;
    u64 line;
  };
  std::vector<Jump> jumps_;
  size_t rows_ = 0;
};

// What the cells of one column turned out to be. A column's type is settled only by all its cells,
// so a cell that does not fit the assumed type is noted here and not thrown.
struct ColumnFindings {
  struct Misfit {
    u64 line;
    std::string problem;
  };

  void merge(const ColumnFindings& later) {
    census.numbers += later.census.numbers;
    census.words += later.census.words;
    if (!first_misfit) first_misfit = later.first_misfit;
  }

  Census census;
  std::optional<Misfit> first_misfit;
};

class TextBatch : public RowBatch {
 public:
  size_t rows() const final { return lines.rows(); }

  RowLines lines;
  std::vector<ColumnFindings> findings;  // of a delimited file's columns
  size_t width = 0;                      // one more than the highest LibSVM index
};

}  // namespace ramet
