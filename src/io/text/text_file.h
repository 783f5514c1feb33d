#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "common/files.h"
#include "common/function_ref.h"
#include "io/text/delimited_parser.h"

namespace ramet {

inline constexpr size_t kLongestRow = size_t{32} << 20;

using TextBatches = std::vector<std::unique_ptr<TextBatch>>;

// A CSV, TSV or LibSVM file, parsed in parallel a few blocks at a time.
class TextFile {
 public:
  TextFile(const std::string& path, const Config& config, const Schema* known = nullptr);

  const std::string& path() const { return file_.path(); }
  const TextLayout& layout() const { return layout_; }
  // Such as "column 3 ('price')", counting from 1.
  std::string describe_column(size_t column) const;

  // `types` has one entry for each column of a delimited file. Empty at the end of the file.
  TextBatches next_batches(std::span<const CellType> types);
  TextBatches all_batches(std::span<const CellType> types);

  // Over all rows read so far.
  const std::vector<ColumnFindings>& findings() const { return findings_; }
  // Throws for the first cell that did not fit its type. `advice` is added for words among numbers.
  void refuse_misfits(std::span<const CellType> types,
                      FunctionRef<std::string_view(size_t column)> advice) const;

 private:
  // Reads until `pending_` holds a whole row, and returns where its last one ends.
  size_t buffer_rows(size_t bytes, char delimiter, char newline);
  bool next_block(TextBlock& block);

  InputFile file_;
  bool has_more_ = true;
  std::string pending_;
  u64 next_line_ = 1;
  TextLayout layout_;
  std::vector<ColumnFindings> findings_;
};

}  // namespace ramet
