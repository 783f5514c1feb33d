#pragma once

#include <map>
#include <string>
#include <vector>

#include "io/row_batch.h"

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

// The first cell of a column that did not fit its assumed type. It is noted and not thrown, since
// the column may then be read as text instead.
struct Misfit {
  u64 line;
  std::string problem;
};

using Misfits = std::map<size_t, Misfit>;  // by column

class TextBatch : public RowBatch {
 public:
  size_t rows() const final { return lines.rows(); }

  RowLines lines;
  Misfits misfits;
  size_t empty_rows = 0;  // that were kept
  size_t width = 0;       // one more than the highest LibSVM index
};

}  // namespace ramet
